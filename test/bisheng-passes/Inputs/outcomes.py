"""Runs a compile, and prints a line for each function whose loops have remarks of ours:

    prefixSum: scan                  the transformations that changed it
    callsOut: refused Call           or else the reasons why none did
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

REMARK = re.compile(
    r"--- !(?P<kind>\w+)\nPass: +bisheng-(?P<pass>\S+)\nName: +(?P<name>\w+)\n"
    r".*?^Function: +(?P<function>\S+)",
    re.DOTALL | re.MULTILINE,
)


def main():
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "remarks.yaml")
        output = [] if "-o" in sys.argv else ["-S", "-emit-llvm", "-o", Path(folder, "out.ll")]
        remarks = [f"-foptimization-record-file={record}", "-foptimization-record-passes=bisheng"]
        subprocess.run([*sys.argv[1:], "-mllvm", "-bisheng-verify", *remarks, *output], check=True)
        text = record.read_text(encoding="utf-8")

    done, refused = defaultdict(set), defaultdict(set)
    for remark in REMARK.finditer(text):
        if remark["kind"] == "Passed":
            done[remark["function"]].add(remark["pass"])
        else:
            refused[remark["function"]].add(remark["name"])
    for function in sorted({*done, *refused}):
        words = sorted(done[function]) or ["refused", *sorted(refused[function])]
        print(f"{function}:", *words)


if __name__ == "__main__":
    main()
