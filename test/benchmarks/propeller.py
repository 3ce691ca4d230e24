"""Compares Propeller with llvm-bolt, from the same samples of the same binary."""

import argparse
import filecmp
import json
import re
import shutil
import struct
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks import tcl
from benchmarks.applications import APPLICATIONS, Application
from benchmarks.report import table
from benchmarks.runs import under_qemu
from harness.cache import cache_folder, digest, write_text
from harness.packages import debian_file
from harness.tools import (Command, Cost, HarnessError, add_compiler_options, check_names, cost_of,
                           find_program, identity, note, positive, quote, run)

_PROGRAMS = APPLICATIONS | {"tcl": tcl.application}
_BUILDS = ("plain", "bolt", "ours")
_PARTS = ("counts", "time", "conversion", "scaling")
_TRAINING_RUNS = 50
# Those of BOLT's README.
_BOLT_OPTIONS = ("-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions",
                 "-split-all-cold", "-split-eh")
_SCALES = (100_000, 1_000_000, 10_000_000)


def _tool(name: str, package: str) -> Path:
    return debian_file(f"/usr/bin/{name}", package)


def record_samples(folder: Path, jobs: Sequence[Application], runs: int) -> None:
    """Trains the folder's program `labelled`, and leaves `perf.data` beside it."""
    training = "; ".join(quote([folder / "labelled", *each.training]) for each in jobs)
    jobs[0].execute([_tool("perf", "linux-perf"), "record", "-N", "-e", "cpu-clock:u",
                     "-F", "20000", "-o", folder / "perf.data", "sh", "-ec",
                     f"for run in $(seq {runs}); do {training}; done"])


def convert_for_propeller(folder: Path, clang: Path, profile: str = "perf.data") -> Cost:
    return cost_of([clang.with_name("bisheng"), "propeller", "--binary", "labelled",
                    "--profile", profile, "-o", "layout"], folder)


def convert_for_bolt(folder: Path) -> Cost:
    steps: list[Command] = [
        [_tool("perf2bolt-22", "bolt-22"), "-ba", "-p", "perf.data", "-o", "fdata", "labelled"],
        [_tool("llvm-bolt-22", "bolt-22"), "labelled", "-data=fdata", "-o", "bolt", *_BOLT_OPTIONS]]
    costs = [cost_of(step, folder) for step in steps]
    return Cost(sum(each.seconds for each in costs), max(each.peak_kilobytes for each in costs))


class Trial:
    """One program's builds. They are kept until the compiler changes."""

    def __init__(self, application: Application, options: argparse.Namespace) -> None:
        self.application = application
        self.name = application.name + ", PGO" * options.pgo
        self._options = options
        self._clang = find_program(options.compiler)
        self._flags = ["-O2", "-flto=thin", *options.flags]
        self.folder = cache_folder() / "propeller" / (application.name + "-pgo" * options.pgo)
        record = self.folder / f"{digest(self._flags, identity(self._clang))}.json"
        if not record.exists():
            note(f"Building {self.name}")
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            write_text(record, json.dumps(self._build()))
        self.link_seconds: dict[str, float] = json.loads(record.read_text())

    def _train_pgo(self) -> str:
        program, raw, merged = (self.folder / name for name in ("counting", "raw", "profdata"))
        flags = [*self._flags, f"-fprofile-generate={raw}"]
        objects = self.application.compile(self._clang, flags, self._options.jobs)
        # The counters are in place by now, so the link need not optimize.
        self.application.link(self._clang, objects, [*flags, "-Wl,--lto-O0"], program)
        self.application.execute([program, *self.application.training])
        run(["llvm-profdata-22", "merge", "-o", merged, raw])
        return f"-fprofile-use={merged}"

    def _build(self) -> dict[str, float]:
        flags = [*self._flags, *([self._train_pgo()] if self._options.pgo else [])]
        objects = self.application.compile(self._clang, flags, self._options.jobs)

        def link(name: str, *more: str) -> float:
            return self.application.link(
                self._clang, objects, [*flags, f"-Wl,--thinlto-jobs={self._options.jobs}", *more],
                self.folder / name).seconds

        cache = f"-Wl,--thinlto-cache-dir={self.folder}/cache"
        optimize = f"-fpropeller-optimize={self.folder}/layout"
        seconds = {"plain": link("plain")}
        # BOLT needs the relocations.
        link("labelled", "-fpropeller-label", "-Wl,--emit-relocs", cache)
        record_samples(self.folder, [self.application], _TRAINING_RUNS)
        convert_for_bolt(self.folder)
        self.convert()
        seconds |= {"cold": link("ours", optimize),
                    "after the labelled link": link("cached", optimize, cache),
                    "again": link("cached", optimize, cache)}
        if not filecmp.cmp(self.folder / "ours", self.folder / "cached", shallow=False):
            raise HarnessError(f"the cache changed the relink of {self.name}")
        return seconds

    def convert(self, profile: str = "perf.data") -> Cost:
        return convert_for_propeller(self.folder, self._clang, profile)

    def _count(self, build: str, watcher: Callable[[Path], Command], pattern: str) -> int:
        with tempfile.NamedTemporaryFile("r") as log:
            self.application.execute(
                [*watcher(Path(log.name)), self.folder / build, *self.application.workload])
            return int(re.findall(pattern, log.read())[0].replace(",", ""))

    def misses(self, build: str) -> int:
        return self._count(build, lambda log: [
            _tool("valgrind", "valgrind"), "--tool=cachegrind", "--cache-sim=yes",
            "--I1=32768,8,64", "--cachegrind-out-file=/dev/null", f"--log-file={log}"],
            r"I1 +misses: +([\d,]+)")

    def taken_branches(self, build: str) -> int:
        return self._count(build, lambda log: [
            *under_qemu(["qemu-x86_64"], "CountBranches.cpp"), "-d", "plugin", "-D", log],
            r"taken (\d+)")

    def repeat_samples(self, wanted: int) -> str:
        """Writes the recording as a stream, with its samples repeated to that number."""
        data = (self.folder / "perf.data").read_bytes()
        size, attributes, _, place, length = struct.unpack_from("<5Q", data, 16)
        end, samples, others = place + length, list[bytes](), list[bytes]()
        while place < end:
            kind, record_size = struct.unpack_from("<I2xH", data, place)
            (samples if kind == 9 else others).append(data[place:place + record_size])
            place += record_size
        with (self.folder / "long.data").open("wb") as stream:
            stream.write(struct.pack("<8sQI2xH", b"PERFILE2", 16, 64, size - 8))
            stream.writelines([data[attributes:attributes + size - 16], *others])
            for done in range(0, wanted, len(samples)):
                stream.writelines(samples[:wanted - done])
        return "long.data"


