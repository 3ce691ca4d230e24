"""A Windows package and a mock of DevEco's SDK, on a Wine drive of their own."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.cache import installed
from harness.sdk import test_sdk
from harness.tools import Command, quote, run

DEVECO = "Program Files/华为/DevEco Studio"


@dataclass(frozen=True)
class Machine:
    drive: Path
    package: Path

    @property
    def sdk(self) -> Path:
        return self.drive / DEVECO / "sdk"

    @property
    def native(self) -> Path:
        return self.sdk / "default/openharmony/native"

    def spelled(self, path: Path) -> str:
        """The path as a user of Windows writes it."""
        return "D:\\" + str(path.relative_to(self.drive)).replace("/", "\\")

    def program(self, name: str, toolchain: Path | None = None) -> list[str]:
        # Debian's Wine has no preloader, so a randomized heap may take an address that it needs.
        return ["setarch", "--addr-no-randomize", "wine",
                self.spelled((toolchain or self.package) / f"bin/{name}.exe")]

    def attempt(self, command: Command, folder: Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")

    def front(self) -> Path:
        """A toolchain for Linux's CMake, whose programs run the package's."""
        folder = self.drive / "front"
        shutil.copytree(self.package / "share/bisheng", folder / "share/bisheng")
        (folder / "lib").symlink_to(self.package / "lib")
        for program in self.package.glob("bin/*.exe"):
            write_script(folder / "bin" / program.stem,
                         f'exec {quote(self.program(program.stem))} "$@"')
        return folder


def write_script(path: Path, text: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def _lay_out_sdk(machine: Machine) -> None:
    """The test SDK with no links, and with placeholders for its programs."""
    shutil.copytree(test_sdk() / "sdk", machine.sdk, ignore=shutil.ignore_patterns(
        "bin", "libexec", "libLLVM*", "libclang-cpp*"))
    for toolchain in (machine.native / "llvm", machine.sdk / "default/hms/native/BiSheng"):
        (toolchain / "bin").mkdir()
        for name in ("clang", "clang++", "ld.lld", "lldb"):
            (toolchain / f"bin/{name}.exe").write_text(f"MZ {name} of the SDK")


@contextmanager
def machine_with(package: Path) -> Iterator[Machine]:
    """Makes the folder around `package` the drive D."""
    def set_up(prefix: Path) -> None:
        run(["env", f"WINEPREFIX={prefix}", "wine", "wineboot", "--init"])

    os.environ.update(WINEDEBUG="-all,err+virtual", WINEDLLOVERRIDES="mscoree,mshtml=",
                      LC_ALL="C.UTF-8")
    prefix = installed("release/wine", set_up)
    os.environ["WINEPREFIX"] = str(prefix)
    machine = Machine(package.parent, package)
    (prefix / "dosdevices/d:").unlink(missing_ok=True)
    (prefix / "dosdevices/d:").symlink_to(machine.drive)
    _lay_out_sdk(machine)
    # Its services would otherwise start with each program, and hold that one's output open.
    quiet = subprocess.DEVNULL
    for command in (["wineserver", "--wait"], ["wineserver", "--persistent"], ["wine", "wineboot"]):
        subprocess.run(command, stdin=quiet, stdout=quiet, stderr=quiet, check=True)
    try:
        yield machine
    finally:
        subprocess.run(["wineserver", "--kill"])
