"""The `ipo` suite: what -ipo gains on memory-bound programs, and does to real ones."""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import geometric_mean

from benchmarks.applications import APPLICATIONS, Application
from benchmarks.compilers import HOST, Compiler
from benchmarks.measure import Selection
from benchmarks.report import table
from benchmarks.suites import HERE
from harness.objects import Source
from harness.tools import note

NAME = "ipo"
_LARGEST = "objdump"
_PARTS = ("-ipo", "-ipo2", "-ipo-separate")
_CHANGED = re.compile(r"^  (?:split|reordered) ('.*?' \(.*?\)) of ", re.MULTILINE)
_KEPT = re.compile(r"^  ('.*' \(.*?\)) keeps its layout: (.*?)(?: [(\[].*)?$", re.MULTILINE)


def memory_bound_programs() -> list[Application]:
    return [Application(folder.name, tuple(map(Source, sorted(folder.glob("*.c*")))), [], [],
                        ("-lstdc++",))
            for folder in sorted((HERE / "memory_bound").iterdir())]


def build(application: Application, compiler: Compiler, mode: str, folder: Path, jobs: int,
          *linking: str) -> Path:
    flags = [*HOST.compile_flags, *compiler.flags, mode]
    output = folder / f"{application.name}-{compiler.name}{mode}"
    application.link(compiler.program, application.compile(compiler.program, flags, jobs),
                     [*flags, "-fuse-ld=lld", *linking], output)
    return output


def outcomes(report: str) -> Counter[str]:
    """Counts each structure once: as changed, or under the first reason given."""
    found = dict(reversed(_KEPT.findall(report)))
    return Counter((found | dict.fromkeys(_CHANGED.findall(report), "changed")).values())


def _memory_bound(programs: list[Application], stock: Compiler, ours: Compiler, folder: Path,
                  jobs: int) -> Iterator[str]:
    rows, gains = [], []
    for program in programs:
        note(f"Measuring {program.name}")
        base, plain, whole = program.best_seconds({
            f"{each.name} {mode}": build(program, each, mode, folder, jobs)
            for each, mode in ((stock, "-flto"), (ours, "-flto"), (ours, "-ipo"))}, 3).values()
        gains.append((base / plain, base / whole))
        rows.append([program.name, f"{base:.2f}", *(f"{gain:.1f}" for gain in gains[-1])])
    rows.append(["Geometric mean", "", *(f"{geometric_mean(each):.1f}" for each in zip(*gains))])
    yield f"### {NAME}: speed of memory-bound programs, as a multiple of stock -flto's"
    yield table(["", "stock -flto, s", "ours -flto", "ours -ipo"], rows)


def _real(programs: list[Application], ours: Compiler, folder: Path, jobs: int) -> Iterator[str]:
    rows = []
    reasons: Counter[str] = Counter()
    for program in programs:
        note(f"Measuring {program.name}")
        report = folder / "report"
        plain, whole = program.best_seconds({
            "-flto": build(program, ours, "-flto", folder, jobs),
            "-ipo": build(program, ours, "-ipo", folder, jobs, "-opt-report-phase=ipo",
                          f"-opt-report-file={report}")}, 15).values()
        found = outcomes(report.read_text())
        reasons += found
        rows.append([program.name, f"{plain / whole:.2f}", str(found.total()),
                     str(found["changed"])])
    yield f"### {NAME}: real programs"
    yield table(["", "Speed over our -flto", "Structures", "Changed"], rows)
    yield table(["Outcome", "Structures"],
                [[reason, str(count)] for reason, count in reasons.most_common()])


def links_in_parts(program: Application, ours: Compiler, folder: Path, jobs: int) -> Iterator[str]:
    flags = [*HOST.compile_flags, *ours.flags]
    objects = program.compile(ours.program, [*flags, "-ipo"], jobs)
    rows = []
    for mode in _PARTS:
        start = time.monotonic()
        cost = program.link(ours.program, objects, [*flags, mode], folder / mode)
        rows.append([mode, f"{time.monotonic() - start:.1f}", f"{cost.seconds:.1f}",
                     str(cost.peak_kilobytes // 1024)])
    program.best_seconds({mode: folder / mode for mode in _PARTS}, 1)
    yield f"### {NAME}: linking {program.name}"
    yield table(["", "Elapsed, s", "Processor, s", "Peak, MB"], rows)


def paragraphs(stock: Compiler, ours: Compiler, selection: Selection) -> Iterator[str]:
    def is_chosen(name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in selection.patterns)

    memory_bound = [each for each in memory_bound_programs() if is_chosen(each.name)]
    real = [make() for name, make in APPLICATIONS.items() if is_chosen(name)]
    with tempfile.TemporaryDirectory() as name:
        if memory_bound:
            yield from _memory_bound(memory_bound, stock, ours, Path(name), selection.jobs)
        if real:
            yield from _real(real, ours, Path(name), selection.jobs)
        if is_chosen(_LARGEST):
            yield from links_in_parts(APPLICATIONS[_LARGEST](), ours, Path(name), selection.jobs)
