"""Prints a suite's measurements as Markdown."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import geometric_mean

from benchmarks.compilers import OURS
from benchmarks.measure import Measurements
from benchmarks.runs import Result
from benchmarks.suites import Suite

_TITLES = {
    "time": "speed on x86-64, as a multiple of {}'s",
    "time-plain": "speed on x86-64 with no -march, as a multiple of {}'s",
    "time-avx512": "speed with AVX-512, as a multiple of {}'s",
    "instructions": "{}'s executed AArch64 instructions, over each compiler's",
    "ohos-instructions": "{}'s executed instructions for aarch64-linux-ohos, "
                         "over each compiler's",
    "newest-instructions": "{}'s executed instructions on an AArch64 core with dotprod, i8mm "
                           "and SVE, over each compiler's",
    "armv7-instructions": "{}'s executed Armv7 instructions, over each compiler's",
    "size": "code size on x86-64, as a multiple of {}'s",
    "compile-time": "compile time, as a multiple of {}'s",
}
_UNITS = {"size": "bytes", "compile-time": "s"}
# A suite with no more functions than this has them listed in the summary.
_FEW_FUNCTIONS = 20


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * widths[0],
                     *("-" * (width - 1) + ":" for width in widths[1:])])
    return "\n".join(
        "| " + " | ".join([line[0].ljust(widths[0]),
                           *map(str.rjust, line[1:], widths[1:])]) + " |"
        for line in lines)


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


class _CaseReport:
    """The tables for one metric that is measured case by case."""

    def __init__(self, suite: Suite, metric: str, results: list[Result],
                 compilers: list[str]) -> None:
        self._suite = suite
        self._metric = metric
        self._unit = "ns" if metric.startswith("time") else "instructions"
        self._results = results
        self._compilers = [name for name in compilers[1:]
                           if any(name in each.costs for each in results)]
        self._trip_counts = sorted({each.case.trip_count for each in results})
        # The trip counts that each column takes in.
        self._columns = {f"{count:,}": [count] for count in self._trip_counts}
        self._columns["All"] = self._trip_counts
        if suite.headline_from:
            self._columns[f"From {suite.headline_from}"] = [
                count for count in self._trip_counts
                if count >= suite.headline_from]

    def _mean(self, results: Iterable[Result], compiler: str) -> str:
        """Leaves out the cases that the compiler got wrong."""
        gains = [min(each.costs[self._suite.baseline] / each.costs[compiler],
                     self._suite.largest_gain)
                 for each in results if compiler not in each.faults]
        return f"{geometric_mean(gains):.2f}" if gains else "-"

    def _by_trip_count(self, results: list[Result], compiler: str) -> list[str]:
        return [self._mean((each for each in results
                            if each.case.trip_count in counts), compiler)
                for counts in self._columns.values()]

    def _kernel_tables(self, in_detail: bool) -> Iterator[str]:
        columns = list(self._columns)
        variants: dict[str, list[Result]] = {}
        kernels: dict[str, list[Result]] = {}
        for each in self._results:
            variants.setdefault(each.case.variant, []).append(each)
            kernels.setdefault(f"{each.case.function}, {each.case.variant}",
                               []).append(each)
        typical = variants.pop("typical", [])
        yield table([self._suite.trip_count_title, *columns], [
            *([name, *self._by_trip_count(typical, name)]
              for name in self._compilers),
            *([f"{OURS}, {variant}", *self._by_trip_count(results, OURS)]
              for variant, results in sorted(variants.items()))])
        if in_detail:
            yield table([f"Kernel, built by {OURS}", *columns],
                        ([label, *self._by_trip_count(results, OURS)]
                         for label, results in kernels.items()))

    def _function_table(self, in_detail: bool) -> str:
        baseline = self._suite.baseline
        is_listed = in_detail or len(self._results) <= _FEW_FUNCTIONS
        rows = [[each.case.function, _amount(each.costs[baseline]),
                 *(self._mean([each], name) for name in self._compilers)]
                for each in self._results if is_listed]
        rows.append([f"Geometric mean of {len(self._results)}", "",
                     *(self._mean(self._results, name)
                       for name in self._compilers)])
        return table(["", f"{baseline}, {self._unit}", *self._compilers], rows)

    def _worse_cases(self, is_worse: Callable[[float, float], bool],
                     claim: str, smallest: int = 0) -> Iterator[str]:
        baseline = self._suite.baseline
        pairs = [(each, each.costs[baseline], each.costs[OURS])
                 for each in self._results if OURS not in each.faults
                 and each.case.trip_count >= smallest]
        rows = [[str(each.case), _amount(stock), _amount(ours),
                 f"{stock / ours:.2f}"]
                for each, stock, ours in pairs if is_worse(ours, stock)]
        yield f"{len(rows)} of {len(pairs)} cases {claim}."
        if rows:
            yield table(["Slower case", f"{baseline}, {self._unit}",
                         f"{OURS}, {self._unit}", "Speed"], rows)

    def _slower_cases(self) -> Iterator[str]:
        suite = self._suite
        if self._unit == "ns":
            yield from self._worse_cases(
                suite.is_slower,
                f"take more than {suite.allowed_ratio:.2f} times "
                f"{suite.baseline}'s time plus "
                f"{suite.allowed_nanoseconds:g} ns")
        elif suite.headline_from:
            yield from self._worse_cases(
                operator.gt, f"from {suite.headline_from} up execute more "
                f"instructions than {suite.baseline}'s", suite.headline_from)

    def paragraphs(self, in_detail: bool) -> Iterator[str]:
        if self._suite.trip_counts:
            yield from self._kernel_tables(in_detail)
        else:
            yield self._function_table(in_detail)
        yield from self._slower_cases()
        faults = [f"- {name} {fault} in {each.case}, which its means leave out."
                  for each in self._results
                  for name, fault in each.faults.items()]
        if faults:
            yield "\n".join(faults)


def _module_table(metric: str, modules: dict[str, dict[str, float]],
                  compilers: list[str]) -> str:
    baseline, *others = [name for name in compilers
                         if all(name in each for each in modules.values())]
    return table(["", f"{baseline}, {_UNITS[metric]}", *others], (
        [module, _amount(costs[baseline]),
         *(f"{costs[name] / costs[baseline]:.2f}" for name in others)]
        for module, costs in modules.items()))


def _vectorized(loops: dict[str, list[str]], in_detail: bool) -> Iterator[str]:
    yield table(["", *loops], [["Loops vectorized", *(
        str(len(names)) for names in loops.values())]])
    missed = set().union(*loops.values()) - set(loops[OURS])
    if in_detail and missed:
        yield f"Vectorized only by peers: {', '.join(sorted(missed))}."


def paragraphs(suite: Suite, found: Measurements,
               in_detail: bool) -> Iterator[str]:
    def heading(metric: str) -> str:
        return f"### {suite.name}: {_TITLES[metric].format(suite.baseline)}"

    for metric, results in found.cases.items():
        if results:
            yield heading(metric)
            yield from _CaseReport(suite, metric, results,
                                   found.compilers).paragraphs(in_detail)
        if metric == "time" and found.vectorized:
            yield from _vectorized(found.vectorized, in_detail)
    for metric, modules in found.modules.items():
        yield heading(metric)
        yield _module_table(metric, modules, found.compilers)
