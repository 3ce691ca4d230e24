"""Checks loops and nests from our own generator, a batch to a file."""

import re
import shutil
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from differential.generator.model import Loop
from differential.generator.source import tested_file, traced_file
from differential.session import (PASSED, SKIPPED, Ending, Session, Verdict,
                                  attempt, failed)
from harness.objects import Source, compile_source
from harness.targets import AARCH64, ARM32, AVX2, I686, OLDEST_X86_64, SSE2, Target
from harness.tools import ROOT, quote, run

CHECKER = Path(__file__).resolve().parent / "checker"
TRANSFORMATIONS = ROOT / "bisheng-passes/Support/Transformations.def"
BATCH_SIZE = 50

_TARGETS = (AVX2, AARCH64, SSE2, AARCH64, SSE2, ARM32, AARCH64, AVX2, I686, AARCH64, SSE2, ARM32,
            AVX2)
_MUST_BE_REACHED_ON = (AVX2.architecture, AARCH64.architecture)
_SCALAR_TRANSFORMATIONS = ["branchless", "char-class", "state-threading", "common-step",
                           "remainder", "scalar-pairs"]
_IGNORE_COSTS = ["-mllvm", "-bisheng-ignore-costs",
                 "-Wl,-mllvm,-bisheng-ignore-costs"]
_LEVEL = re.compile(r"made a version of the \w+ for (\w+)")
_BRACKET = re.compile(r"[()]")
_REMARK = re.compile(r"^loops\.c:(\d+):\d+: remark: .*\[-Rpass=bisheng-(.+)\]$",
                     re.MULTILINE)


@dataclass(frozen=True)
class Configuration:
    target: Target
    # Options that change the meaning of C, which the traced copy needs too.
    dialect: tuple[str, ...]
    optimization: tuple[str, ...]
    # Reaches the plans and trip counts that the cost model would turn down.
    ignores_costs: bool

    def __str__(self) -> str:
        return " ".join([self.target.name, *self.optimization, *self.dialect,
                         *["ignoring costs"] * self.ignores_costs])

    def traced_flags(self) -> list[str]:
        checks = ("shift,integer-divide-by-zero,float-cast-overflow,"
                  "pointer-overflow,array-bounds,vla-bound")
        if "-fwrapv" not in self.dialect:
            checks += ",signed-integer-overflow"
        return ["-O0", *self.dialect, f"-fsanitize={checks}",
                "-fsanitize-trap=all"]


def draw_configuration(random: Random, target: Target, ignores_costs: bool) -> Configuration:
    def some(chances: dict[str, float]) -> list[str]:
        return [flag for flag in chances if random.random() < chances[flag]]

    lto = some({random.choice(["-flto", "-flto=thin"]): 0.14})
    dialect = some({"-fwrapv": 0.2, "-fno-strict-aliasing": 0.2})
    optimization = (random.choice(["-O2", "-O2", "-O3"]), *lto, *some({"-g": 0.1}))
    dialect += some({"-fno-math-errno": 0.3})
    optimization += tuple(some({"-fbisheng-value-guards": 0.2, "-fno-bisheng-dispatch": 0.15}))
    return Configuration(target, tuple(dialect), optimization, ignores_costs)


def _mark_updates(traced: str) -> str:
    """Only the target of = is written without being read, and so may change its type."""
    def mark(store: re.Match[str]) -> str:
        depth = 0
        for bracket in _BRACKET.finditer(traced, store.end()):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                break
        return "STORE" if traced.startswith(" = ", bracket.end()) else "UPDATE"

    return re.sub(r"\bSTORE(?=\()", mark, traced)


@dataclass
class _Findings:
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    # Pairs of a transformation and a loop that it changed.
    reached: set[tuple[str, int]] = field(default_factory=set)


