"""What the tests of both packages share."""

import os
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.sdk import test_sdk
from harness.tools import ROOT, Command, HarnessError, note, quote, run
from releasing.archive import CHECKSUMS
from releasing.upstream import DEBIAN

OHOS_TARGETS = [["--target=aarch64-linux-ohos"], ["--target=arm-linux-ohos", "-march=armv7a"],
                ["--target=x86_64-linux-ohos"]]


def expect(holds: object, problem: str) -> None:
    if not holds:
        raise HarnessError(problem)


@contextmanager
def unpacked(archive: Path) -> Iterator[Path]:
    """Yields the package's top folder, once it is known to be whole."""
    note(f"Unpacking {archive.name}")
    run(["sha256sum", "--check", f"{archive.name}.sha256"], archive.parent)
    with TemporaryDirectory(" 鸿蒙 tools") as folder:
        shutil.unpack_archive(archive, folder)
        top, = Path(folder).iterdir()
        run(["sha256sum", "--check", "--quiet", CHECKSUMS], top)
        for licence in ("LICENSE", "third-party/llvm-22-dev.txt", "third-party/libzstd-dev.txt"):
            expect((top / "share/doc/bisheng" / licence).exists(), f"{licence} is missing")
        yield top


def needed_libraries(program: Path) -> set[str]:
    listing = run([DEBIAN / "bin/llvm-readobj", "--needed-libs", program])
    return set(re.findall(r"^  (\S+)$", listing.lower(), re.MULTILINE))


def sdk_flags(native: Path | str) -> list[str]:
    return [f"--sysroot={native}/sysroot", f"--gcc-toolchain={native}/llvm"]


def compare_objects(compiler: Command, everyday: Path, folder: Path) -> None:
    """Compiles the benchmarks' kernels, which reach every transformation, with both."""
    note("Comparing objects with the everyday build's")
    sdk = sdk_flags(test_sdk() / "sdk/default/openharmony/native")
    kernels = sorted((ROOT / "test/benchmarks/kernels").glob("*.c*"))
    expect(kernels, "there are no kernels to compile")
    levels = [["-O2"], ["-O2", "-g"], ["-O0", "-g"], ["-O3"]]

    def compare(number: int) -> None:
        kernel = kernels[number // len(OHOS_TARGETS)].relative_to(ROOT)
        flags: Command = [*OHOS_TARGETS[number % len(OHOS_TARGETS)], *levels[number % len(levels)],
                          *sdk, "-std=c++17" if kernel.suffix == ".cpp" else "-std=c17", "-I.",
                          "-ffile-compilation-dir=.", f"-resource-dir={everyday}/lib/clang/22",
                          "-fPIC", "-c", kernel]
        ours, theirs = folder / f"{number}.o", folder / f"{number}-everyday.o"
        run([*compiler, *flags, "-o", ours], ROOT)
        run([everyday / "bin/clang", *flags, "-o", theirs], ROOT)
        expect(ours.read_bytes() == theirs.read_bytes(), f"the objects differ: {quote(flags)}")

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        count = len(list(pool.map(compare, range(len(kernels) * len(OHOS_TARGETS)))))
    note(f"{count} objects are equal")
