# RUN: %python %s --every 150 --jobs 1
"""Runs upstream's libc++ tests with -stdlib=libc++-latest on the test SDK, under QEMU.

The tests are in Debian's source of LLVM. Those that run a program are taken, as C++23 at
-O0, where most calls reach the runtime. One is skipped if its own conditions rule it out
for a true libc++ 22 on musl, as do those that need a named locale.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.sdk import test_sdk
from harness.tools import ROOT, add_compiler_options, positive, run, run_main

AREAS = ["input.output", "localization", "thread", "strings", "containers", "utilities/format",
         "utilities/charconv", "utilities/memory", "utilities/utility/mem.res"]
CPUS = ["aarch64", "armv7", "x86_64"]
FEATURES = {"c++23", "clang", "clang-22", "linux", "stdlib=libc++", "has-64-bit-atomics",
            "libcpp-abi-version=1", "libcpp-hardening-mode=none", "no-tzdb",
            "libcpp-has-no-experimental-syncstream", "libcpp-has-no-experimental-tzdb",
            "libcpp-has-no-incomplete-pstl", "gcc-style-warnings", "can-create-symlinks",
            "has-unix-headers", "has-fconstexpr-steps"}
PRECOMPILED = """algorithm array cassert chrono deque filesystem format fstream functional future
iomanip iostream list locale map memory mutex ranges set sstream string thread unordered_map
unordered_set vector""".split()
SECONDS_TO_RUN = 120
# Tests of the file system expect to be refused by permissions, which root is not.
UNPRIVILEGED = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
KNOWN = Path(__file__).parent / "Inputs/known-failures.txt"


def holds(condition: str, features: set[str]) -> bool:
    """Evaluates a condition of lit's, in which a feature's name may hold {{patterns}}."""
    operators = {"!": " not ", "&&": " and ", "||": " or ", "(": "(", ")": ")"}

    def translate(token: str) -> str:
        parts = re.split(r"\{\{(.*?)\}\}", token)
        pattern = "".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(parts))
        return str(token in ("*", "true") or any(re.fullmatch(pattern, f) for f in features))

    tokens = re.findall(r"&&|\|\||[!()]|(?:\{\{.*?\}\}|[^\s!()&|])+", condition)
    return bool(eval("".join(operators.get(t) or f" {translate(t)} " for t in tokens)))


def directives(text: str, name: str) -> list[str]:
    return [item.strip() for line in re.findall(rf"// *{name}:(.*)", text)
            for item in line.split(",") if item.strip()]


class Runner:
    def __init__(self, compiler: list[str], cpu: str, tests: Path, folder: Path) -> None:
        self.folder = folder
        self.sdk = test_sdk()
        self.features = FEATURES | {f"target={cpu}-unknown-linux-musl"}
        self.features |= {"32-bit-pointer"} if cpu == "armv7" else set()
        self.compile = [
            *compiler, "--driver-mode=g++", f"--target={cpu}-linux-ohos", "-std=c++23", "-w",
            f"--sysroot={self.sdk}/sdk/default/openharmony/native/sysroot", "-fstack-protector-all",
            "-stdlib=libc++-latest", "-fsized-deallocation", f"-I{tests}/support"]
        header = folder / "all.h"
        header.write_text("".join(f"#include <{name}>\n" for name in PRECOMPILED))
        run([*self.compile, "-fpch-instantiate-templates", "-xc++-header", header,
             "-o", folder / "all.pch"])

    def applies(self, text: str) -> bool:
        against = directives(text, "UNSUPPORTED") + directives(text, "XFAIL")
        return (all(holds(each, self.features) for each in directives(text, "REQUIRES"))
                and not any(holds(each, self.features) for each in against))

    def failure(self, test: Path) -> str | None:
        """Returns what went wrong, "" if nothing did, or None for a test that does not apply."""
        text = test.read_text(errors="replace")
        if not self.applies(text):
            return None
        flags = [flag for condition, line
                 in re.findall(r"// ADDITIONAL_COMPILE_FLAGS(?:\((.*?)\))?:(.*)", text)
                 if holds(condition or "true", self.features) for flag in shlex.split(line)]
        if not flags and not re.search(r"^# *(define|undef) +(_LIBCPP|NDEBUG)", text, re.MULTILINE):
            flags = ["-include-pch", str(self.folder / "all.pch")]
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            for name in directives(text, "FILE_DEPENDENCIES"):
                shutil.copy(test.parent / name, folder)
            for command in ([*self.compile, *flags, str(test), "-o", "test"],
                            [*UNPRIVILEGED, "timeout", str(SECONDS_TO_RUN),
                             f"{self.sdk}/device/run", "./test"]):
                done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, text=True,
                                      capture_output=True, errors="replace")
                if done.returncode:
                    return f"status {done.returncode}\n{done.stderr[:600]}"
        return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_compiler_options(parser)
    parser.add_argument("--cpu", choices=CPUS, default=CPUS[0])
    parser.add_argument("--every", type=positive, default=1, metavar="N",
                        help="take every Nth test")
    parser.add_argument("paths", nargs="*", default=AREAS, help="under libcxx/test/std")
    options = parser.parse_args()

    tests = Path(run([sys.executable, ROOT / "utils/patch", "source"]).strip(), "libcxx/test")
    chosen = [file for path in options.paths for top in [tests / "std" / path]
              for file in ([top] if top.is_file() else sorted(top.rglob("*.pass.cpp")))
              if not file.name.endswith((".compile.pass.cpp", ".link.pass.cpp"))][::options.every]
    known = set(re.findall(r"^\S+\.cpp$", KNOWN.read_text(), re.MULTILINE))
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        runner = Runner([str(options.compiler), *options.flags], options.cpu, tests, Path(folder))
        for test, failure in zip(chosen, pool.map(runner.failure, chosen)):
            name = str(test.relative_to(tests / "std"))
            outcome = ("skipped" if failure is None else "passed" if not failure
                       else "known" if name in known else "failed")
            counts[outcome] += 1
            print(f"{outcome}: {name}", failure or "", flush=True)
    print(", ".join(f"{counts[each]} {each}" for each in ("passed", "known", "failed", "skipped")))
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    run_main(main)
