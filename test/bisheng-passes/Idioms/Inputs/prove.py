"""Checks the formulas of formulas.py on a target, against scalar code from stock Clang.

    prove.py FOLDER STOCK_CLANG TARGET... [--every-variant | --exhaustive]

It fails if a result differs, or if no formula reaches some entry of Idioms.def that the target
has. Each formula also has near misses, whose results differ from its own: were one taken for the
idiom, it would come out wrong.
"""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from formulas import Formula, all_formulas

HERE = Path(__file__).resolve().parent
TABLE = HERE.parents[3] / "bisheng-passes/Idioms/Idioms.def"


@dataclass(frozen=True)
class Target:
    column: int
    flags: list[str]
    emulator: list[str]
    # What it needs of a lowering's feature. With any, it takes only the totals.
    features: tuple[str, ...] = ("",)


AARCH64 = ["--target=aarch64-linux-gnu", "-static"]
ARM = ["--target=armv7a-linux-gnueabihf", "-static"]
DOTS = ("+dotprod", "+i8mm")
TARGETS = {
    "aarch64": Target(0, [*AARCH64], ["qemu-aarch64", "-cpu", "cortex-a72"]),
    "aarch64-dot": Target(0, [*AARCH64, "-march=armv8.2-a+dotprod+i8mm"], ["qemu-aarch64"], DOTS),
    "arm": Target(1, [*ARM, "-mfpu=neon"], ["qemu-arm"]),
    "arm-dot": Target(1, [*ARM, "-march=armv8.6-a"], ["qemu-arm"], DOTS),
    "avx2": Target(2, ["-march=x86-64-v3"], [], ("", "+ssse3")),
    "sse2": Target(2, [], []),
}


@dataclass(frozen=True)
class Function:
    name: str
    formula: Formula
    # Zero leaves the choice to the vectorizer.
    lanes: int
    # The function that it nearly equals.
    misses: str = ""
    # How many elements it takes at a time in straight-line code.
    block: int = 0


def near_misses(formula, random):
    """Each number off by one, and an input of the other signedness, in random order."""
    misses = [replace(formula, a=formula.a.other)]
    text = formula.text
    for number in re.finditer(r"\b\d+|U?INT\d+_MAX\b", text):
        # A shift or a divisor must stay one that C defines.
        before = text[:number.start()].rstrip()
        if before.endswith(("(k -", "(k &")):
            continue
        change = "+" if number[0] in ("0", "1") else "-"
        end = re.compile(r"u?(ll)?").match(text, number.end()).end()
        misses.append(replace(
            formula, text=f"{before} ({text[number.start():end]} {change} 1){text[end:]}"))
    random.shuffle(misses)
    return misses


def functions(every_variant):
    for formula in all_formulas():
        name = f"{formula.name}_{formula.result}_{formula.a}_{formula.b}".replace("_t_", "_")
        random = Random(name)
        yield Function(name, formula, 16)
        for lanes in (0, 2, 4, 8, 32) if every_variant else (0,) * formula.is_total:
            yield Function(f"{name}_in{lanes}", formula, lanes)
        for block in (4, 8, 16) if every_variant else ():
            yield Function(f"{name}_block{block}", formula, 0, block=block)
        for index, miss in enumerate(near_misses(formula, random)[:None if every_variant else 1]):
            yield Function(f"{name}_miss{index}", miss, random.choice((0, 0, 4, 8, 16)), name)


def definition(function):
    f = function.formula
    wide = "int64_t" if f.a.bits > 16 or "wa * wb" in f.text or "wa * (" in f.text else "int32_t"
    has_pairs = "next" in f.text
    pragma = f'_Pragma("clang loop vectorize_width({function.lanes}) interleave_count(1)")'
    head = "(void *restrict out, const void *restrict first, const void *restrict second, int k"
    step = " ".join([
        f"const {f.a} *p = ({f.a} *)first + i * {1 + has_pairs};",
        f"{f.a} a = p[0], next = p[{int(has_pairs)}]; {wide} wa = a;",
        f"{f.b} b = (({f.b} *)second)[i]; {wide} wb = b;" if f.b else "",
        "total +=" if f.is_total else f"(({f.result} *)out)[i] =", f"{f.text};"])
    start = f"{f.result} total = 0; long i = 0;"
    block = blocks = ""
    if function.block:
        block = (f"__attribute__((noinline)) {f.result} {function.name}_block{head}, long at) {{ "
                 f'{start} _Pragma("unroll") for (int j = 0; j < {function.block}; j++) '
                 f"{{ i = at + j; {step} }} return total; }}")
        blocks = (f"for (; i + {function.block} <= n; i += {function.block}) "
                  f"total += {function.name}_block(out, first, second, k, i);")
        pragma = '_Pragma("clang loop vectorize(disable) unroll(disable)")'
    return " ".join([block, f"void {function.name}{head}, long n) {{", start, blocks,
                     pragma if function.lanes or block else "", f"for (; i < n; i++) {{ {step} }}",
                     f"*({f.result} *)out = total; }}" if f.is_total else "}"])


def first_bits(formula):
    """A short pair counts as one input, so that all pairs are tried."""
    return formula.a.bits * (2 if "next" in formula.text and formula.a.bits <= 16 else 1)


def source(chosen):
    """Function N is on line N + 2."""
    rows = [f'{{"{each.name}", {each.name}, {f.result.bits // 8}, {first_bits(f) // 8}, '
            f"{f.b.bits // 8 if f.b else 0}, {f.largest_amount}, {int(f.is_total)}}},"
            for each in chosen for f in [each.formula]]
    return "\n".join(['#include "hashes.h"', *map(definition, chosen),
                      "const struct Case Cases[] = {", *rows, "{0}};\n"])


