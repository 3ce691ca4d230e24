"""The compiles from which the compiler's own profile is taken.

`utils/bench compile-time` measures none of these files.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

from benchmarks.library_jobs import FIRST_TEN, NEXT_TWELVE, job_of
from harness.tools import ROOT, Command, run
from releasing import upstream

FILES_OF_EACH_LIBRARY = 4
# One such file would be a large share of the whole profile.
LARGEST_FILE = 100_000
TARGETS = ("--target=aarch64-linux-gnu", "--target=x86_64-linux-gnu")
OPTIMIZED = (["-O2"], ["-O2", "-fPIC", "-fstack-protector-strong"], ["-O2", "-g"])


def _files() -> Iterator[Command]:
    for name in FIRST_TEN | NEXT_TWELVE:
        if name == "harfbuzz":
            continue
        sources = sorted((each for each in job_of(name, "1").sources
                          if each.path.stat().st_size < LARGEST_FILE),
                         key=lambda each: -each.path.stat().st_size)
        for source in sources[:FILES_OF_EACH_LIBRARY]:
            yield [source.path, *source.flags]
    # Those libraries make little use of templates.
    llvm = upstream.source() / "llvm/lib"
    for file in ("Support/CommandLine", "Support/JSON", "Support/VirtualFileSystem",
                 "Object/Archive", "IR/Dominators", "Transforms/Scalar/ADCE"):
        yield [llvm / f"{file}.cpp", f"-I{upstream.DEBIAN}/include", f"-I{ROOT}/cmake/private"]
    tests = Path("/usr/src/googletest/googletest")
    for file in ("src/gtest-port.cc", "src/gtest.cc", "samples/sample6_unittest.cc"):
        yield [tests / file, f"-I{tests}", f"-I{tests}/include"]
    yield [ROOT / "test/benchmarks/programs/Json.cpp", f"-I{ROOT}", "-std=c++20"]


def train(compiler: Path, counts: Path) -> None:
    """Leaves raw profiles in the folder `counts`."""
    commands: list[Command] = []
    for file, optimized, targets in zip(_files(), cycle(OPTIMIZED),
                                        cycle([TARGETS, TARGETS[::-1]])):
        for level, target in zip([optimized, ["-O0", "-g"]], targets):
            commands.append(["env", f"LLVM_PROFILE_FILE={counts}/%4m.profraw", compiler, target,
                             *level, *file, "-idirafter", "/usr/include", "-Wall", "-c", "-o",
                             "/dev/null"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(run, commands))
