"""Times whole rebuilds of GoogleTest and GoogleMock after an edit to a header that all include."""

import os
import resource
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import packages
from harness.tools import STOCK_CLANG, Command, HarnessError, quote
from iclang.edits.project import EXPLANATION
from iclang.edits.real_files import GOOGLETEST

COLUMNS = ["Stock", "Gain", "Files", "Not compiled", "Compiled in part"]
HEADER = "googletest/include/gtest/gtest-message.h"
FLAGS = ("-O0", "-g", "-std=c++17", *(f"-I{part}{folder}" for part in ("googletest", "googlemock")
                                      for folder in ("", "/include")))
EDITS = {
    "A comment": ("namespace testing {\n", "// A remark.\nnamespace testing {\n"),
    "A new declaration": ("namespace internal {\n", "namespace internal {\nint Added(int x);\n"),
    "An inline body": ('(b ? "true" : "false")', '(b ? "yes" : "no")'),
}


def _build(folder: Path, compiler: Command, name: str) -> tuple[float, Counter[str]]:
    """Returns the processor time, and how often IClang gave each mode."""
    sources = [each for each in sorted(folder.glob("*/src/*.cc"))
               if not each.name.endswith(("-all.cc", "gtest_main.cc"))]
    objects = [f"{name}-{each.stem}.o" for each in sources]
    commands: list[Command] = [
        *([*compiler, *FLAGS, "-c", source, "-o", made] for source, made in zip(sources, objects)),
        [*compiler, "--driver-mode=g++", "-fuse-ld=lld", *objects, "-o", name]]
    modes: Counter[str] = Counter()
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for command in commands:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True,
                              env={**os.environ, "ICLANG_EXPLAIN": "1"})
        if done.returncode:
            raise HarnessError(f"this command failed:\n{quote(command)}\n{done.stderr[-4000:]}")
        if explained := EXPLANATION.search(done.stderr):
            modes["kept" if explained[2] == "no code is affected" else explained[1]] += 1
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, modes


def rows(scratch: Path, compiler: Command) -> Iterator[list[str]]:
    """Stock Clang does the same work after each edit, so it builds once."""
    folder = scratch / "project"
    installed = packages.debian_file(f"{GOOGLETEST}/CMakeLists.txt", "googletest").parent
    shutil.copytree(installed, folder)
    stock = _build(folder, [STOCK_CLANG], "stock")[0]
    header = folder / HEADER
    for name, (old, new) in {"None: a clean build": ("", ""), **EDITS}.items():
        if old not in header.read_text():
            raise HarnessError(f"{HEADER} no longer has the text {old!r}")
        header.write_text(header.read_text().replace(old, new, 1))
        seconds, modes = _build(folder, [*compiler, "-iclang"], "ours")
        yield [name, f"{stock:.1f} s", f"{stock / seconds:.2f}x",
               *map(str, (modes.total(), modes["kept"], modes["incremental"]))]
