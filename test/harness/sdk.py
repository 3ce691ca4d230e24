"""Lays out Debian's packages as a HarmonyOS SDK.

  sdk/default/openharmony/native   clang 15, musl and libc++ 15 for three targets
  sdk/default/hms/native           the BiSheng toolchain file and a placeholder
  device/run PROGRAM               runs a program under QEMU

The result is cached by the content of its recipe, and must not be modified.

libc++, libc++abi and libunwind are built for musl from Debian's source. So are
emulated TLS and the device's loader, which then behave as OHOS's do. The
sanitizer and OpenMP runtimes are Debian's for glibc: they link but do not run. On
x86-64, musl's long double has 80 bits, and so not OHOS's format.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import debian
from harness.cache import digest, installed
from harness.tools import ROOT, note, run

INPUTS = ROOT / "test/sdk/Inputs/test-sdk"
SDK_CLANG = "lib/clang/15.0.4"
DEBIAN_LLVM = "usr/lib/llvm-15"
DEBIAN_CLANG = f"{DEBIAN_LLVM}/lib/clang/15.0.6"

HOST_PACKAGES = ["clang-15", "clang-tidy-15", "lld-15", "llvm-15", "libllvm15"]
HOST_PACKAGES += ["libclang-cpp15", "libc++-15-dev", "libc++abi-15-dev"]
HOST_TOOLS = ["clang-tidy", "lld", "ld.lld", "llvm-ar", "llvm-ranlib", "llvm-nm"]
HOST_TOOLS += ["llvm-objcopy", "llvm-strip", "llvm-readobj", "llvm-readelf"]
TARGET_PACKAGES = ["musl", "musl-dev", "linux-libc-dev", "libclang-common-15-dev"]

# For each of LLVM's libraries: the sources that the SDK's leaves out, and its flags.
LIBRARIES = {
    "libunwind": ({"Unwind_AIXExtras", "Unwind_AppleExtras"},
                  "-D_LIBUNWIND_IS_NATIVE_ONLY -fno-exceptions -fno-rtti -funwind-tables"),
    "libcxxabi": ({"cxa_noexception"},
                  "-D_LIBCPP_BUILDING_LIBRARY -D_LIBCXXABI_BUILDING_LIBRARY "
                  "-DHAVE___CXA_THREAD_ATEXIT_IMPL"),
    "libcxx": ({"debug", "format", "int128_builtins", "legacy_debug_handler"},
               "-D_LIBCPP_BUILDING_LIBRARY -DLIBCXX_BUILDING_LIBCXXABI -fvisibility=hidden "
               "-fvisibility-inlines-hidden -D_LIBCPP_DISABLE_NEW_DELETE_DEFINITIONS"),
}


@dataclass(frozen=True)
class Target:
    cpu: str
    debian_arch: str
    extra_packages: list[str]
    abi: str = ""
    multilibs: tuple[str, ...] = ()
    # Only AArch64's libc++ is benchmarked, and optimizing one doubles its build time.
    optimization: str = "-O0"

    @property
    def triple(self) -> str:
        return f"{self.cpu}-linux-ohos"


TARGETS = [
    Target("aarch64", "arm64", ["libomp5-15"], optimization="-O2"),
    Target("x86_64", "amd64", ["libomp5-15", "libgcc-12-dev", *HOST_PACKAGES]),
    Target("arm", "armel", ["libgcc-12-dev"], "eabi", ("a7_soft", "a7_softfp_neon-vfpv4")),
]


def copy(sources: Iterable[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    run(["cp", "-a", *sources, folder])


def link(path: Path, target: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


class Layout:
    def __init__(self, root: Path, packages: Path) -> None:
        self.packages = packages
        self.device = root / "device"
        self.llvm = root / "sdk/default/openharmony/native/llvm"
        self.sysroot = self.llvm.parent / "sysroot"

    def tool(self, name: str, *arguments: str | Path) -> str:
        return run([self.llvm / "bin" / name, *arguments])

    def clang(self, target: Target, *arguments: str | Path) -> None:
        self.tool("clang", f"--target={target.triple}", "-fPIC", "-O2", *arguments)

    def compile(self, target: Target, source: str) -> Path:
        output = self.packages / f"{source}.o"
        flags = ["-c", "-std=c2x", "-fvisibility=hidden"]
        self.clang(target, *flags, INPUTS / "src" / source, "-o", output)
        return output

    def compile_library(self, target: Target, name: str) -> list[Path]:
        left_out, flags = LIBRARIES[name]
        tree = self.packages / "source"
        includes = [f"-I{tree}/{folder}"
                    for folder in ("libcxx/src", "libcxxabi/include", "libunwind/include")]

        def compile_one(source: Path) -> Path:
            output = self.packages / f"{name}-{source.stem}.o"
            standard = ["-std=c++20"] if source.suffix == ".cpp" else ["-fexceptions"]
            self.clang(target, *flags.split(), *standard, *includes, target.optimization,
                       "-DNDEBUG", "-ffunction-sections", "-c", source, "-o", output)
            return output

        sources = [file for folder in ("", "filesystem", "ryu")
                   for file in sorted((tree / name / "src" / folder).glob("*.*"))
                   if file.suffix in (".c", ".cpp", ".S") and file.stem not in left_out]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(compile_one, sources))

    def add_host_tools(self) -> None:
        root = self.packages / "amd64"
        tools, bin_dir = root / DEBIAN_LLVM / "bin", self.llvm / "bin"
        copy((tools / name for name in HOST_TOOLS), bin_dir)
        shutil.copy(tools / "clang", bin_dir / "clang-15")
        link(bin_dir / "clang++", "clang")
        for cpu in ("aarch64", "armv7", "x86_64"):
            for name in ("clang", "clang++"):
                link(bin_dir / f"{cpu}-unknown-linux-ohos-{name}", "clang")
        copy([root / "usr/lib/x86_64-linux-gnu/libLLVM-15.so.1"], self.llvm / "lib")
        copy([root / DEBIAN_LLVM / "lib/libclang-cpp.so.15"], self.llvm / "lib")
        copy((root / DEBIAN_CLANG / name for name in ("include", "share")), self.llvm / SDK_CLANG)
        link(self.llvm / "libexec/stand-in/include", f"../../{SDK_CLANG}/include")

    def add_cxx_headers(self) -> None:
        """The right headers, and those in namespace __1 that an app must not use."""
        for folder, namespace in (("include/libcxx-ohos/include", "__n1"), ("include", "__1")):
            copy([self.packages / "amd64" / DEBIAN_LLVM / "include/c++"], self.llvm / folder)
            site = self.llvm / folder / "c++/v1/__config_site"
            settings = f"NAMESPACE {namespace}\n#define _LIBCPP_HAS_MUSL_LIBC"
            site.write_text(site.read_text().replace("NAMESPACE __1", settings))

    def add_libc(self, target: Target) -> None:
        root = self.packages / target.debian_arch
        musl = f"{target.cpu}-linux-musl{target.abi}"
        include = self.sysroot / "usr/include"
        (root / "usr/include" / musl / "bits").rename(root / "bits")
        kernel = root / f"usr/include/{target.cpu}-linux-gnu{target.abi}/asm"
        copy([root / "bits", kernel], include / target.triple)
        copy((root / "usr/include" / musl).iterdir(), include)
        copy([root / "usr/include/linux", root / "usr/include/asm-generic"], include)
        archives = (root / "usr/lib" / musl).glob("*.[ao]")
        copy([root / "lib" / musl / "libc.so", *archives], self.sysroot / "usr/lib" / target.triple)

    def add_loader(self, target: Target) -> None:
        """Debian's musl lacks RELR, so its archive gets a loader that has it."""
        musl = self.packages / "musl"
        loader = musl / "ldso/loader.c"
        last_table = "dyn[DT_RELASZ], 3);"
        loader.write_text((musl / "ldso/dynlink.c").read_text().replace(
            last_table, f'{last_table}\n#include "{INPUTS}/src/relr.inc"'))
        includes = [f"-I{musl / folder}" for folder in (
            f"arch/{target.cpu}", "arch/generic", "src/include", "src/internal", "include")]
        (self.device / "lib").mkdir(exist_ok=True)
        self.clang(target, "-std=c99", "-ffreestanding", "-D_XOPEN_SOURCE=700", "-w", *includes,
                   "-fno-stack-protector", musl / "ldso/dlstart.c", loader, "-shared", "-nostdlib",
                   f"-Wl,-e,_dlstart,--dynamic-list={musl / 'dynamic.list'},-z,lazy",
                   "-Wl,--whole-archive", self.sysroot / "usr/lib" / target.triple / "libc.a",
                   "-Wl,--no-whole-archive,--exclude-libs=libclang_rt.builtins.a",
                   self.llvm / SDK_CLANG / "lib" / target.triple / "libclang_rt.builtins.a",
                   "-o", self.device / f"lib/ld-musl-{target.cpu}.so.1")

    def compile_emutls(self, target: Target) -> Path:
        """OHOS's frees a thread's variables a round of destructors late, as Android's does."""
        output = self.packages / "emutls.c.o"
        self.clang(target, "-D__BIONIC__", "-c", "-o", output,
                   self.packages / "source/compiler-rt/lib/builtins/emutls.c")
        return output

    def add_quad_builtins(self, builtins: Path) -> None:
        """OHOS's long double has 128 bits on x86-64 too, where LLVM 15 has no helpers for it."""
        libgcc = self.packages / "amd64/usr/lib/gcc/x86_64-linux-gnu/12/libgcc.a"
        members = [name for name in self.tool("llvm-ar", "t", libgcc).split()
                   if re.fullmatch(r"[a-z]*tf[a-z]*\d?\.o|sfp-exceptions\.o", name)]
        self.tool("llvm-ar", "x", f"--output={self.packages}", libgcc, *members)
        self.tool("llvm-ar", "r", builtins, *(self.packages / name for name in members))

    def add_compiler_rt(self, target: Target) -> None:
        root = self.packages / target.debian_arch
        runtimes = self.llvm / SDK_CLANG / "lib" / target.triple
        libraries = self.llvm / "lib" / target.triple
        runtimes.mkdir(parents=True)
        libraries.mkdir(parents=True)
        for file in (root / DEBIAN_CLANG / "lib/linux").glob(f"*-{target.cpu}.*"):
            shutil.copy(file, runtimes / file.name.replace(f"-{target.cpu}.", "."))
        builtins = runtimes / "libclang_rt.builtins.a"
        if target.cpu == "arm":
            # Debian has LLVM's for hard float only.
            shutil.copy(root / "usr/lib/gcc/arm-linux-gnueabi/12/libgcc.a", builtins)
            self.tool("llvm-ar", "d", builtins, "emutls.o")
        else:
            shutil.copy(root / DEBIAN_LLVM / "lib/libomp.so.5", libraries / "libomp.so")
        if target.cpu == "x86_64":
            self.add_quad_builtins(builtins)
        self.tool("llvm-ar", "r", builtins, self.compile(target, "builtins.c"),
                  self.compile_emutls(target))
        stand_in = f"libexec/stand-in/lib/{target.cpu}-unknown-linux-musl{target.abi}"
        link(self.llvm / stand_in, f"../../../{SDK_CLANG}/lib/{target.triple}")

    def add_libcxx(self, target: Target) -> None:
        libraries = self.llvm / "lib" / target.triple
        static = libraries / "libc++_static.a"
        objects = {name: self.compile_library(target, name) for name in LIBRARIES}
        abi = [*objects["libcxxabi"], self.compile(target, "thread_exit.c")]
        self.tool("llvm-ar", "rc", libraries / "libunwind.a", *objects["libunwind"])
        self.tool("llvm-ar", "rc", libraries / "libc++abi.a", *abi)
        self.tool("llvm-ar", "rc", static, *objects["libcxx"], *abi)
        (libraries / "libc++.a").write_text("INPUT(-lc++_static -lc++abi)\n")
        (libraries / "libc++.so").write_text("INPUT(-lc++_shared)\n")
        whole = ["-Wl,--whole-archive", str(static), "-Wl,--no-whole-archive"]
        self.add_shared_library(target, libraries / "libc++_shared.so", *whole)

    def add_shared_library(self, target: Target, library: Path, *inputs: str | Path) -> None:
        flags = ["-shared", f"-Wl,--no-undefined,-soname,{library.name}"]
        self.clang(target, *flags, *inputs, "-o", library)
        copy([library], self.device / "lib" / target.triple)

    def add_target(self, target: Target) -> None:
        self.add_libc(target)
        self.add_compiler_rt(target)
        self.add_loader(target)
        self.add_libcxx(target)
        system = self.sysroot / "usr/lib" / target.triple
        self.add_shared_library(target, system / "libace_napi.z.so", INPUTS / "src/napi.c")
        for parent in (system.parent, self.llvm / "lib", self.llvm / SDK_CLANG / "lib"):
            files = list((parent / target.triple).iterdir())
            for multilib in target.multilibs:
                copy(files, parent / target.triple / multilib)


def build(root: Path) -> None:
    note("Making the test SDK from Debian's packages")
    with tempfile.TemporaryDirectory() as packages:
        wanted = {t.debian_arch: TARGET_PACKAGES + t.extra_packages for t in TARGETS}
        debian.unpack(wanted, Path(packages))
        debian.unpack_source("llvm-toolchain-15", Path(packages, "source"),
                             [*LIBRARIES, "compiler-rt"])
        debian.unpack_source("musl", Path(packages, "musl"))
        shutil.copytree(INPUTS / "files", root)
        layout = Layout(root, Path(packages))
        layout.add_host_tools()
        layout.add_cxx_headers()
        for target in TARGETS:
            layout.add_target(target)


def test_sdk() -> Path:
    recipe = [Path(__file__), *sorted(file for file in INPUTS.rglob("*") if file.is_file())]
    return installed(f"test-sdk-{digest([file.read_bytes() for file in recipe])}", build)
