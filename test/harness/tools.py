"""Finding and running the programs that the scripts depend on."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

ROOT = Path(__file__).resolve().parents[2]
STOCK_CLANG = "clang-22"

Command = Sequence[str | Path]


class HarnessError(Exception):
    """A failure that is explained to the user, with no traceback."""


def find_program(name: str | Path) -> Path:
    found = shutil.which(name)
    if found is None:
        raise HarnessError(f"cannot find the program {name}; the README says "
                           "how to set up and build")
    return Path(found).absolute()


def identity(program: Path) -> str:
    """Returns a text that changes whenever the program does."""
    status = program.stat()
    return f"{program.resolve()} {status.st_size} {status.st_mtime_ns}"


def quote(command: Command) -> str:
    return shlex.join(map(str, command))


def run(command: Command, folder: Path | None = None) -> str:
    """Runs a command that must succeed, and returns its output."""
    done = subprocess.run([find_program(command[0]), *command[1:]], cwd=folder,
                          capture_output=True, text=True, errors="replace",
                          stdin=subprocess.DEVNULL)
    if done.returncode:
        raise HarnessError(f"this command failed with status {done.returncode}:"
                           f"\n{quote(command)}\n{(done.stdout + done.stderr)[-4000:]}")
    return done.stdout


class Cost(NamedTuple):
    """What a command and its children used."""

    seconds: float
    peak_kilobytes: int


def cost_of(command: Command, folder: Path | None = None, output: Path | None = None) -> Cost:
    """Runs a command that must succeed, and returns its processor time and memory."""
    with open(output or os.devnull, "wb") as written, subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=written,
            stderr=subprocess.PIPE, text=True, errors="replace") as process:
        assert process.stderr
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise HarnessError(f"this command failed:\n{quote(command)}\n" + errors[-4000:])
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def positive(text: str) -> int:
    """Parses an option's value as a count."""
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def add_compiler_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--compiler", default=ROOT / "build/bin/clang",
                        metavar="PATH", help="the compiler under test "
                        "(default: build/bin/clang)")
    parser.add_argument("--flags", type=shlex.split, default=[],
                        help="more options for it, as in --flags=-fno-bisheng")
    parser.add_argument("-j", "--jobs", type=positive, metavar="N",
                        default=len(os.sched_getaffinity(0)),
                        help="commands to run at once (default: one a core)")


def check_names(what: str, given: Sequence[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            raise HarnessError(f"there is no {what} '{name}'; choose from "
                               + ", ".join(known))


def run_main(main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except (HarnessError, OSError) as error:
        note(f"error: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
