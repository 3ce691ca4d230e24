"""Times whole jobs of real libraries at plain -O2, and lists their hot functions."""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from math import inf
from pathlib import Path

from benchmarks import chart, report
from benchmarks.applications import Application
from benchmarks.compilers import OURS, Compiler, find_compiler
from benchmarks.library_jobs import (EMULATED, HELD_OUT, LIBRARIES, TIMED, job_of, table_with_means,
                                     with_means)
from benchmarks.parts import PartsParser
from harness.cache import cache_folder, write_text
from harness.objects import text_size
from harness.targets import AARCH64
from harness.tools import check_names, find_program, note, run

_FOLDER = cache_folder() / "libraries"
_STOCK = "clang-O2"
_PEERS = ("clang-O3", "gcc", "icx")
_LEAST_SHARE = 0.02


class _Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._compilers = [find_compiler(name, find_program(options.compiler), options.flags)
                           for name in (_STOCK, OURS, *options.peers)]

    def _build(self, application: Application, compiler: Compiler, emulated: bool) -> Path:
        note(f"Building {application.name} with {compiler.name}")
        flags = [*compiler.flags, *(AARCH64.flags if emulated else [])]
        program = _FOLDER / f"{application.name}-{compiler.name}{'-aarch64' * emulated}"
        _FOLDER.mkdir(parents=True, exist_ok=True)
        application.link(compiler.program,
                         application.compile(compiler.program, flags, self._options.jobs),
                         [*flags, *compiler.link_flags, *["-static"] * emulated], program)
        return program

    def _builds(self, emulated: bool = False,
                without: Container[str] = ()) -> list[tuple[Application, dict[str, Path]]]:
        """Builds all before anything is timed."""
        applications = [job_of(name, EMULATED if emulated else TIMED)
                        for name in self._options.programs if name not in without]
        return [(each, {compiler.name: self._build(each, compiler, emulated)
                        for compiler in self._compilers if not (emulated and compiler.only_for)})
                for each in applications]

    def speed(self) -> Iterator[str]:
        rows, peers = {}, self._options.peers
        for application, built in self._builds():
            # A peer's own mathematical library may round otherwise.
            written = {name: application.execute([program, *application.workload])[1]
                       for name, program in built.items()}
            seconds = application.best_seconds(
                {name: program for name, program in built.items()
                 if name not in peers or written[name] == written[_STOCK]}, self._options.rounds)
            rows[application.name] = [seconds[_STOCK] / seconds[OURS],
                                      text_size(built[OURS]) / text_size(built[_STOCK]),
                                      *(seconds[_STOCK] / seconds.get(peer, inf) for peer in peers)]
        yield table_with_means(["Our speed", "Our code size", *peers], rows)
        if self._options.chart:
            write_text(self._options.chart, chart.of_speeds(
                {name: (ours, max(others, default=0))
                 for name, (ours, _, *others) in with_means(rows).items()}, peers))

    def instructions(self) -> Iterator[str]:
        rows = {}
        for application, built in self._builds(emulated=True):
            counts = application.instructions(built)
            rows[application.name] = [counts[_STOCK] / counts[OURS]]
        yield table_with_means(["AArch64 instructions, stock's over ours"], rows)

    def functions(self) -> Iterator[str]:
        rows, others = [], [OURS, *self._options.peers]
        for (application, built), (shorter, emulated) in zip(self._builds(False, HELD_OUT),
                                                             self._builds(True, HELD_OUT)):
            samples = {name: _samples(application, program) for name, program in built.items()}
            counts = {name: _by_function(each.items())
                      for name, each in shorter.instructions_by_symbol(emulated).items()}
            ours = samples[OURS]
            refusals = self._refusals(application)
            rows += [[application.name, f"`{function[:60]}`", f"{count / ours.total():.0%}",
                      *(_gain(samples, name, function) for name in others),
                      _gain(counts, OURS, function),
                      " ".join(sorted(refusals.get(function, [])))]
                     for function, count in ours.most_common()
                     if count >= _LEAST_SHARE * ours.total()]
        yield report.table(["Library", "Function", "Share of our time", "Our speed", *others[1:],
                            "AArch64 instructions, stock's over ours", "Refusals"], rows)

    def _refusals(self, application: Application) -> dict[str, set[str]]:
        ours = self._compilers[1]
        found: dict[str, set[str]] = {}
        for source in application.sources:
            record = run([ours.program, *ours.flags, *source.flags, "-DNDEBUG", "-w", "-c",
                          source.path, "-o", "/dev/null", "-foptimization-record-file=-",
                          "-foptimization-record-passes=bisheng-(loop|early|outer|sums|rare)"])
            for reason, function in re.findall(
                    r"--- !Missed\n.*?^Name: +(\w+).*?^Function: +(\S+)", record, re.S | re.M):
                found.setdefault(_source_name(function), set()).add(reason)
        return found


def _source_name(symbol: str) -> str:
    """Leaves out the suffix of a function's version or part."""
    return symbol.split(".")[0]


def _by_function(by_symbol: Iterable[tuple[str, int]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for symbol, count in by_symbol:
        counts[_source_name(symbol)] += count
    return counts


def _gain(costs: dict[str, Counter[str]], build: str, function: str) -> str:
    """Is empty where one of the builds has inlined the function."""
    before, after = costs[_STOCK][function], costs[build][function]
    return f"{before / after:.2f}" if before and after else ""


def _samples(application: Application, program: Path) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "perf.data")
        application.execute(["perf", "record", "-q", "-e", "cpu-clock:u", "-c", "100000",
                             "-o", data, program, *application.workload])
        listed = run(["perf", "report", "-i", data, "--stdio", "--no-demangle",
                      "-F", "sample,symbol"])
    return _by_function((symbol, int(count))
                        for count, symbol in re.findall(r"(\d+) +\[\.\] (\S+)", listed))


def main() -> int:
    parser = PartsParser("libraries", __doc__, ["speed", "instructions", "functions"], "program",
                         LIBRARIES, 7)
    parser.add_argument("--peers", type=lambda text: text.split(","), default=[], metavar="A,B",
                        help=f"also time any of {', '.join(_PEERS)}")
    parser.add_argument("--chart", type=Path, metavar="PATH", help="draw the speeds, as SVG")
    options = parser.checked_options()
    check_names("peer", options.peers, _PEERS)
    for part in options.parts:
        for text in getattr(_Bench(options), part)():
            print(text, end="\n\n", flush=True)
    return 0
