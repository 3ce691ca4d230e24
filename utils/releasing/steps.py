"""Runs the long commands of a release, with their output on the terminal."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from harness.cache import write_text
from harness.tools import Command, HarnessError, find_program, quote, run

Settings = Mapping[str, object]


def show(command: Command) -> None:
    if subprocess.run([find_program(command[0]), *command[1:]]).returncode:
        raise HarnessError(f"this command failed:\n{quote(command)}")


def configure(source: Path, build: Path, settings: Settings) -> None:
    """Runs CMake, unless it last succeeded in that folder with the same settings."""
    command: Command = ["cmake", "-S", source, "-B", build, "-G", "Ninja", "-Wno-dev",
                        *(f"-D{name}={value}" for name, value in settings.items())]
    record = build / "configured.txt"
    if not record.exists() or record.read_text() != quote(command):
        run(command)
        write_text(record, quote(command))
    # The commands are read from it before anything is built.
    run(["ninja", "build.ninja"], build)


def ninja(build: Path, *targets: str) -> None:
    show(["ninja", "-C", build, *targets])