def _ratios(trial: Trial, unit: str, scale: float, found: dict[str, float]) -> list[str]:
    return [trial.name, f"{found['plain'] / scale:,.1f} {unit}",
            *(f"{found[build] / found['plain']:.3f}" for build in _BUILDS[1:])]


def _best(measure: Callable[[], Cost]) -> list[str]:
    cost = min(measure() for _ in range(3))
    return [f"{cost.seconds:.2f} s", f"{cost.peak_kilobytes / 1024:.0f} MB"]


def _counts(trials: list[Trial]) -> Iterator[str]:
    for title, count in (("I-cache misses", Trial.misses),
                         ("Taken branches", Trial.taken_branches)):
        yield table([title, "Plain", "BOLT", "Ours"], [
            _ratios(each, "M", 1e6, {build: count(each, build) for build in _BUILDS})
            for each in trials])
    yield table(["File size", "Plain", "BOLT", "Ours"], [
        _ratios(each, "kB", 1e3, {build: (each.folder / build).stat().st_size for build in _BUILDS})
        for each in trials])
    yield table(["Link", *trials[0].link_seconds], [
        [each.name, *(f"{seconds:.1f} s" for seconds in each.link_seconds.values())]
        for each in trials])


def _scaling(trial: Trial) -> str:
    rows = []
    for samples in _SCALES:
        profile = trial.repeat_samples(samples)
        rows.append([f"{samples:,}", *_best(lambda: trial.convert(profile))])
        (trial.folder / profile).unlink()
    return table([f"Samples of {trial.name}", "Time", "Memory"], rows)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="utils/bench propeller", description=__doc__)
    parser.add_argument("propeller", help=argparse.SUPPRESS)
    parser.add_argument("programs", nargs="*", default=["sqlite", "objdump", "tcl"],
                        help=f"any of {', '.join(_PROGRAMS)} (default: sqlite objdump tcl)")
    add_compiler_options(parser)
    parser.add_argument("--pgo", action="store_true", help="start from a build with PGO")
    parser.add_argument("--parts", type=lambda text: text.split(","), default=_PARTS, metavar="A,B",
                        help=f"any of {', '.join(_PARTS)} (default: all)")
    parser.add_argument("--rounds", type=positive, default=20, metavar="N",
                        help="runs of each build, of which the best counts (default: 20)")
    options = parser.parse_intermixed_args()
    check_names("program", options.programs, list(_PROGRAMS))
    check_names("part", options.parts, _PARTS)
    return options


def _tables(trials: list[Trial], options: argparse.Namespace) -> Iterator[str]:
    if "counts" in options.parts:
        yield from _counts(trials)
    if "time" in options.parts:
        yield table(["Run time", "Plain", "BOLT", "Ours"], [
            _ratios(each, "ms", 1e-3, each.application.best_seconds(
                {build: each.folder / build for build in _BUILDS}, options.rounds))
            for each in trials])
    if "conversion" in options.parts:
        yield table(["Conversion", "BOLT", "", "Ours", ""], [
            [each.name, *_best(partial(convert_for_bolt, each.folder)), *_best(each.convert)]
            for each in trials])
    if "scaling" in options.parts:
        yield _scaling(trials[0])


def main() -> int:
    options = _parse_options()
    for text in _tables([Trial(_PROGRAMS[name](), options) for name in options.programs], options):
        print(text, end="\n\n", flush=True)
    return 0
