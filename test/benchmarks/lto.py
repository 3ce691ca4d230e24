"""Compares our LTO with stock Clang's and GCC's."""

import argparse
import json
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean

from benchmarks import handlers, report
from benchmarks.applications import APPLICATIONS, HELD_OUT, TUNED_ON, Application
from benchmarks.compilers import OURS, Compiler, find_compiler
from benchmarks.measure import Selection, measure
from benchmarks.parts import PartsParser
from benchmarks.runs import under_qemu
from benchmarks.suites import HERE, Suite, kernel_module
from harness.cache import cache_folder, digest, stored_text, write_text
from harness.objects import Source, text_size
from harness.targets import AARCH64
from harness.tools import Cost, find_program, identity, note, run

_INDIRECT = Suite(
    "prefetch", lambda: [kernel_module("prefetch", [Source(HERE / "kernels/Indirect.cpp")])],
    baseline="clang-lto", trip_counts=(17, 1000, 16_000, 500_000, 20_000_000))
_GROUPS = {"Tuned on": TUNED_ON, "Held out": HELD_OUT, "All": APPLICATIONS}
_FOLDER = cache_folder() / "lto"


@dataclass(frozen=True)
class _Build:
    program: Path
    link: Cost


def _with_flags(compiler: Compiler, name: str, *flags: str) -> Compiler:
    linking = [each for each in compiler.link_flags if each.startswith(("-fuse-ld", "-Wl,-rpath"))]
    return replace(compiler, name=name, flags=(*compiler.flags, *flags),
                   link_flags=(*linking, *compiler.flags, *flags, "-ffp-contract=off"))


def _build(application: Application, compiler: Compiler, jobs: int) -> _Build:
    """A build is kept until its compiler changes."""
    program = _FOLDER / application.name / digest(compiler.program, compiler.flags)
    record = program.with_suffix(".json")
    made = json.loads(record.read_text()) if record.exists() else [None]
    if made[0] != identity(compiler.program):
        note(f"Building {application.name} with {compiler.name}")
        program.parent.mkdir(parents=True, exist_ok=True)
        objects = application.compile(compiler.program, compiler.flags, jobs)
        made = [identity(compiler.program),
                *application.link(compiler.program, objects, compiler.link_flags, program)]
        write_text(record, json.dumps(made))
    return _Build(program, Cost(*made[1:]))


def _profile(application: Application, stock: Compiler, jobs: int) -> str:
    """Returns the option that uses a profile of the training run. Both compilers take it."""
    merged = _FOLDER / application.name / "training.profdata"
    if not merged.exists():
        counting = _build(application, _with_flags(stock, "counters", "-fprofile-generate"), jobs)
        with tempfile.TemporaryDirectory() as raw:
            application.execute(["env", f"LLVM_PROFILE_FILE={raw}/raw", counting.program,
                                 *application.training])
            run(["llvm-profdata-22", "merge", "-o", merged, raw])
    return f"-fprofile-use={merged}"


