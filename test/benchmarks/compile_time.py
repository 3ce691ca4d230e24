"""Compares our compiler's time and memory with stock clang's."""

import argparse
import statistics
from pathlib import Path

from benchmarks.report import table
from harness.cache import stored_text
from harness.packages import debian_source
from harness.tools import (STOCK_CLANG, Cost, add_compiler_options, cost_of, find_program,
                           positive)

# A package, its file and its headers. utils/order-functions profiles none of these.
_FILES = [("lua5.4", "src/lparser.c", "src"), ("zlib", "deflate.c", "."),
          ("brotli", "c/dec/decode.c", "c/include"), ("libwebp", "src/dsp/enc.c", "."),
          ("re2", "re2/dfa.cc", "."), ("libjsoncpp", "src/lib_json/json_value.cpp", "include")]
_LEVELS = (["-O2"], ["-O0", "-g"])
# The tiny file takes a twentieth as long as the others.
_MORE_ROUNDS = 10


def _compare(commands: list[list[str | Path]], rounds: int) -> list[Cost]:
    """Returns each command's best time and peak memory. They take turns."""
    taken = [[cost_of([*command, "-w", "-c", "-o", "/dev/null"]) for command in commands]
             for _ in range(rounds)]
    return [min(costs) for costs in zip(*taken)]


def _cells(stock: Cost, ours: Cost) -> list[str]:
    return [f"{stock.seconds * 1000:,.0f}", f"{stock.seconds / ours.seconds:.2f}x",
            f"{ours.peak_kilobytes / stock.peak_kilobytes:.2f}"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="utils/bench", description=__doc__)
    parser.add_argument("suite", choices=["compile-time"])
    add_compiler_options(parser)
    parser.add_argument("--rounds", type=positive, default=3, metavar="N")
    options = parser.parse_args()
    compilers = [[find_program(STOCK_CLANG)], [find_program(options.compiler), *options.flags]]

    def measure(arguments: list[str | Path], rounds: int) -> list[list[Cost]]:
        return [_compare([[*compiler, *level, *arguments] for compiler in compilers], rounds)
                for level in _LEVELS]

    found = {f"{package}: {Path(file).name}": measure(
        [debian_source(package) / file, f"-I{debian_source(package) / headers}"], options.rounds)
        for package, file, headers in _FILES}
    means = [[Cost(statistics.geometric_mean(each.seconds for each in costs),
                   round(statistics.geometric_mean(each.peak_kilobytes for each in costs)))
              for costs in zip(*level)] for level in zip(*found.values())]
    tiny = stored_text("tiny.c", "long twice(long x) { return 2 * x; }\n")
    found |= {"Geometric mean": means,
              "One small function": measure([tiny], options.rounds * _MORE_ROUNDS)}
    print(table(["File", *(heading for level in _LEVELS for heading in (
                    f"Stock {' '.join(level)}, ms", "Speed", "Memory"))],
                ([name, *(cell for level in levels for cell in _cells(*level))]
                 for name, levels in found.items())))
    return 0
