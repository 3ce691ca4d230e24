"""Builds ten real libraries with a profile and ThinLTO, and measures them on other input."""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import library_jobs
from benchmarks.applications import Application
from benchmarks.compilers import OURS, Compiler, find_compiler
from benchmarks.parts import PartsParser
from benchmarks.profiles import merged_profile
from benchmarks.suites import HERE
from harness.cache import cache_folder, installed
from harness.packages import debian_source
from harness.targets import AARCH64
from harness.tools import STOCK_CLANG, Command, find_program, note, run

_FOLDER = cache_folder() / "profiled-libraries"
_STOCK = "clang-O2"


def _make_inputs(folder: Path) -> None:
    folder.mkdir()
    run([STOCK_CLANG, "-O2", "-DSEED=1", HERE / "libraries/make_inputs.c", "-lm", "-o", "make"],
        folder)
    run([folder / "make"], folder)


def _training(name: str) -> Command:
    """Another picture or sound, other texts, another document, and a smaller pyramid."""
    if name == "box2d":
        return ["1", "17"]
    if name == "harfbuzz":
        perf = debian_source(name) / "perf"
        return ["1", perf / "fonts/Roboto-Regular.ttf", perf / "texts/en-words.txt",
                perf / "fonts/Amiri-Regular.ttf", perf / "texts/fa-words.txt"]
    if name == "expat":
        return ["1", debian_source(name) / "testdata/largefiles/nes96.xml"]
    folder = installed("generated/libraries-training", _make_inputs)
    return ["1", folder / library_jobs.FIRST_TEN[name].inputs]


class _Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._compilers = [find_compiler(name, find_program(options.compiler), options.flags)
                           for name in (_STOCK, OURS)]

    def _build(self, application: Application, compiler: Compiler, flags: list[str],
               suffix: str) -> Path:
        flags = [*compiler.flags, *flags]
        program = _FOLDER / f"{application.name}-{compiler.name}{suffix}"
        application.link(compiler.program,
                         application.compile(compiler.program, flags, self._options.jobs),
                         [*flags, "-fuse-ld=lld"], program)
        return program

    def _profile(self, application: Application, compiler: Compiler) -> Path:
        flags = ["-fprofile-generate", *["-fprofile-probes"] * compiler.is_ours]
        counting = self._build(application, compiler, flags, "-counting")
        with tempfile.TemporaryDirectory() as folder:
            run([counting, *application.training], Path(folder))
            return merged_profile(Path(folder))

    def _builds(self, emulated: bool) -> list[tuple[Application, dict[str, Path]]]:
        """Builds all before anything is timed. The training is always on this host."""
        _FOLDER.mkdir(parents=True, exist_ok=True)
        work = library_jobs.EMULATED if emulated else library_jobs.TIMED
        target = [*AARCH64.flags, "-static"] if emulated else []
        builds = []
        for name in self._options.programs:
            note(f"Training and building {name}")
            application = replace(library_jobs.job_of(name, work), training=_training(name))
            builds.append((application, {each.name: self._build(
                application, each,
                [*target, "-flto=thin", f"-fprofile-use={self._profile(application, each)}"],
                "-aarch64" * emulated) for each in self._compilers}))
        return builds

    def speed(self) -> Iterator[str]:
        rows = {}
        for application, built in self._builds(emulated=False):
            seconds = application.best_seconds(built, self._options.rounds)
            rows[application.name] = [seconds[_STOCK] / seconds[OURS]]
        yield library_jobs.table_with_means(["Our speed"], rows)

    def instructions(self) -> Iterator[str]:
        rows = {}
        for application, built in self._builds(emulated=True):
            counts = application.instructions(built)
            rows[application.name] = [counts[_STOCK] / counts[OURS]]
        yield library_jobs.table_with_means(["AArch64 instructions, stock's over ours"], rows)


def main() -> int:
    options = PartsParser("profiled-libraries", __doc__, ["speed", "instructions"], "program",
                          library_jobs.FIRST_TEN, 7).checked_options()
    for part in options.parts:
        for text in getattr(_Bench(options), part)():
            print(text, end="\n\n", flush=True)
    return 0
