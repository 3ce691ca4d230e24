"""Drives a project's own CMake, Meson or configure script, as a packager would."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from harness.tools import Command, quote, run

_CROSS_TRIPLE = "aarch64-linux-gnu"


@dataclass(frozen=True)
class Toolchain:
    c: Path
    cxx: Path
    archiver: Path
    flags: tuple[str, ...]
    link_flags: tuple[str, ...] = ()
    for_aarch64: bool = False

    def drivers(self) -> tuple[list[str], list[str]]:
        target = [f"--target={_CROSS_TRIPLE}"] * self.for_aarch64
        return [str(self.c), *target], [str(self.cxx), *target]

    def environment(self) -> Command:
        """Returns the start of a command that runs a build system with these tools."""
        c, cxx = self.drivers()
        flags = quote(self.flags)
        return ["env", f"CC={quote(c)}", f"CXX={quote(cxx)}", f"AR={self.archiver}",
                f"RANLIB={self.ranlib}", f"CFLAGS={flags}", f"CXXFLAGS={flags}",
                f"LDFLAGS={quote([*self.flags, *self.link_flags])}"]

    @property
    def ranlib(self) -> Path:
        return self.archiver.with_name(self.archiver.name.replace("-ar", "-ranlib"))


@dataclass(frozen=True)
class BuildSystem(ABC):
    options: tuple[str, ...]
    # The command that runs the project's tests, if not the usual one.
    tests: tuple[str, ...] | None = None

    @abstractmethod
    def configure(self, source: Path, folder: Path, tools: Toolchain) -> None:
        ...

    def build(self, folder: Path, programs: Sequence[str], jobs: int) -> None:
        run(["ninja", f"-j{jobs}", *programs], folder)

    @abstractmethod
    def test(self, source: Path, folder: Path, jobs: int) -> None:
        ...


class CMake(BuildSystem):
    def configure(self, source: Path, folder: Path, tools: Toolchain) -> None:
        cross = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"]
        # A type that CMake knows would add a level of its own.
        run([*tools.environment(), "cmake", "-GNinja", source, "-DCMAKE_BUILD_TYPE=None",
             f"-DCMAKE_AR={tools.archiver}", f"-DCMAKE_RANLIB={tools.ranlib}",
             *cross * tools.for_aarch64, *self.options], folder)

    def test(self, source: Path, folder: Path, jobs: int) -> None:
        self.build(folder, [], jobs)
        # Scripts that are shared with Automake find their data by srcdir.
        run(self.tests or ["env", f"srcdir={source}", "ctest", f"-j{jobs}", "--no-tests=error",
                           "--output-on-failure"], folder)


class Meson(BuildSystem):
    def configure(self, source: Path, folder: Path, tools: Toolchain) -> None:
        c, cxx = tools.drivers()
        flags, linking = list(tools.flags), [*tools.flags, *tools.link_flags]
        machine = ("[host_machine]\nsystem = 'linux'\ncpu_family = 'aarch64'\n"
                   "cpu = 'aarch64'\nendian = 'little'\n")
        (folder / "tools.ini").write_text(
            f"[binaries]\nc = {c}\ncpp = {cxx}\nar = '{tools.archiver}'\n"
            f"[built-in options]\nc_args = {flags}\ncpp_args = {flags}\n"
            f"c_link_args = {linking}\ncpp_link_args = {linking}\n" + machine * tools.for_aarch64)
        run(["meson", "setup", "--buildtype=plain", "--default-library=static", *self.options,
             "--cross-file" if tools.for_aarch64 else "--native-file", "tools.ini", ".", source],
            folder)

    def test(self, source: Path, folder: Path, jobs: int) -> None:
        run(["meson", "test", f"--num-processes={jobs}", "--timeout-multiplier=0"], folder)


class Configure(BuildSystem):
    """A configure script that is not Autoconf's, and needs no word of a cross build."""

    cross_options: ClassVar[tuple[str, ...]] = ()

    def configure(self, source: Path, folder: Path, tools: Toolchain) -> None:
        run([*tools.environment(), source / "configure", *self.options,
             *self.cross_options * tools.for_aarch64], folder)

    def build(self, folder: Path, programs: Sequence[str], jobs: int) -> None:
        run(["make", f"-j{jobs}"], folder)

    def test(self, source: Path, folder: Path, jobs: int) -> None:
        run(self.tests or ["make", f"-j{jobs}", "check"], folder)


class Autotools(Configure):
    cross_options = (f"--host={_CROSS_TRIPLE}", "--build=x86_64-linux-gnu")
