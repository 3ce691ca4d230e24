"""Builds the runner, gives it cases, and reads its answers."""

import signal
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.objects import Source, compile_source, link
from benchmarks.suites import HERE, Module
from harness.targets import Target
from harness.tools import STOCK_CLANG, HarnessError, find_program, run


@dataclass(frozen=True)
class Case:
    function: str
    variant: str
    # Zero where the function decides for itself.
    trip_count: int = 0

    def __str__(self) -> str:
        if not self.trip_count:
            return self.function
        return f"{self.function} ({self.variant}, {self.trip_count})"


@dataclass
class Result:
    case: Case
    # Nanoseconds or instructions for one call, by compiler.
    costs: dict[str, float] = field(default_factory=dict)
    # What went wrong, by compiler.
    faults: dict[str, str] = field(default_factory=dict)


def _build_with_stock(sources: list[Source], flags: list[str],
                      link_flags: list[str]) -> Path:
    stock = find_program(STOCK_CLANG)
    objects = [compile_source(stock, [*flags, "-O2"], source)
               for source in sources]
    return link(stock, objects, [*flags, "-fuse-ld=lld", *link_flags])


def under_qemu(emulator: Sequence[str], plugin_source: str) -> list[str]:
    """Returns the start of a command that runs a program with one of our plug-ins."""
    plugin = _build_with_stock([Source(HERE / "runner" / plugin_source)], [],
                               ["-shared", "-lstdc++"])
    return [str(find_program(emulator[0])), *emulator[1:],
            "-plugin", "file=" + str(plugin).replace(",", ",,")]


class Runner:
    """Times code on this machine, or counts its instructions under QEMU."""

    def __init__(self, module: Module, target: Target) -> None:
        program = _build_with_stock(
            [Source(HERE / "runner/Runner.cpp"), *module.runner_sources],
            list(target.flags), ["-rdynamic", "-lstdc++", "-lm"])
        self._counts = bool(target.emulator)
        self.command = [str(program)]
        if self._counts:
            self.command[:0] = under_qemu(target.emulator, "CountInstructions.cpp")

    def cases(self) -> list[Case]:
        """Lists each function's variants, at its largest trip count."""
        lines = run([*self.command, "list"]).splitlines()
        return [Case(function, variant, int(largest))
                for function, variant, largest in map(str.split, lines)]

    def measure(self, libraries: dict[str, list[Path]], cases: list[Case],
                milliseconds: float) -> list[Result]:
        """Measures each compiler's libraries; the first is the baseline."""
        results: list[Result] = []
        while len(results) < len(cases):
            results += self._until_crash(libraries, cases[len(results):],
                                         milliseconds)
        return results

    def _until_crash(self, libraries: dict[str, list[Path]], cases: list[Case],
                     milliseconds: float) -> Iterator[Result]:
        names = list(libraries)
        done = subprocess.run(
            [*self.command, "count" if self._counts else "time",
             str(len(libraries[names[0]])),
             *(path for paths in libraries.values() for path in paths)],
            input="".join(f"{case.function} {case.variant} {case.trip_count} "
                          f"{milliseconds}\n" for case in cases),
            capture_output=True, text=True)
        answers = done.stdout.split("done\n")
        for case, answer in zip(cases, answers[:-1]):
            yield _read_answer(case, answer, names)[0]
        if len(answers) > len(cases):
            return

        case = cases[len(answers) - 1]
        _, culprit = _read_answer(case, answers[-1], names)
        if done.returncode >= 0 or culprit in (None, names[0]):
            raise HarnessError(f"the runner ended with status "
                               f"{done.returncode} in {case}\n{done.stderr}")
        others = {name: libraries[name] for name in names if name != culprit}
        result = self.measure(others, [case], milliseconds)[0]
        result.faults[str(culprit)] = (
            f"died of {signal.Signals(-done.returncode).name}")
        yield result


def _read_answer(case: Case, answer: str,
                 names: list[str]) -> tuple[Result, str | None]:
    """Also returns the compiler whose code was running at the end, if known."""
    result = Result(case)
    running = None
    calls = 1
    counts: list[int] = []
    for word, *values in map(str.split, answer.splitlines()):
        if word == "calls":
            calls = int(values[0])
        elif word == "build":
            running, counts = names[int(values[0])], []
        elif word == "checked":
            running = None
        elif word == "nanoseconds":
            result.costs = dict(zip(names, map(float, values)))
        elif word == "differs" and running:
            result.faults[running] = "gave different output"
        elif word == "executed" and running:
            counts.append(int(values[0]))
            if len(counts) == 4:
                # The empty function's own return is not the runner's cost.
                _, empty, _, real = counts
                result.costs[running] = (real - empty) / calls + 1
    return result, running
