"""Builds packaged projects with their own build systems, runs their tests, and times them."""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from benchmarks import report
from benchmarks.applications import Application
from benchmarks.buildsystems import Toolchain
from benchmarks.catalog import MEASURED, PROJECTS, TRAINING
from benchmarks.compilers import find_compiler
from benchmarks.parts import PartsParser
from benchmarks.propeller import convert_for_bolt, convert_for_propeller, record_samples
from harness.cache import cache_folder, digest
from harness.objects import text_size
from harness.packages import debian_source
from harness.tools import STOCK_CLANG, find_program, identity, note, run

_FLAGS = ("-O2", "-DNDEBUG", "-ffp-contract=off")
_THIN = "-flto=thin"
_TRAINING_RUNS = 8

# Where each of a project's programs is, by its place in a build.
Programs = dict[str, Path]
# Each job's figure for each build.
Figures = dict[str, dict[str, float]]


def _with(tools: Toolchain, *flags: str) -> Toolchain:
    return replace(tools, flags=(*tools.flags, *flags))


class _Trial:
    """One project's builds. Each is kept until its compiler changes."""

    def __init__(self, name: str, options: argparse.Namespace) -> None:
        self.name, self._options, self._project = name, options, PROJECTS[name]
        self._home = cache_folder() / "projects" / name
        ours, archiver = find_program(options.compiler), find_program("llvm-ar-22")
        self._ours = Toolchain(ours, ours.with_name("clang++"), archiver, (*_FLAGS, *options.flags))
        self._stock = Toolchain(find_program(STOCK_CLANG), find_program("clang++-22"), archiver,
                                _FLAGS, ("-fuse-ld=lld",))
        stock = self._folder("clang", self._stock, everything=True)
        training, measured = (self._project.jobs(seed, stock) for seed in (TRAINING, MEASURED))
        self._programs = {job: str(command[0]) for job, command in measured.items()}
        self._jobs = {job: Application(f"{name}, {job}", (), training[job][1:], measured[job][1:])
                      for job in measured}

    def _folder(self, name: str, tools: Toolchain, everything: bool = False) -> Path:
        folder, system = self._home / name, self._project.system
        finished = folder / digest(tools, identity(tools.c), system)
        if not finished.exists():
            note(f"Building {self.name}: {name}")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            system.configure(debian_source(self._project.package), folder, tools)
            system.build(folder, [] if everything else sorted(set(self._programs.values())),
                         self._options.jobs)
            finished.touch()
        return folder

    def _build(self, name: str, tools: Toolchain) -> Programs:
        folder = self._folder(name, tools)
        return {program: folder / program for program in self._programs.values()}

    def _gcc(self) -> Programs:
        gcc = find_compiler("gcc", self._ours.c, []).program
        return self._build("gcc", Toolchain(gcc, gcc.with_name("g++"), self._stock.archiver, _FLAGS,
                                            (f"-Wl,-rpath,{gcc.parents[1] / 'lib'}",)))

    def _trained(self, name: str, tools: Toolchain) -> Toolchain:
        """Returns the tools with ThinLTO and a profile of the training jobs."""
        merged = self._home / f"{name}-{digest(tools, identity(tools.c))}.profdata"
        if not merged.exists():
            counting = self._build(f"{name}-counting", _with(tools, "-fprofile-generate"))
            with tempfile.TemporaryDirectory() as raw:
                for job, program in self._programs.items():
                    self._jobs[job].execute(["env", f"LLVM_PROFILE_FILE={raw}/%p",
                                             counting[program], *self._jobs[job].training])
                run(["llvm-profdata-22", "merge", "-o", merged, raw])
        return _with(tools, _THIN, f"-fprofile-use={merged}")

    def _laid_out(self, sampled: Programs, lay_out: Callable[[Path], Path]) -> Programs:
        """Samples each program in a folder of its own, where `lay_out` then works."""
        done = {}
        for program, path in sampled.items():
            folder = path.with_name(path.name + ".samples")
            if not (folder / "perf.data").exists():
                folder.mkdir(exist_ok=True)
                shutil.copy(path, folder / "labelled")
                record_samples(folder, [self._jobs[job] for job, each in self._programs.items()
                                        if each == program], _TRAINING_RUNS)
            done[program] = lay_out(folder)
        return done

    def _bolt(self) -> Programs:
        def rewrite(folder: Path) -> Path:
            convert_for_bolt(folder)
            return folder / "bolt"

        tools = self._trained("clang", self._stock)
        tools = replace(tools, link_flags=(*tools.link_flags, "-Wl,--emit-relocs"))
        return self._laid_out(self._build("clang-pgo", tools), rewrite)

    def _propeller(self) -> Programs:
        tools = self._trained("ours", self._ours)
        labelled = self._build("ours-pgo", replace(tools, link_flags=("-fpropeller-label",)))
        places = {path.name: program for program, path in labelled.items()}

        def relink(folder: Path) -> Path:
            convert_for_propeller(folder, self._ours.c)
            return self._build(f"ours-propeller-{folder.stem}", replace(
                tools, link_flags=(f"-fpropeller-optimize={folder}/layout",)))[places[folder.stem]]

        return self._laid_out(labelled, relink)

    def build(self, name: str) -> Programs:
        makers: dict[str, Callable[[], Programs]] = {
            "gcc": self._gcc, "clang-bolt": self._bolt, "ours-propeller": self._propeller}
        if name in makers:
            return makers[name]()
        compiler, _, mode = name.partition("-")
        tools = self._stock if compiler == "clang" else self._ours
        return self._build(name, {"": tools, "thin": _with(tools, _THIN),
                                  "ipo": _with(tools, "-ipo"),
                                  "aarch64": replace(tools, for_aarch64=True)}[mode])

    def _figures(self, builds: list[str],
                 measure: Callable[[Application, Programs], dict[str, float]]) -> Figures:
        built = {name: self.build(name) for name in builds}
        return {job: measure(self._jobs[job], {name: each[program] for name, each in built.items()})
                for job, program in self._programs.items()}

    def seconds(self, builds: list[str]) -> Figures:
        return self._figures(
            builds, lambda job, built: job.best_seconds(built, self._options.rounds))

    def code_bytes(self, builds: list[str]) -> Figures:
        return self._figures(builds, lambda _, built: {
            name: text_size(program) for name, program in built.items()})

    def instructions(self, builds: list[str]) -> Figures:
        return self._figures(builds, Application.instructions)

    def test(self, name: str) -> str:
        if not self._project.has_tests:
            return "has none"
        program, path = next(iter(self.build(name).items()))
        note(f"Testing {self.name}: {name}")
        self._project.system.test(debian_source(self._project.package),
                                  path.parents[len(Path(program).parts) - 1], self._options.jobs)
        return "pass"


