"""What the suites share: the options, running programs, and the tally."""

import copy
import math
import resource
import signal
import subprocess
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from harness.targets import Target
from harness.tools import STOCK_CLANG, Command, find_program

T = TypeVar("T")
R = TypeVar("R")

_VERIFY = "-bisheng-verify"


@dataclass(frozen=True)
class Ending:
    status: int
    output: str
    errors: str

    def describe(self) -> str:
        if self.status == -signal.SIGXCPU:
            return "ran out of time"
        if self.status < 0:
            return f"died of {signal.Signals(-self.status).name}"
        return f"exited with {self.status}"


def attempt(command: Command, seconds: int,
            folder: Path | None = None) -> Ending:
    """Runs a command that may fail.

    The limit is on processor time, so that a busy machine changes no result.
    """
    done = subprocess.run(
        ["prlimit", f"--cpu={seconds}:{seconds + 2}", *command], cwd=folder,
        stdin=subprocess.DEVNULL, capture_output=True, text=True,
        errors="replace")
    return Ending(done.returncode, done.stdout, done.stderr)


@dataclass(frozen=True)
class Compiler:
    program: Path
    flags: tuple[str, ...] = ()
    verifies: bool = False

    def command(self, target: Target, flags: Iterable[str], static: bool = True) -> list[str]:
        """Returns the start of a command that builds a program."""
        verify = ["-mllvm", _VERIFY, f"-Wl,-mllvm,{_VERIFY}"]
        return [str(self.program), *target.flags, *flags, "-ffp-contract=off",
                "-w", "-Qunused-arguments", *["-static"] * static, "-fuse-ld=lld",
                *self.flags, *(verify if self.verifies else [])]


def compiler_under_test(name: str | Path, flags: list[str]) -> Compiler:
    program = find_program(name)
    probe = attempt([program, "-mllvm", _VERIFY, "-fsyntax-only", "-xc", "-"],
                    60)
    if probe.status:
        print(f"{program} does not take -mllvm {_VERIFY}: IR is not verified")
    return Compiler(program, tuple(flags), verifies=probe.status == 0)


class Session:
    def __init__(self, ours: Compiler, seed: int, jobs: int,
                 failures: Path, seconds: float = math.inf) -> None:
        self.ours = ours
        self.stock = Compiler(find_program(STOCK_CLANG))
        self.seed = seed
        # Where the programs that fail are kept.
        self.failures = failures.absolute()
        self.passed = self.failed = self.skipped = 0
        # The loops changed, by transformation and architecture.
        self.reached: Counter[tuple[str, str]] = Counter()
        self._jobs = jobs
        self._deadline = time.monotonic() + seconds
        # Programs are expected to crash.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    @property
    def cases(self) -> int:
        return self.passed + self.failed + self.skipped

    def with_flags(self, flags: Iterable[str]) -> "Session":
        """Returns a copy, for a case that gives our compiler more options."""
        changed = copy.copy(self)
        changed.ours = replace(self.ours, flags=(*self.ours.flags, *flags))
        return changed

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yields the results in order. No item is taken after the deadline."""
        pool = ThreadPoolExecutor(self._jobs)
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                if time.monotonic() > self._deadline:
                    break
                pending.append(pool.submit(work, item))
                if len(pending) >= 4 * self._jobs:
                    yield pending.popleft().result()
            yield from (each.result() for each in pending)
        finally:
            pool.shutdown(cancel_futures=True)

    def record(self, verdict: "Verdict") -> None:
        self.passed += verdict.kind == "pass"
        self.failed += verdict.kind == "FAIL"
        self.skipped += verdict.kind == "skip"
        if verdict.message:
            print(f"{verdict.kind}: {verdict.message}", flush=True)


@dataclass(frozen=True)
class Verdict:
    kind: str
    message: str = ""


PASSED = Verdict("pass")
SKIPPED = Verdict("skip")


def failed(message: str) -> Verdict:
    return Verdict("FAIL", message)
