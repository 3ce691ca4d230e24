"""Checks whole programs: GCC's c-torture tests, and csmith's."""

import json
import re
import signal
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

from differential.session import (PASSED, SKIPPED, Compiler, Ending, Session,
                                  Verdict, attempt, failed)
from harness.cache import cache_folder, digest, replacing, write_text
from harness.packages import debian_file, gcc_tests
from harness.targets import AARCH64, AVX2, SSE2, Target
from harness.tools import find_program, identity, quote, run

_LEVELS = ("-O2", "-O3")
_COMPILE_SECONDS = 120
# The options in a c-torture test's directives that change its meaning.
_DIALECT = re.compile(r"-f(?:wrapv|no-strict-\w+|gnu89-inline|no-builtin[\w-]*|"
                      r"(?:un)?signed-char|no-common)|-std=\w+")


@dataclass(frozen=True)
class _Program:
    source: Path
    target: Target
    flags: tuple[str, ...]

    def command(self, compiler: Compiler) -> list[str]:
        return [*compiler.command(self.target, self.flags), str(self.source),
                "-lm"]

    def run(self, compiler: Compiler, seconds: int) -> Ending | str:
        """Returns how the program ended, or why it could not be built."""
        with tempfile.TemporaryDirectory() as name:
            built = attempt(self.command(compiler), _COMPILE_SECONDS, Path(name))
            if built.status:
                return f"the compiler {built.describe()}\n{built.errors[:1500]}"
            return attempt([*self.target.emulator, "./a.out"], seconds,
                           Path(name))

    def stock_output(self, session: Session, seconds: int) -> str | None:
        """Returns what stock clang's build prints, or None if it fails."""
        record = cache_folder() / "stock-runs" / digest(
            identity(session.stock.program), asdict(self), seconds,
            self.source.read_bytes())
        if not record.exists():
            ending = self.run(session.stock, seconds)
            # Other failures are not kept, as a missing package may be to blame.
            if isinstance(ending, str) or ending.status not in (
                    0, -signal.SIGXCPU):
                return None
            write_text(record,
                       json.dumps(None if ending.status else ending.output))
        output: str | None = json.loads(record.read_text())
        return output

    def failure(self, session: Session, ending: Ending | str) -> Verdict:
        if isinstance(ending, Ending):
            ending = (f"the program {ending.describe()}" if ending.status
                      else "the program's output differs from stock clang's")
        return failed(f"{self.source.name}: {ending}\n  "
                      + quote(self.command(session.ours)))


def _torture_flags(source: Path) -> list[str]:
    directives = re.findall(r'dg-(?:additional-)?options "([^"]*)" *\}',
                            source.read_text(errors="replace"))
    # Many of the programs predate prototypes.
    return ["-std=gnu17", "-Wno-error=implicit-function-declaration",
            "-Wno-error=implicit-int", "-Wno-error=int-conversion",
            "-Wno-error=incompatible-pointer-types",
            "-Wno-error=return-mismatch",
            *_DIALECT.findall(" ".join(directives))]


def run_torture(session: Session, count: int) -> None:
    """Runs `count` of the builds: each program, level and architecture."""
    def check(build: tuple[Path, Target, str]) -> Verdict:
        source, target, level = build
        program = _Program(source, target, (level, *_torture_flags(source)))
        ending = program.run(session.ours, 30)
        if isinstance(ending, Ending) and ending.status == 0:
            return PASSED
        if program.stock_output(session, 30) is None:
            return SKIPPED
        return program.failure(session, ending)

    folder = gcc_tests() / "gcc.c-torture/execute"
    builds = [(source, target, level)
              for source in sorted([*folder.glob("*.c"),
                                    *folder.glob("ieee/*.c")])
              for target in (SSE2, AARCH64) for level in _LEVELS]
    Random(session.seed).shuffle(builds)
    for verdict in session.map(check, builds[:count]):
        session.record(verdict)


def _csmith_source(seed: int) -> Path:
    csmith = find_program("csmith")
    source = cache_folder() / "csmith" / digest(identity(csmith)) / f"{seed}.c"
    if not source.exists():
        with replacing(source) as draft:
            # It leaves a file of its own in the working folder.
            draft.write_text(run([csmith, "--seed", str(seed)], draft.parent))
    return source


def run_csmith(session: Session, count: int) -> None:
    """Checks `count` programs, passing over those that run for long."""
    headers = debian_file("/usr/include/csmith", "libcsmith-dev")

    def check(number: int) -> Verdict:
        target = (AVX2, AARCH64, SSE2, AARCH64)[number % 4]
        flags = (_LEVELS[number // 4 % 2], f"-I{headers}")
        random = Random(f"{session.seed}/csmith/{number}")
        for _ in range(20):
            program = _Program(_csmith_source(random.getrandbits(31)), target,
                               flags)
            expected = program.stock_output(session, 1)
            if expected is None:
                continue
            ending = program.run(session.ours, 20)
            if isinstance(ending, Ending) and (ending.status,
                                               ending.output) == (0, expected):
                return PASSED
            return program.failure(session, ending)
        return failed(f"stock clang builds no csmith program for {target.name}")

    for verdict in session.map(check, range(count)):
        session.record(verdict)
