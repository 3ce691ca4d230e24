"""Puts a program together. Those with odd numbers let a layout escape."""

from random import Random

from differential.sharing import grids, structures
from differential.sharing.escapes import Escapes
from differential.sharing.program import Program, Structure


def _about_structure(program: Program, count: int, escapes: bool) -> None:
    random = program.random
    is_linked = random.random() < 0.3
    links = ["next", "peer", "other"] if is_linked else ["peer"] * (random.random() < 0.3)
    structure = Structure(random, program.pointer_size, links)
    # The definition goes first, but an escape may still change it.
    start, program.header = program.header, ""
    ways = Escapes(program, structure)
    table = {name: ("", way) for name, way in ways.table().items()}
    if not is_linked:
        table |= ways.by_symbol()
    # These leave a layout free to change, so there is more that can go wrong.
    often = ["stray subscript", "long string"] * 4
    program.escape = random.choice([*table, *often]) if escapes else ""
    attributes, leak = table.get(program.escape, ("", str))
    if is_linked:
        structures.nodes(program, structure, leak)
    else:
        structures.arrays(program, structure, count, attributes, leak)
    program.header = start + structure.definition() + program.header


def generate(seed: int, number: int, pointer_size: int) -> tuple[Program, dict[str, str]]:
    """Also returns the text of each file."""
    random = Random(f"{seed}/layouts/{number}")
    # There is no C++ library for the 32-bit targets.
    program = Program(random, random.random() < 0.25 and pointer_size == 8, pointer_size)
    escapes = number % 2 == 1
    count = random.choice([9, 17, 64, 100, 700, 1500])
    if random.random() < 0.2:
        program.escape = "flat walk" * escapes
        grids.grids(program, random.choice(grids.FLAT_WALKS) * escapes)
    else:
        _about_structure(program, count, escapes)
    if program.is_cxx:
        grids.classes(program, has_stranger=escapes)
    return program, program.sources("\n".join([
        f"int n = {count}{random.choice(['', ' - zero'])};", *program.steps,
        'printf("%llu\\n", (unsigned long long)checksum);', "return 0;"]))
