"""Decides from x86-64 machine code which TSVC loops were vectorized.

Compilers' own reports cannot be compared. Here a function counts when a packed
computation or store lies on a cycle of its control flow, other than the cycle
that repeats the whole test.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from harness.tools import run

# Bitwise operations and blends are left out, as scalar code uses them too.
_PACKED = re.compile(
    r"v?(add|sub|mul|div|min|max|sqrt|cmp\w*|gather\w|maskmov)p[sd]\s"
    r"|v?p(add|sub|mul|min|max|cmpgt|gather|maskmov)\w+\s"
    r"|v?mov(ups|aps|upd|apd|dqu|dqa|ntps)\s+%[xy]mm\d+, \S*\((?!%rsp)")


@dataclass(frozen=True)
class _Instruction:
    address: int
    text: str


def _functions(library: Path) -> dict[str, list[_Instruction]]:
    listing = run(["llvm-objdump-22", "-d", "--no-show-raw-insn", library])
    functions: dict[str, list[_Instruction]] = {}
    body: list[_Instruction] = []
    for line in listing.splitlines():
        if label := re.fullmatch(r"\w+ <(.*)>:", line):
            body = functions.setdefault(label[1], [])
        elif code := re.match(r"\s+([0-9a-f]+):\s+(.*)", line):
            body.append(_Instruction(int(code[1], 16), code[2]))
    return functions


def _has_vector_loop(body: list[_Instruction]) -> bool:
    index_of = {each.address: index for index, each in enumerate(body)}

    def successors(index: int) -> list[int]:
        text = body[index].text
        if re.match(r"ret|call.*<dummy", text):
            return []
        jump = re.match(r"j\w+\s+0x(\w+)", text)
        taken = index_of.get(int(jump[1], 16)) if jump else None
        falls = not text.startswith("jmp") and index + 1 < len(body)
        return ([index + 1] if falls else []) + (
            [] if taken is None else [taken])

    def is_on_cycle(start: int) -> bool:
        seen: set[int] = set()
        pending = successors(start)
        while pending and start not in seen:
            index = pending.pop()
            if index not in seen:
                seen.add(index)
                pending += successors(index)
        return start in seen

    return any(_PACKED.match(each.text) and is_on_cycle(index)
               for index, each in enumerate(body))


def vectorized_functions(library: Path, names: list[str]) -> list[str]:
    """Returns those of `names` that have a vector loop, or call one."""
    functions = _functions(library)

    def with_callees(name: str) -> set[str]:
        mentioned = {callee for each in functions[name]
                     for callee in re.findall(r"<([\w.]+)>$", each.text)}
        return {name} | mentioned & functions.keys()

    return [name for name in names
            if any(_has_vector_loop(functions[each])
                   for each in with_callees(name))]