class Batch:
    def __init__(self, session: Session, configuration: Configuration) -> None:
        self._session = session
        self._configuration = configuration

    def _commands(self, checker: list[str]) -> tuple[list[str], list[str]]:
        """Returns how to build the traced copy and the program."""
        chosen, compiler = self._configuration, self._session.ours
        forced = chosen.ignores_costs and compiler.verifies
        return (
            [*self._session.stock.command(chosen.target, chosen.traced_flags()),
             "-c", "traced.c"],
            [*compiler.command(chosen.target,
                               [*chosen.optimization, *chosen.dialect]),
             *(_IGNORE_COSTS if forced else []),
             "-Rpass=bisheng", "-fno-caret-diagnostics", "loops.c", "traced.o",
             *checker, "-lm", "-o", "check"])

    def _runs(self, levels: Container[str]) -> list[list[str]]:
        """Returns the commands that between them run the baseline and the levels' versions."""
        target = self._configuration.target
        others = [emulator for level, emulator in target.other_processors if level in levels]
        return [[*emulator, "./check"] for emulator in (target.emulator, *others)]

    def _write(self, loops: list[Loop], folder: Path) -> list[int]:
        text, starts = tested_file(loops)
        (folder / "loops.c").write_text(text)
        (folder / "traced.c").write_text(_mark_updates(traced_file(
            loops, "-fno-strict-aliasing" not in self._configuration.dialect)))
        shutil.copy(CHECKER / "Loop.h", folder)
        return starts

    def _check(self, loops: list[Loop]) -> _Findings:
        checker = [
            str(compile_source(self._session.stock.program,
                               [*self._configuration.target.flags, "-O2"],
                               Source(path)).path)
            for path in sorted(CHECKER.glob("*.c"))]
        trace, build = self._commands(checker)
        found = _Findings()
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            starts = self._write(loops, folder)
            run(trace, folder)
            built = attempt(build, 10 + len(loops) // 2, folder)
            ran = built
            for check in self._runs(_LEVEL.findall(built.errors)):
                if not ran.status and " failed " not in ran.output:
                    ran = _without_false_faults(check, attempt(check, 600, folder))

        for line, transformation in _REMARK.findall(built.errors):
            loop = loops[bisect_right(starts, int(line)) - 1]
            found.reached.add((transformation, loop.number))
        # The last line for a loop counts, as the checker may take back a failure.
        for number, word, rest in re.findall(r"^(\d+) (passed|failed) (.*)",
                                             ran.output, re.MULTILINE):
            found.verdicts[int(number)] = (
                failed(rest) if word == "failed"
                else SKIPPED if rest.startswith("0 ") else PASSED)
        if len(found.verdicts) == len(loops):
            return found
        if len(loops) == 1:
            culprit = "the compiler" if built.status else "the program"
            errors = _REMARK.sub("", ran.errors).strip()[:1500]
            return _Findings({loops[0].number: failed(
                f"{culprit} {ran.describe()}\n{errors}")})
        first, second = (self._check(half) for half in (
            loops[:len(loops) // 2], loops[len(loops) // 2:]))
        return _Findings(first.verdicts | second.verdicts,
                         first.reached | second.reached)

    def _leave_reproducer(self, loop: Loop) -> Path:
        folder = (self._session.failures
                  / f"{loop.noun}-{self._session.seed}-{loop.number}")
        shutil.copytree(CHECKER, folder, dirs_exist_ok=True)
        self._write([loop], folder)
        sources = sorted(CHECKER.glob("*.c"))
        trace, build = self._commands([f"{path.stem}.o" for path in sources])
        checker = [*self._session.stock.command(self._configuration.target, []),
                   "-c", *(path.name for path in sources)]
        target = self._configuration.target
        checks = map(quote, self._runs(dict(target.other_processors)))
        script = folder / "run.sh"
        script.write_text(
            "#!/bin/sh -e\n# Checks loops.c. Arguments go to the compiler.\n"
            f'cd "$(dirname "$0")"\n{quote(checker)}\n{quote(trace)}\n'
            f'{quote(build)} "$@"\n' + "\n".join([*checks, ""]))
        script.chmod(0o755)
        return script

    def run(self, loops: list[Loop]) -> _Findings:
        found = self._check(loops)
        for loop in loops:
            verdict = found.verdicts[loop.number]
            if verdict.kind != "FAIL":
                continue
            changes = sorted(name for name, number in found.reached
                             if number == loop.number)
            found.verdicts[loop.number] = failed(
                f"{loop.noun} {loop.number} ({self._configuration}; changed by "
                f"{', '.join(changes) or 'no pass that reported'}): "
                f"{verdict.message}\n  {self._leave_reproducer(loop)}")
        return found


def _without_false_faults(check: list[str], ran: Ending) -> Ending:
    """The same code has run on this processor too, where each such fault counts."""
    if check[:-1] != list(OLDEST_X86_64):
        return ran
    return replace(ran, output=re.sub(r"failed .*: a fault at byte", "passed ", ran.output))


def coverage_verdicts(reached: Counter[tuple[str, str]],
                      definitions: str) -> list[Verdict]:
    """Fails for each transformation that an architecture's loops never met."""
    names = re.findall(r'^BISHENG_TRANSFORMATION\(\s*\w+,\s*"([^"]+)"',
                       definitions, re.MULTILINE) + _SCALAR_TRANSFORMATIONS
    return [failed(f"no random loop reached {name} on {architecture}")
            for name in names for architecture in _MUST_BE_REACHED_ON
            if not reached[name, architecture]]


def run_suite(generate: Callable[[int, int], Loop], session: Session,
              count: int) -> None:
    def run_batch(first: int) -> tuple[Target, _Findings]:
        batch = first // BATCH_SIZE
        configuration = draw_configuration(Random(f"{session.seed}/batch/{batch}"),
                                           _TARGETS[batch % len(_TARGETS)], batch % 2 == 1)
        loops = [generate(session.seed, number)
                 for number in range(first, min(first + BATCH_SIZE, count))]
        return configuration.target, Batch(session, configuration).run(loops)

    reached = session.reached
    for target, found in session.map(run_batch, range(0, count, BATCH_SIZE)):
        for verdict in found.verdicts.values():
            session.record(verdict)
        reached.update((name, target.architecture) for name, _ in found.reached)
    for name in sorted({name for name, _ in reached}):
        print(f"  {name} changed " + ", ".join(
            f"{reached[name, each]} loops on {each}"
            for each in (*_MUST_BE_REACHED_ON, I686.architecture, ARM32.architecture)))