class _Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._ours, self._stock = (self._find(name) for name in (OURS, "clang-O2"))

    def _find(self, name: str) -> Compiler:
        return find_compiler(name, find_program(self._options.compiler), self._options.flags)

    def _compare(self, title: str,
                 compilers_for: Callable[[Application], list[Compiler]]) -> Iterator[str]:
        """Each figure is a multiple of the first compiler's."""
        tables: dict[str, dict[str, list[float]]] = {}
        for name in self._options.programs:
            application = APPLICATIONS[name]()
            builds = {each.name: _build(application, each, self._options.jobs)
                      for each in compilers_for(application)}
            seconds = application.best_seconds({key: each.program for key, each in builds.items()},
                                               self._options.rounds)
            figures: dict[str, Sequence[float]] = {
                "speed": [1 / each for each in seconds.values()],
                "code size": [text_size(each.program) for each in builds.values()],
                "link time": [each.link.seconds for each in builds.values()],
                "link memory": [each.link.peak_kilobytes for each in builds.values()]}
            for metric, values in figures.items():
                tables.setdefault(metric, {})[name] = [each / values[0] for each in values[1:]]
        baseline, *others = builds
        for metric, rows in tables.items():
            for label, group in _GROUPS.items():
                if members := [rows[name] for name in group if name in rows]:
                    rows[label] = list(map(geometric_mean, zip(*members)))
            yield f"### {title}: {metric}, as a multiple of {baseline}'s"
            yield report.table(["Program", *others], ([name, *(f"{each:.3f}" for each in row)]
                                                      for name, row in rows.items()))

    def programs(self) -> Iterator[str]:
        gcc = replace(self._find("gcc"), flags=("-O2",))
        return self._compare("LTO", lambda _: [
            _with_flags(self._stock, "clang-lto", "-flto"),
            _with_flags(self._stock, "clang-thin", "-flto=thin"),
            _with_flags(gcc, "gcc-lto", "-flto"),
            _with_flags(self._ours, "ours-lto", "-flto"),
            _with_flags(self._ours, "ours-thin", "-flto=thin")])

    def pgo(self) -> Iterator[str]:
        return self._compare("LTO with a profile", lambda application: [
            _with_flags(each, name, "-flto", _profile(application, self._stock, self._options.jobs))
            for each, name in ((self._stock, "clang-pgo"), (self._ours, "ours-pgo"))])

    def prefetch(self) -> Iterator[str]:
        compilers = [_with_flags(self._stock, "clang-lto", "-flto", "-march=x86-64-v3"),
                     _with_flags(self._ours, OURS, "-flto", "-march=x86-64-v3")]
        selection = Selection(["time"], ["*"], ["typical", "short-search"], [], self._options.jobs)
        return report.paragraphs(_INDIRECT, measure(_INDIRECT, compilers, selection), True)

    def _simulate(self, application: Application, flags: Sequence[str], switch: str) -> list[str]:
        """Returns the instructions and cycles with a transformation, over those without."""
        clang, flags = self._ours.program, [*self._ours.flags, *flags]
        objects = application.compile(clang, flags, self._options.jobs)
        simulator = [*under_qemu(AARCH64.emulator, "SimulateFetch.cpp"), "-d", "plugin"]
        counts = []
        with tempfile.TemporaryDirectory() as folder:
            program, log = Path(folder, "program"), Path(folder, "log")
            for choice in (f"-fbisheng-{switch}", f"-fno-bisheng-{switch}"):
                application.link(clang, objects, [*flags, choice], program)
                application.execute([*simulator, "-D", log, program, *application.workload])
                counts.append(list(map(int, re.findall(r"\d+", log.read_text()))))
        return [application.name, *(f"{on / off:.4f}" for on, off in zip(*counts))]

    def plt(self) -> Iterator[str]:
        flags = [*AARCH64.flags, "-flto", "-Qunused-arguments", "-Wl,-z,now"]
        loop = Application("a loop of library calls", (Source(HERE / "programs/LibraryCalls.cpp"),),
                           [], [])
        yield "### PLT inlining on AArch64, as a multiple of the same build without it"
        yield report.table(["Program", "Instructions", "Simulated cycles"], (
            self._simulate(each, flags, "plt-inlining")
            for each in [loop, *(APPLICATIONS[name]() for name in self._options.programs)]))

    def code(self) -> Iterator[str]:
        source = Source(stored_text("handlers.c", handlers.program(600)))
        loop = Application("handlers", (source,), [], [])
        flags = [*AARCH64.flags, "-flto", "-fprefetch-code"]
        yield "### Code prefetch on AArch64, as a multiple of the same build without it"
        yield report.table(["Program", "Instructions", "Simulated cycles"], (
            self._simulate(each, [*flags, _profile(each, self._stock, self._options.jobs)],
                           "code-prefetch")
            for each in [loop, *(APPLICATIONS[name]() for name in self._options.programs)]))


_PARTS = {"programs": _Bench.programs, "pgo": _Bench.pgo, "prefetch": _Bench.prefetch,
          "plt": _Bench.plt, "code": _Bench.code}


def main() -> int:
    options = PartsParser("lto", __doc__, _PARTS, "program", APPLICATIONS, 15).checked_options()
    bench = _Bench(options)
    for part in options.parts:
        for text in _PARTS[part](bench):
            print(text, end="\n\n", flush=True)
    return 0