# The first build of each is its baseline.
_COMPARISONS = {
    "speed": ("Speed at -O2", _Trial.seconds, ["clang", "gcc", "ours"]),
    "size": ("Code size at -O2", _Trial.code_bytes, ["clang", "gcc", "ours"]),
    "instructions": ("AArch64 instructions", _Trial.instructions,
                     ["clang-aarch64", "ours-aarch64"]),
    "lto": ("Speed with LTO", _Trial.seconds, ["clang", "ours-thin", "ours-ipo"]),
    "pipeline": ("Speed with a profile, ThinLTO and a layout", _Trial.seconds,
                 ["clang", "clang-bolt", "ours-propeller"]),
}
_TESTED = ["ours", "ours-thin", "ours-ipo", "ours-propeller"]
_PARTS = [*_COMPARISONS, "tests"]


def _gains(figures: Figures) -> Figures:
    return {job: {name: next(iter(row.values())) / value for name, value in row.items()}
            for job, row in figures.items()}


def _mean(rows: Figures) -> dict[str, float]:
    return {name: geometric_mean(row[name] for row in rows.values())
            for name in next(iter(rows.values()))}


def _tables(trials: list[_Trial], options: argparse.Namespace) -> Iterator[str]:
    for part in filter(_COMPARISONS.__contains__, options.parts):
        title, measure, builds = _COMPARISONS[part]
        jobs = {each.name: _gains(measure(each, builds)) for each in trials}
        means = {name: _mean(rows) for name, rows in jobs.items()}
        rows = {f"{name}, {job}": row for name in jobs for job, row in jobs[name].items()}
        rows["Geometric mean of the projects"] = _mean(means)
        yield f"### {title}: {builds[0]}'s figure over each other's"
        yield report.table(["Job", *builds[1:]], (
            [label, *(f"{row[name]:.3f}" for name in builds[1:])] for label, row in rows.items()))
    if "tests" in options.parts:
        yield report.table(["Own tests", *_TESTED],
                           ([each.name, *map(each.test, _TESTED)] for each in trials))


def main() -> int:
    options = PartsParser("projects", __doc__, _PARTS, "project", PROJECTS, 10).checked_options()
    for text in _tables([_Trial(name, options) for name in options.projects], options):
        print(text, end="\n\n", flush=True)
    return 0
