"""Reads assembly, and prints a line for each function: the arithmetic of its widest loop.

    average: 32 lanes, 2 urhadd

With --cycles STOCK.s, it instead compares llvm-mca's cycles for each element with those of
another file's loops, and fails if any loop is slower.
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import geometric_mean

CORES = ("tsv110", "cortex-a55", "cortex-x2")
ALLOWED_RATIO = 1.05
LOOP = re.compile(r"^(\.LBB\w+):\n((?:\t.*\n)*?\tb\.\w+\t\1\n)", re.MULTILINE)
NOT_ARITHMETIC = re.compile(r"((ld|st)(u?r|p)|b|ret|subs)\b|(add|sub|cmp|mov)\s+[xw]")


def main_loops(assembly):
    """Gives the elements that an iteration takes, and its instructions. Straight code has none."""
    assembly = re.sub(r"\s*//.*", "", assembly)
    found = {}
    for name, body in re.findall(r"^(\w+):$(.*?)^\.Lfunc_end", assembly, re.DOTALL | re.MULTILINE):
        loops = [(0, body)]
        for _, loop in LOOP.findall(body):
            step = re.search(r"\tsubs\t.*#(\d+)", loop)
            loops.append((int(step[1]) if step else 1, loop))
        lanes, text = max(loops, key=lambda each: each[0])
        found[name] = lanes, re.findall(r"^\t(\w.*)", text, re.MULTILINE)
    return found


def cycles(loops, core):
    regions = "".join(f"# LLVM-MCA-BEGIN\n{chr(10).join(lines)}\n# LLVM-MCA-END\n"
                      for _, lines in loops.values())
    report = subprocess.run(
        ["llvm-mca", "-mtriple=aarch64", f"-mcpu={core}", "-all-views=false", "-summary-view"],
        input=regions, stdout=subprocess.PIPE, text=True, check=True).stdout
    totals = re.findall(r"Total Cycles: +(\d+)", report)
    return {name: int(total) / loops[name][0] for name, total in zip(loops, totals, strict=True)}


def compare(ours, stock):
    slower = []
    for core in CORES:
        before, after = cycles(stock, core), cycles(ours, core)
        gains = {name: before[name] / after[name] for name in ours}
        least = min(gains, key=gains.get)
        print(f"{core}: {geometric_mean(gains.values()):.2f} times as fast, "
              f"and at least {gains[least]:.2f} ({least})")
        slower += [f"{name} on {core}: {gain:.2f}"
                   for name, gain in gains.items() if gain * ALLOWED_RATIO < 1]
    sys.exit("\n".join(slower) or None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cycles", type=Path)
    options = parser.parse_args()
    loops = main_loops(sys.stdin.read())
    if options.cycles:
        compare(loops, main_loops(options.cycles.read_text()))
    for name, (lanes, lines) in loops.items():
        counts = Counter(line.split()[0] for line in lines if not NOT_ARITHMETIC.match(line))
        words = [f"{count} {each}" for each, count in sorted(counts.items())]
        print(f"{name}: {lanes} lanes", *words, sep=", ")


if __name__ == "__main__":
    main()
