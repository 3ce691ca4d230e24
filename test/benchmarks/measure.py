"""Takes the chosen measurements of one suite."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from benchmarks.compilers import (HOST, HOST_AVX512, HOST_PLAIN, LINUX_AARCH64, LINUX_ARMV7,
                                  LINUX_NEWEST_AARCH64, OHOS_AARCH64, OURS, Compiler, Platform)
from harness.objects import Object, Source, code_size, compile_source, link
from benchmarks.runs import Case, Result, Runner
from benchmarks.suites import Module, Suite
from benchmarks.vectorized import vectorized_functions
from harness.cache import stored_text
from harness.tools import STOCK_CLANG, HarnessError, find_program, note

CASE_METRICS = {"time": HOST, "time-plain": HOST_PLAIN, "time-avx512": HOST_AVX512,
                "instructions": LINUX_AARCH64, "ohos-instructions": OHOS_AARCH64,
                "newest-instructions": LINUX_NEWEST_AARCH64, "armv7-instructions": LINUX_ARMV7}
_OBJECT_METRICS: dict[str, Callable[[list[Object]], float]] = {
    "size": code_size,
    "compile-time": lambda objects: sum(each.compile_seconds for each in objects),
}
METRICS = (*CASE_METRICS, *_OBJECT_METRICS)

_COMMON_FLAGS = ("-ffp-contract=off", "-fno-semantic-interposition")
# Functions are aligned to 16 bytes, so these are all their places in a line of
# the instruction cache.
_PLACEMENTS = (0, 16, 32, 48)
# A case that looks slower is timed again, for this many times as long.
_RETRIES = (3, 6)


@dataclass(frozen=True)
class Selection:
    metrics: list[str]
    patterns: list[str]
    variants: list[str]
    # Empty for each suite's own.
    trip_counts: list[int]
    jobs: int


@dataclass
class Measurements:
    """A suite's results. The first compiler is the baseline."""

    compilers: list[str]
    # By metric.
    cases: dict[str, list[Result]] = field(default_factory=dict)
    # By metric, module and compiler.
    modules: dict[str, dict[str, dict[str, float]]] = field(
        default_factory=dict)
    # By compiler.
    vectorized: dict[str, list[str]] = field(default_factory=dict)


class ModuleBench:
    def __init__(self, suite: Suite, module: Module, compilers: list[Compiler],
                 selection: Selection) -> None:
        self._suite = suite
        self._module = module
        self._compilers = compilers
        self._selection = selection

    def compile(self, platform: Platform,
                afresh: bool = False) -> dict[Compiler, list[Object]]:
        def compile_all(compiler: Compiler) -> list[Object]:
            flags = [*compiler.accepted(platform.compile_flags),
                     *compiler.flags, *_COMMON_FLAGS]
            is_compared = compiler.name in (OURS, self._suite.baseline)
            return [compile_source(compiler.program, flags, source,
                                   afresh and is_compared)
                    for source in self._module.sources]

        able = [each for each in self._compilers
                if each.only_for in ("", platform.name)]
        with ThreadPoolExecutor(self._selection.jobs) as pool:
            return dict(zip(able, pool.map(compile_all, able)))

    def libraries(self, platform: Platform) -> dict[str, list[Path]]:
        flags = platform.target.flags
        paddings = [
            compile_source(find_program(STOCK_CLANG), flags, Source(stored_text(
                "padding.s", '.section .note.GNU-stack,"",%progbits\n'
                f".text\n.balign 64\n.skip {64 + offset}\n")))
            for offset in (_PLACEMENTS if platform.is_timed else (0,))]
        return {
            compiler.name: [
                link(compiler.program, [padding, *objects],
                     [*compiler.accepted(flags), "-shared", "-Wl,-Bsymbolic",
                      *compiler.link_flags, "-lm"])
                for padding in paddings]
            for compiler, objects in self.compile(platform).items()}

    @cached_property
    def _functions(self) -> list[Case]:
        return [case for case in Runner(self._module, HOST.target).cases()
                if case.variant in self._selection.variants
                and case.variant in self._suite.variants
                and any(fnmatchcase(case.function, pattern)
                        for pattern in self._selection.patterns)]

    def is_chosen(self) -> bool:
        return bool(self._functions)

    def _cases(self, platform: Platform) -> list[Case]:
        suite, cases = self._suite, self._functions
        if not suite.trip_counts:
            return [replace(case, trip_count=0) for case in cases]
        return [replace(case, trip_count=count) for case in cases
                for count in self._selection.trip_counts or suite.trip_counts
                if count <= case.trip_count
                if count <= suite.longest_distinct
                or (platform.is_timed and case.variant != "short-search")]

    def run(self, platform: Platform) -> list[Result]:
        cases = self._cases(platform)
        if not cases:
            return []
        runner = Runner(self._module, platform.target)
        libraries = self.libraries(platform)
        results = runner.measure(libraries, cases, self._suite.milliseconds)
        if platform.is_timed:
            for factor in _RETRIES:
                self._retime_slower(runner, libraries, results, factor)
        return results

    def _retime_slower(self, runner: Runner, libraries: dict[str, list[Path]],
                       results: list[Result], factor: int) -> None:
        suite = self._suite
        slower = [each for each in results if OURS in each.costs and
                  suite.is_slower(each.costs[OURS], each.costs[suite.baseline])]
        again = runner.measure(libraries, [each.case for each in slower],
                               suite.milliseconds * factor)
        for first, second in zip(slower, again):
            first.faults |= second.faults
            for name in first.costs.keys() & second.costs.keys():
                first.costs[name] = min(first.costs[name], second.costs[name])


def _applies(metric: str, suite: Suite) -> bool:
    if metric == "time-avx512":
        return suite.with_avx512 and "avx512vl" in Path("/proc/cpuinfo").read_text().split()
    # Debian's packages of the others are not installed for 32-bit Arm.
    return metric != "armv7-instructions" or bool(suite.trip_counts)


def measure(suite: Suite, compilers: list[Compiler],
            selection: Selection) -> Measurements:
    found = Measurements([each.name for each in compilers])
    for module in suite.modules():
        bench = ModuleBench(suite, module, compilers, selection)
        metrics = [each for each in selection.metrics if _applies(each, suite)]
        # Compile time comes first, as the other metrics can use its objects.
        for metric in sorted(metrics if bench.is_chosen() else [],
                             key=lambda name: name != "compile-time"):
            note(f"Measuring {module.name}: {metric}")
            if metric in CASE_METRICS:
                found.cases.setdefault(metric, []).extend(
                    bench.run(CASE_METRICS[metric]))
                continue
            built = bench.compile(HOST, afresh=metric == "compile-time")
            found.modules.setdefault(metric, {})[module.name] = {
                compiler.name: _OBJECT_METRICS[metric](objects)
                for compiler, objects in built.items()}
        if suite.counts_vectorized and found.cases.get("time"):
            names = [each.case.function for each in found.cases["time"]]
            found.vectorized = {
                compiler: vectorized_functions(paths[0], names)
                for compiler, paths in bench.libraries(HOST).items()}
    return found


def check_not_empty(found: list[Measurements]) -> None:
    if not any(suite.modules or any(suite.cases.values()) for suite in found):
        raise HarnessError("no case matches the chosen kernels, variants and "
                           "sizes")