def build(compiler, flags, chosen, program, main="hashes.c"):
    """Returns the entries that each function uses."""
    path = program.with_suffix(".c")
    path.write_text(source(chosen))
    done = subprocess.run([compiler, *flags, "-w", "-fno-strict-aliasing", "-fno-caret-diagnostics",
                           f"-I{HERE}", path, HERE / main, "-o", program],
                          stderr=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    used = {each.name: set() for each in chosen}
    for line, names in re.findall(rf"{path.name}:(\d+):\d+: remark: selected (.*) \(", done.stderr):
        used[chosen[int(line) - 2].name].update(names.split(", "))
    return used


def hashes(command, chosen):
    """Leaves out the functions in which the sanitizer finds undefined behaviour."""
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    found = dict(map(str.split, done.stdout.splitlines()))
    for line in re.findall(r":(\d+):\d+: runtime error", done.stderr):
        found.pop(chosen[int(line) - 2].name, None)
    return found


def input_bits(name, shape, bits):
    """What one lane of an entry's result depends on, apart from a constant amount. Zero for the
    entries that are left to sampling at any width: long sums, and shifts that are never constant.
    """
    if re.fullmatch(r"[SU]Shift|.*Dot|SumDistances|MulAddPairs", name):
        return 0
    operand = {"Same": bits, "Narrow": 2 * bits}.get(shape, bits // 2)
    return operand * (1 if re.search("Shift|Narrow|SatAbs|Negate", name) else 2)


def entries_of(target):
    """Each with its bits of input."""
    entries = {}
    for name, shape, rest in re.findall(r"^BISHENG_IDIOM\((\w+), *(\w+),(.*)", TABLE.read_text(),
                                        re.MULTILINE):
        lowering = re.findall(r"NONE|ON\(.*?\)", rest)[target.column]
        costs, _, feature = (re.findall(r'"(.*?)"', lowering) or ["----"]) + [""] * (
            3 - max(1, lowering.count('"') // 2))
        if feature in target.features:
            entries |= {f"{name}{8 << K}": input_bits(name, shape, 8 << K)
                        for K, cost in enumerate(costs) if cost != "-"}
    return entries


def function_for_each_entry(target, chosen, used):
    """For each entry with 32 bits of input, a function that gives it all of them, or None."""
    def is_alone(each):
        f = each.formula
        return ((first_bits(f), f.b and f.b.bits) in ((16, 16), (32, None)) and each.lanes == 16
                and len(used[each.name]) == 1 and not each.misses and not f.largest_amount
                and not f.name.startswith("whole"))

    def candidates(entry):
        yield from (each for each in chosen if each.formula.name == f"whole_{entry}"
                    and each.lanes == 16 and not each.misses)
        yield from filter(is_alone, chosen)

    return {entry: next((each for each in candidates(entry) if entry in used[each.name]), None)
            for entry, bits in entries_of(target).items() if bits == 32}


def prove_exhaustively(stock, target, flags, chosen, program):
    build("clang", flags, chosen, program, "exhaust.c")
    reference = program.with_name("reference")
    build(stock, ["-O2", "-march=native"], [replace(each, lanes=0) for each in chosen], reference,
          "exhaust.c")
    return not subprocess.run([reference, program.with_name("shared"), *target.emulator,
                               program]).returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("stock")
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    parser.add_argument("--every-variant", action="store_true")
    parser.add_argument("--exhaustive", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    scalar = options.folder / "scalar"
    # Functions with the same sizes of input share their random numbers.
    everything = sorted(functions(options.every_variant), key=lambda each: (
        not each.formula.is_total, each.formula.a.bits,
        each.formula.b.bits if each.formula.b else 0))
    build(options.stock, ["-O0", "-fsanitize=signed-integer-overflow,shift-exponent"],
          [replace(each, lanes=0, block=0) for each in everything], scalar)
    expected = hashes([scalar], everything)
    everything = [each for each in everything if each.name in expected or not each.misses]
    misses = [each for each in everything if each.misses]
    distinct = sum(expected[each.name] != expected.get(each.misses) for each in misses)
    faults = [] if distinct > 0.8 * len(misses) else ["too few near misses differ"]
    for name in options.targets:
        target, program = TARGETS[name], options.folder / name
        flags = [*target.flags, "-O2", "-Rpass=bisheng-idioms", "-mllvm", "-bisheng-verify"]
        chosen = [each for each in everything if each.formula.is_total or target.features != DOTS]
        used = build("clang", flags, chosen, program)
        reached = set().union(*(used[each.name] for each in chosen if not each.misses))
        faults += [f"{name}: nothing reaches {entry}"
                   for entry in sorted(entries_of(target).keys() - reached)]
        found = hashes([*target.emulator, program], chosen)
        faults += [f"{name}: {each.name} is wrong: {each.formula.text}"
                   for each in chosen if found[each.name] != expected.get(each.name)]
        if options.exhaustive:
            provers = function_for_each_entry(target, chosen, used)
            faults += [f"{name}: nothing gives {entry} all of its inputs"
                       for entry, each in provers.items() if not each]
            chosen = list(dict.fromkeys(filter(None, provers.values())))
            if not prove_exhaustively(options.stock, target, flags, chosen, program):
                faults.append(f"{name}: some function is wrong on some of all inputs")
        print(f"{name}: {len(chosen)} functions, {len(entries_of(target))} entries")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
