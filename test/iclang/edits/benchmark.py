"""Times IClang on real files, against stock Clang, ccache and a precompiled header."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from iclang.edits import rebuilds
from iclang.edits.project import EXPLANATION, SECTIONS
from iclang.edits.real_files import FILES, RealFile
from harness.tools import (STOCK_CLANG, Command, HarnessError, add_compiler_options, check_names,
                           find_program, note, positive, quote)


@dataclass(order=True)
class Cost:
    seconds: float
    memory: int
    mode: str


class Bench:
    def __init__(self, name: str, folder: Path, options: argparse.Namespace) -> None:
        self.file, self.folder, self.options = RealFile.load(name), folder, options
        self.source = folder / self.file.path.name
        self.ours = [find_program(options.compiler), *options.flags]

    def _run(self, command: Command) -> Cost:
        environment = {**os.environ, "ICLANG_EXPLAIN": "1", "CCACHE_DIR": f"{self.folder}/ccache"}
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=self.folder, env=environment, text=True,
                              stderr=subprocess.PIPE) as process:
            assert process.stderr
            errors = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime if self.options.cpu else (
            time.perf_counter() - start)
        if status:
            raise HarnessError(f"this command failed:\n{quote(command)}\n{errors[-4000:]}")
        explained = EXPLANATION.search(errors)
        if explained and self.options.detail:
            note(f"{explained[0].strip()}; in all {1000 * seconds:.0f} ms")
        return Cost(seconds, usage.ru_maxrss, explained[1] if explained else "")

    def compile(self, compiler: Command, output: str = "peer.o") -> Cost:
        return self._run([*compiler, *self.file.flags, "-c", self.source.name, "-o", output])

    def iclang(self, text: str) -> Cost:
        self.source.write_text(text)
        return self.compile([*self.ours, "-iclang"], "file.o")

    def _precompiled(self) -> Cost | None:
        header = self.folder / "leading.hpp"
        header.write_text(self.file.leading_directives())
        if "#include" not in header.read_text() or self.source.suffix == ".c":
            return None
        self._run([STOCK_CLANG, *self.file.flags, header, "-o", "leading.pch"])
        return self.compile([STOCK_CLANG, "-include-pch", "leading.pch"])

    def speed(self) -> tuple[list[str], list[float]]:
        """Returns a row of the table, and the gain of each mixed edit."""
        kinds = ["body"] * 4 + list(self.file.kinds) * 2
        first, *later = self.file.versions(kinds, self.folder)
        rounds: list[list[Cost]] = []
        for _ in range(self.options.rounds):
            (self.folder / "file.o").unlink(missing_ok=True)
            initial = self.iclang(self.file.text)
            rounds.append([self.compile([STOCK_CLANG]), self.compile([*self.ours, *SECTIONS]),
                           initial, self.iclang(first), *map(self.iclang, later)])
        stock, plain, initial, first_edit, *edits = (
            min(costs) for costs in zip(*rounds))
        gains = [stock.seconds / each.seconds for each in edits]
        peers = [self.compile(["ccache", STOCK_CLANG]), self._precompiled()]
        memory = max(each.memory for each in (initial, first_edit, *edits))
        return [f"{stock.seconds:.2f} s", f"{median(gains[:3]):.1f}x", f"{median(gains[3:]):.1f}x",
                f"{sum(each.mode == 'incremental' for each in edits)} of {len(edits)}",
                *(f"{stock.seconds / each.seconds:.2f}x" if each else "" for each in peers),
                *(f"{each.seconds / stock.seconds - 1:+.0%}"
                  for each in (plain, initial, first_edit)),
                f"{memory / stock.memory:.2f}x"], gains[3:]

    def endurance(self) -> list[str]:
        """Compares the last ten of a hundred body edits with the first ten, in the same places."""
        first, *later = self.file.versions(["body"] * 101, self.folder, period=90)
        self.iclang(self.file.text)
        self.iclang(first)
        rows = [(self.iclang(text),
                 sum(each.stat().st_size for each in (self.folder / "file.o.iclang").iterdir()),
                 (self.folder / "file.o").stat().st_size) for text in later]
        return [*(f"{median(values[:10]):.{digits}f} to {median(values[-10:]):.{digits}f} {unit}"
                  for values, digits, unit in (([1e3 * row[0].seconds for row in rows], 0, "ms"),
                                               ([row[1] / 1e6 for row in rows], 1, "MB"),
                                               ([row[2] / 1e6 for row in rows], 2, "MB"))),
                str(sum(row[0].mode != "incremental" for row in rows))]


SPEED_COLUMNS = ["Stock", "Body edit", "Mixed edits", "Incremental", "ccache", "PCH",
                 "No `-iclang`", "Initial", "First edit", "Memory"]
ENDURANCE_COLUMNS = ["Time", "Cache", "Object", "Whole compiles"]


def _print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="utils/bench iclang", description=__doc__)
    parser.add_argument("files", nargs="*", default=list(FILES),
                        help=f"any of {', '.join(FILES)} (default: all)")
    add_compiler_options(parser)
    parser.add_argument("--rounds", type=positive, default=3, help="take the best of this many")
    parser.add_argument("--endurance", action="store_true", help="make a hundred edits in a row")
    parser.add_argument("--headers", action="store_true",
                        help="rebuild a whole project after edits to a header")
    parser.add_argument("--cpu", action="store_true", help="use processor time, on a busy machine")
    parser.add_argument("-d", "--detail", action="store_true", help="print each compile's phases")
    options = parser.parse_args(sys.argv[2:])
    check_names("file", options.files, list(FILES))
    columns = (rebuilds.COLUMNS if options.headers else
               ENDURANCE_COLUMNS if options.endurance else SPEED_COLUMNS)
    _print_row(["Edit" if options.headers else "File", *columns])
    print("|---|" + "--:|" * len(columns))
    if options.headers:
        with tempfile.TemporaryDirectory() as folder:
            ours: Command = [find_program(options.compiler), *options.flags]
            for row in rebuilds.rows(Path(folder), ours):
                _print_row(row)
        return 0
    mixed = []
    for name in options.files:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(name, Path(folder), options)
            row, gains = (bench.endurance(), []) if options.endurance else bench.speed()
        _print_row([f"`{name}`", *row])
        mixed += gains if bench.source.suffix != ".c" else []
    if mixed:
        print(f"\nMedian of the {len(mixed)} mixed edits in C++: {median(mixed):.1f}x")
    return 0
