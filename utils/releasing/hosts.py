"""The machines that a release runs on, and how to compile for each."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from harness.cache import cache_folder, installed
from harness.debian import unpack_source
from harness.packages import install_from_conda
from harness.tools import quote
from releasing.steps import Settings, configure, ninja

OLDEST_GLIBC = "2.28"
MINGW = "x86_64-w64-mingw32"
MINGW_GCC = Path("/usr/lib/gcc") / MINGW / "12-posix"
MINGW_FLAGS = [f"--target={MINGW}", "-nostdinc++",
               *(f"-isystem{MINGW_GCC}/include/c++/{each}" for each in ("", MINGW, "backward"))]
DEBIAN_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")


@dataclass(frozen=True)
class Host:
    name: str
    triple: str
    compiler: Path
    flags: list[str]
    link_flags: list[str]
    system_settings: Settings
    zlib: Path

    @property
    def folder(self) -> Path:
        return cache_folder() / "release" / self.name

    @property
    def programs(self) -> Path:
        return self.folder / "programs"

    @property
    def is_windows(self) -> bool:
        return self.name == "windows"

    @property
    def suffix(self) -> str:
        return ".exe" * self.is_windows

    @property
    def zstd(self) -> Path:
        return self.folder / "zstd"

    def toolchain(self) -> Settings:
        """What every CMake project that is built for the host is told."""
        tools = self.compiler.parent
        return {
            "CMAKE_BUILD_TYPE": "Release", "CMAKE_SKIP_RPATH": "ON", **self.system_settings,
            "CMAKE_C_COMPILER": self.compiler, "CMAKE_CXX_COMPILER": tools / "clang++",
            "CMAKE_AR": tools / "llvm-ar", "CMAKE_RANLIB": tools / "llvm-ranlib",
            **{f"CMAKE_{language}_FLAGS": quote(self.flags) for language in ("C", "CXX", "ASM")},
            **{f"CMAKE_{kind}_LINKER_FLAGS": quote(self.link_flags)
               for kind in ("EXE", "SHARED", "MODULE")}}

    def launcher(self) -> Settings:
        script = Path(__file__).with_name("launcher.py")
        return {"CMAKE_CXX_COMPILER_LAUNCHER": f"/usr/bin/python3;-S;{script};{self.folder}"}

    def libraries(self) -> Settings:
        """Where the compression libraries are. zstd is built on first use."""
        def build_zstd(prefix: Path) -> None:
            unpack_source("libzstd", prefix / "source")
            configure(prefix / "source/build/cmake", prefix / "build", {
                **self.toolchain(), "CMAKE_INSTALL_PREFIX": prefix, "CMAKE_INSTALL_LIBDIR": "lib",
                **{f"ZSTD_{part}": "OFF"
                   for part in ("BUILD_PROGRAMS", "BUILD_SHARED", "LEGACY_SUPPORT")}})
            ninja(prefix / "build", "install")

        installed(f"release/{self.name}/zstd", build_zstd)
        return {"ZLIB_LIBRARY": self.zlib, "ZLIB_INCLUDE_DIR": self.zlib.parents[1] / "include",
                "zstd_INCLUDE_DIR": self.zstd / "include",
                "zstd_LIBRARY": self.zstd / "lib/libzstd.a",
                "zstd_STATIC_LIBRARY": self.zstd / "lib/libzstd.a"}


def _fetch_old_linux(prefix: Path) -> None:
    install_from_conda([f"sysroot_linux-64={OLDEST_GLIBC}", "libstdcxx-devel_linux-64=12",
                        "libgcc-devel_linux-64=12"], prefix)
    # Debian's build of zlib asks for nothing new. Its headers must not bring /usr/include along.
    (prefix / "include").mkdir()
    for header in ("zlib.h", "zconf.h"):
        shutil.copy(Path("/usr/include") / header, prefix / "include")
    shutil.copy(DEBIAN_LIBRARIES / "libz.a", prefix / "lib")


def old_linux() -> Path:
    return installed(f"release/glibc-{OLDEST_GLIBC}", _fetch_old_linux)


def old_sysroot() -> Path:
    return old_linux() / "x86_64-conda-linux-gnu/sysroot"


def old_gcc() -> Path:
    return next(old_linux().glob("lib/gcc/*/*"))


def linux(compiler: Path) -> Host:
    return Host("linux", "x86_64-pc-linux-gnu", compiler,
                [f"--sysroot={old_sysroot()}", f"--gcc-install-dir={old_gcc()}", "-fno-pie"],
                ["-fuse-ld=lld", "-no-pie", "-static-libstdc++", "-static-libgcc", "-pthread"],
                {}, old_linux() / "lib/libz.a")


def windows(compiler: Path) -> Host:
    # Our passes have not been tested on code for Windows.
    return Host("windows", "x86_64-w64-windows-gnu", compiler, [*MINGW_FLAGS, "-fno-bisheng"],
                ["-fuse-ld=lld", "-static", "-pthread", f"-L{MINGW_GCC}"],
                {"CMAKE_SYSTEM_NAME": "Windows", "CMAKE_SYSTEM_PROCESSOR": "AMD64",
                 "CMAKE_RC_COMPILER": f"{MINGW}-windres"},
                Path("/usr") / MINGW / "lib/libz.a")


HOSTS = {"linux": linux, "windows": windows}
