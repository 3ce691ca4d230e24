"""Checks whole programs: GCC's c-torture tests, and csmith's."""

import json
import re
import signal
import tempfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from random import Random

from differential.gcc_only import NEEDS
from differential.session import PASSED, Compiler, Ending, Session, Verdict, attempt, failed
from harness.cache import cache_folder, digest, replacing, write_text
from harness.packages import debian_file, gcc_tests
from harness.targets import AARCH64, AVX2, SSE2, Target
from harness.tools import HarnessError, find_program, identity, quote, run

_LEVELS = ("-O2", "-O3")
_COMPILE_SECONDS = 120
# The options in a c-torture test's directives that change its meaning.
_DIALECT = re.compile(r"-f(?:wrapv|no-strict-\w+|gnu89-inline|no-builtin[\w-]*|"
                      r"(?:un)?signed-char|no-common|instrument-functions)|-std=\w+")


@dataclass(frozen=True)
class Program:
    source: Path
    target: Target
    flags: tuple[str, ...]
    checks_itself: bool = False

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

    def unoptimized_output(self, session: Session) -> str | None:
        """Returns what stock clang's -O0 build prints, or None if it fails or takes a second."""
        plain = replace(self, flags=(*self.flags, "-O0"))
        record = cache_folder() / "stock-runs" / digest(
            identity(session.stock.program), asdict(plain), self.source.read_bytes())
        if not record.exists():
            ending = plain.run(session.stock, 1)
            # Other failures are not kept, as a missing package may be to blame.
            if isinstance(ending, str) or ending.status not in (
                    0, -signal.SIGXCPU):
                return None
            write_text(record,
                       json.dumps(None if ending.status else ending.output))
        output: str | None = json.loads(record.read_text())
        return output

    def check(self, session: Session) -> Verdict:
        """A c-torture program checks itself, and others have to print what they do at -O0."""
        ending = self.run(session.ours, 30)
        if isinstance(ending, Ending):
            if not ending.status and (self.checks_itself
                                      or ending.output == self.unoptimized_output(session)):
                return PASSED
            ending = (f"the program {ending.describe()}" if ending.status
                      else "the program's output differs from stock clang's at -O0")
        if self.checks_itself and self.source.stem in NEEDS:
            return Verdict("skip", f"{self.source.name} needs {NEEDS[self.source.stem]}")
        return failed(f"{self.source.name}: {ending}\n  "
                      + quote(self.command(session.ours)))


@cache
def torture_sources() -> list[Path]:
    folder = gcc_tests() / "gcc.c-torture/execute"
    return sorted([*folder.glob("*.c"), *folder.glob("ieee/*.c")])


def torture_program(source: Path, target: Target, flags: Iterable[str]) -> Program:
    directives = re.findall(r'dg-(?:additional-)?options (?:\{ )?"([^"]*)" *\}',
                            source.read_text(errors="replace"))
    # Many of the programs predate prototypes.
    return Program(source, target, (
        *flags, "-std=gnu17", "-Wno-error=implicit-function-declaration",
        "-Wno-error=implicit-int", "-Wno-error=int-conversion",
        "-Wno-error=incompatible-pointer-types", "-Wno-error=return-mismatch",
        "-Wno-error=parentheses",
        *_DIALECT.findall(" ".join(directives))), checks_itself=True)


def run_torture(session: Session, count: int) -> None:
    """Runs `count` of the builds: each program, level and architecture."""
    def check(build: tuple[Path, Target, str]) -> Verdict:
        source, target, level = build
        return torture_program(source, target, [level]).check(session)

    builds = [(source, target, level) for source in torture_sources()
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


def csmith_program(session: Session, random: Random, target: Target, level: str) -> Program:
    """Passes over those that run for long."""
    headers = debian_file("/usr/include/csmith", "libcsmith-dev")
    for _ in range(20):
        program = Program(_csmith_source(random.getrandbits(31)), target, (level, f"-I{headers}"))
        if program.unoptimized_output(session) is not None:
            return program
    raise HarnessError(f"stock clang builds no csmith program for {target.name}")


def run_csmith(session: Session, count: int) -> None:
    def check(number: int) -> Verdict:
        return csmith_program(session, Random(f"{session.seed}/csmith/{number}"),
                              (AVX2, AARCH64, SSE2, AARCH64)[number % 4],
                              _LEVELS[number // 4 % 2]).check(session)

    for verdict in session.map(check, range(count)):
        session.record(verdict)
