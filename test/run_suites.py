"""Runs every suite against build/ and adds up the results; see utils/test."""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness.tools import ROOT, run_main

LIT_OUTCOMES = {"PASS": "passed", "XFAIL": "passed", "UNSUPPORTED": "skipped"}


def run_lit(options: list[str]) -> Counter[str]:
    """Runs the lit suite, which includes the GoogleTest units."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        lit = [ROOT / "build/bin/lit", "-sv", "--show-unsupported", "-o", report]
        lit += ["--param=long"] if "--long" in options else []
        status = subprocess.run([*map(str, lit), ROOT / "test"]).returncode
        tests = json.loads(report.read_text())["tests"] if report.exists() else []
    return settle(Counter(LIT_OUTCOMES.get(t["code"], "failed") for t in tests), status)


def run_differential(options: list[str]) -> Counter[str]:
    command = [sys.executable, str(ROOT / "test/differential/run"), *options]
    last = ""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for last in process.stdout or []:
            print(last, end="", flush=True)
    counts = re.findall(r"(\d+) (passed|failed|skipped)", last)
    return settle(Counter({word: int(n) for n, word in counts}), process.returncode)


def settle(counts: Counter[str], status: int) -> Counter[str]:
    """Counts a suite that broke down, or ran nothing, as one failure."""
    if not counts["failed"] and (status or not counts["passed"]):
        counts["failed"] = 1
    return counts


def main() -> int:
    counts = run_lit(sys.argv[1:]) + run_differential(sys.argv[1:])
    if counts["skipped"]:
        print(f"\n{counts['skipped']} skipped")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    run_main(main)
