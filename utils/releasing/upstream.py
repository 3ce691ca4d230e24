"""Builds upstream's libraries and tools for a host, with none of our patches."""

import re
from pathlib import Path

from harness.tools import run
from patching.source import debian_source
from releasing.hosts import Host
from releasing.steps import Settings, configure, ninja

DEBIAN = Path("/usr/lib/llvm-22")
TARGETS = "AArch64;ARM;RISCV;X86"
FOLDERS = ["llvm", "clang", "clang-tools-extra", "lld", "cmake", "third-party", "libc", "libunwind"]


def source() -> Path:
    return debian_source(DEBIAN, "release/", FOLDERS)


def _as_debian() -> Settings:
    """The settings that reach an object or a link, the name in `.comment` among them."""
    banner = re.match(r"(\w+) clang version \S+ \((.*)\)", run([DEBIAN / "bin/clang", "--version"]))
    assert banner
    return {"PACKAGE_VENDOR": banner[1], "CLANG_VENDOR": banner[1], "LLD_VENDOR": banner[1],
            "CLANG_REPOSITORY_STRING": banner[2], "LLVM_APPEND_VC_REV": "OFF",
            "LLVM_VERSION_SUFFIX": "", "LLVM_ENABLE_RTTI": "ON", "ENABLE_LINKER_BUILD_ID": "ON",
            "LLVM_ENABLE_DUMP": "ON", "CLANG_DEFAULT_LINKER": "ld", "CLANG_DEFAULT_RTLIB": "libgcc",
            "LLVM_DEFAULT_TARGET_TRIPLE": "x86_64-pc-linux-gnu"}


def _confusables_generator(host: Host) -> Path:
    """A cross build would compile LLVMSupport again for this one program."""
    program = host.folder / "confusable-chars-gen"
    if not program.exists():
        run([DEBIAN / "bin/clang++", f"-I{DEBIAN}/include", f"-L{DEBIAN}/lib", "-lLLVM", "-o",
             program, source() / "clang-tools-extra/clang-tidy/misc/ConfusableTable"
             / "BuildConfusableTable.cpp"])
    return program


def prepare(host: Host) -> Path:
    """Configures the build, and makes the headers that the precompiled ones include."""
    build = host.folder / "upstream"
    unwanted = [
        *(f"LLVM_INCLUDE_{part}" for part in ("BENCHMARKS", "DOCS", "EXAMPLES", "TESTS", "UTILS")),
        *(f"LLVM_ENABLE_{part}" for part in (
            "BINDINGS", "LIBEDIT", "LIBPFM", "LIBXML2", "PIC", "WARNINGS", "Z3_SOLVER"))]
    configure(source() / "llvm", build, {
        **host.toolchain(), **host.libraries(), **host.launcher(), **_as_debian(),
        **dict.fromkeys(unwanted, "OFF"),
        "CMAKE_C_FLAGS_RELEASE": "-O2 -DNDEBUG", "CMAKE_CXX_FLAGS_RELEASE": "-O2 -DNDEBUG",
        "LLVM_ENABLE_PROJECTS": "clang;clang-tools-extra;lld", "LLVM_TARGETS_TO_BUILD": TARGETS,
        "LLVM_HOST_TRIPLE": host.triple, "LLVM_ENABLE_ZLIB": "FORCE_ON",
        "LLVM_ENABLE_ZSTD": "FORCE_ON", "LLVM_USE_STATIC_ZSTD": "ON",
        "LLVM_ENABLE_PLUGINS": not host.is_windows,
        "LLVM_TABLEGEN": DEBIAN / "bin/llvm-tblgen", "CLANG_TABLEGEN": DEBIAN / "bin/clang-tblgen",
        "CLANG_TIDY_CONFUSABLE_CHARS_GEN": _confusables_generator(host)})
    ninja(build, "acc_gen", "analysis_gen", "clang-tablegen-targets", "intrinsics_gen", "omp_gen",
          "target_parser_gen", "vt_gen")
    return build
