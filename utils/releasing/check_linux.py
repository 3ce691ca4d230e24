"""Tests a finished package for Linux."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.tools import ROOT, note, run
from releasing.checks import compare_objects, expect, needed_libraries, unpacked
from releasing.hosts import OLDEST_GLIBC, old_gcc, old_sysroot
from releasing.steps import show
from releasing.upstream import DEBIAN

LARGEST_ARCHIVE = 150_000_000
GLIBC_PARTS = re.compile(r"(ld-linux-x86-64|lib(c|dl|m|pthread|rt))\.so\.\d")


def _check_programs(top: Path) -> None:
    note(f"Starting each program on glibc {OLDEST_GLIBC}")
    libraries = old_sysroot() / "lib64"
    for program in [*top.glob("bin/*"), *top.glob("libexec/*/*")]:
        others = [name for name in needed_libraries(program) if not GLIBC_PARTS.fullmatch(name)]
        expect(not others, f"{program.name} needs {', '.join(others)}")
        expect("PATH" not in run([DEBIAN / "bin/llvm-readelf", "--dynamic", program]),
               f"{program.name} has a search path for libraries")
        # The loader refuses a program that names a later version of a symbol.
        run([libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, "--list", program])
    for name in ("clang", "clangd", "clang-tidy", "ld.lld", "bisheng"):
        run([libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, top / "bin" / name,
             "--version"])


def _check_runtimes(top: Path) -> None:
    note(f"Linking the runtimes with glibc {OLDEST_GLIBC}")
    source, program = top.parent / "main.c", top.parent / "main"
    source.write_text("int main(void) { return 0; }\n")
    for flag in ("-fprofile-generate", "-fsanitize=address", "-fsanitize=undefined"):
        run([top / "bin/clang", f"--sysroot={old_sysroot()}", f"--gcc-install-dir={old_gcc()}",
             "-static-libgcc", flag, source, "-o", program])
        run([program], top.parent)


def check(archive: Path, everyday: Path) -> None:
    expect(archive.stat().st_size < LARGEST_ARCHIVE, f"{archive.name} is over 150 MB")
    with unpacked(archive) as top:
        _check_programs(top)
        _check_runtimes(top)
        compare_objects([top / "bin/clang"], everyday, top.parent)
        # Some tests read paths in what the tools print, and expect plain ones.
        with TemporaryDirectory() as folder:
            top = top.rename(Path(folder) / top.name)
            show([everyday / "bin/lit", "-sv", f"--param=toolchain={top}", ROOT / "test"])
            show([ROOT / "test/differential/run", "--compiler", top / "bin/clang"])
