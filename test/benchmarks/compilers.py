"""The compilers that are compared, and the platforms that they build for."""

from dataclasses import dataclass
from pathlib import Path

from harness.packages import conda_program
from harness.targets import (AARCH64, AARCH64_ROOT, ARM32, AVX2, AVX512, NEWEST_AARCH64, SSE2,
                             Target)
from harness.tools import STOCK_CLANG, find_program

OURS = "ours"
PEERS = ("clang-O2", "clang-O3", "polly", "gcc", "icx", "aarch64-gcc",
         "ours-O3")
_CONDA_PEERS = {
    "gcc": (["gcc=16", "gxx=16"], ("-O3",)),
    "icx": (["dpcpp_linux-64"], ("-O3", "-fp-model=precise")),
}


@dataclass(frozen=True)
class Compiler:
    name: str
    program: Path
    flags: tuple[str, ...]
    link_flags: tuple[str, ...] = ("-fuse-ld=lld", "-lstdc++")
    # The one platform that it builds for. Clang builds for all.
    only_for: str = ""

    @property
    def is_ours(self) -> bool:
        return self.name.startswith(OURS)

    def accepted(self, flags: tuple[str, ...]) -> list[str]:
        """Leaves out --target for a compiler that has no choice."""
        return [flag for flag in flags
                if not (self.only_for and flag.startswith("--target="))]


def find_compiler(name: str, ours: Path, our_flags: list[str]) -> Compiler:
    """Returns a compiler by its name, and installs it if need be."""
    if name in _CONDA_PEERS:
        packages, options = _CONDA_PEERS[name]
        driver = conda_program(name, packages)
        # Each build has its own C++ library, though they share a process.
        return Compiler(name, driver, options,
                        ("-l:libstdc++.a", "-Wl,--exclude-libs,ALL",
                         "-Wl,--disable-new-dtags",
                         f"-Wl,-rpath,{driver.parents[1] / 'lib'}"),
                        only_for=HOST.name)
    if name == "aarch64-gcc":
        return Compiler(name, find_program("aarch64-linux-gnu-gcc"), ("-O3",),
                        ("-lstdc++",), only_for=LINUX_AARCH64.name)
    stock = find_program(STOCK_CLANG)
    program, flags = {
        OURS: (ours, ["-O2", *our_flags]),
        "ours-O3": (ours, ["-O3", *our_flags]),
        "clang-O2": (stock, ["-O2"]),
        "clang-O3": (stock, ["-O3"]),
        "polly": (stock, ["-O3", "-mllvm", "-polly"]),
    }[name]
    return Compiler(name, program, tuple(flags))


@dataclass(frozen=True)
class Platform:
    name: str
    target: Target
    compile_flags: tuple[str, ...]

    @property
    def is_timed(self) -> bool:
        return not self.target.emulator


# The Release flags of the SDK's toolchain file. Headers and libraries are
# Debian's, so the figures need no SDK: what differs is the generated code.
_OHOS_FLAGS = (
    "--target=aarch64-linux-ohos", f"--sysroot={AARCH64_ROOT}", "-DNDEBUG",
    "-fdata-sections", "-ffunction-sections", "-funwind-tables",
    "-fstack-protector-strong", "-fno-addrsig", "-nostdlibinc",
    "-Qunused-arguments",
    "-cxx-isystem", f"{AARCH64_ROOT}/include/c++/12",
    "-cxx-isystem", f"{AARCH64_ROOT}/include/c++/12/aarch64-linux-gnu",
    "-idirafter", f"{AARCH64_ROOT}/include", "-idirafter", "/usr/include")

HOST = Platform("x86-64", AVX2, AVX2.flags)
HOST_PLAIN = Platform(HOST.name, SSE2, SSE2.flags)
HOST_AVX512 = Platform(HOST.name, AVX512, AVX512.flags)
LINUX_AARCH64 = Platform("aarch64", AARCH64, AARCH64.flags)
LINUX_NEWEST_AARCH64 = Platform(LINUX_AARCH64.name, NEWEST_AARCH64, AARCH64.flags)
LINUX_ARMV7 = Platform("armv7", ARM32, ARM32.flags)
OHOS_AARCH64 = Platform("aarch64-ohos", AARCH64, _OHOS_FLAGS)
