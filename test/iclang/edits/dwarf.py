"""Reads what a debugger would be told by DWARF 4 or 5.

pyelftools 0.29 cannot: it lacks DW_FORM_data16, in which Clang writes each file's checksum.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from iclang.edits.elf import Cursor, Object, Relocation, Section, owner

SUBPROGRAM, VARIABLE = 0x2e, 0x34
NAME, LOW_PC, LOCATION, DECL_LINE, DECL_FILE, DECLARATION = 0x03, 0x11, 0x02, 0x3b, 0x3a, 0x3c
TYPE, SPECIFICATION, ORIGIN, CONSTANT, BYTE_SIZE = 0x49, 0x47, 0x31, 0x1c, 0x0b
STR_OFFSETS_BASE, ADDR_BASE = 0x72, 0x73
MEMBER, ENUMERATOR = 0x0d, 0x28
LOCAL_TAGS = {VARIABLE, 0x05, 0x0a, 0x0b, 0x1d}
FIXED_SIZES = {0x05: 2, 0x06: 4, 0x07: 8, 0x0b: 1, 0x0c: 1, 0x17: 4, 0x19: 0}
STRING_INDEX_SIZES = {0x25: 1, 0x26: 2, 0x27: 3}

# An attribute, its form, and its value if that is implicit.
Field = tuple[int, int, int]


@dataclass(eq=False)
class Entry:
    tag: int
    values: dict[int, Any] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)

    def get(self, name: int) -> Any:
        """Returns an attribute, which may be that of the declaration."""
        source = self.values.get(SPECIFICATION) or self.values.get(ORIGIN)
        return self.values.get(name, source.get(name) if source else None)

    def walk(self) -> Iterator["Entry"]:
        yield self
        for child in self.children:
            yield from child.walk()


def place(relocation: Relocation | None) -> str:
    if relocation is None:
        return "nowhere"
    symbol = relocation.symbol
    found = owner(symbol.section, symbol.value + relocation.addend)
    return f"{found.name}+{symbol.value + relocation.addend - found.value}" if found else "unnamed"


class _Reader:
    def __init__(self, source: Object) -> None:
        self.sections = {each.name: each for each in source.sections}
        self.width = source.address_size
        self.bases = {STR_OFFSETS_BASE: 0, ADDR_BASE: 0}

    def _abbreviations(self, offset: int) -> dict[int, tuple[int, int, list[Field]]]:
        table, shapes = Cursor(self.sections[".debug_abbrev"], offset), {}
        while code := table.leb():
            tag, has_children, fields = table.leb(), table.fixed(1), []
            while (pair := (table.leb(), table.leb())) != (0, 0):
                fields.append((*pair, table.leb(signed=True) if pair[1] == 0x21 else 0))
            shapes[code] = tag, has_children, fields
        return shapes

    def _address(self, index: int) -> str:
        return place(self.sections[".debug_addr"].relocations.get(
            self.bases[ADDR_BASE] + self.width * index))

    def _value(self, info: Cursor, form: int, implicit: int) -> Any:
        if form in FIXED_SIZES:
            return info.fixed(FIXED_SIZES[form])
        if form in STRING_INDEX_SIZES:
            at = self.bases[STR_OFFSETS_BASE] + 4 * info.fixed(STRING_INDEX_SIZES[form])
            # The unit's own strings come before its base.
            return self.bases[STR_OFFSETS_BASE] and Cursor(
                self.sections[".debug_str_offsets"], at).pointed_string()
        match form:
            case 0x01:
                info.at += self.width
                return place(info.section.relocations.get(info.at - self.width))
            case 0x0e:
                return info.pointed_string()
            case 0x13:
                return slice(info.fixed(4))
            case 0x1b:
                return self._address(info.leb())
            case 0x21:
                return implicit
            case 0x0a | 0x18:
                size = info.leb() if form == 0x18 else info.fixed(1)
                at, expression = info.at, info.take(size)
                if expression.startswith(b"\xa1"):
                    return self._address(Cursor(info.section, at + 1).leb())
                relocation = info.section.relocations.get(at + 1) if size > self.width else None
                return place(relocation) if relocation else expression
            case 0x22 | 0x23:
                info.leb()
                return "a list"
        return info.leb(signed=form == 0x0d)

    def unit(self, info: Cursor) -> Entry:
        start = info.at
        info.fixed(4)
        version = info.fixed(2)
        info.take(2 * (version >= 5))
        shapes = self._abbreviations(info.fixed(4))
        info.take(version < 5)
        entries: dict[int, Entry] = {}
        parents = [Entry(0)]
        while len(parents) > 1 or not entries:
            offset = info.at - start
            if not (code := info.leb()):
                parents.pop()
                continue
            tag, has_children, fields = shapes[code]
            entries[offset] = entry = Entry(tag)
            for name, form, implicit in fields:
                entry.values[name] = self._value(info, form, implicit)
                if name in self.bases:
                    self.bases[name] = entry.values[name]
            parents[-1].children.append(entry)
            parents += [entry] * has_children
        for entry in entries.values():
            entry.values = {name: entries[value.stop] if isinstance(value, slice) else value
                            for name, value in entry.values.items()}
        return parents[0].children[0]


def _type(entry: Entry | None) -> str:
    return "" if entry is None else f"{entry.tag:x} {entry.get(NAME)} {_type(entry.get(TYPE))}"


def _describe(entry: Entry) -> str:
    location = entry.values.get(LOCATION)
    inner = [_describe(each) for each in entry.children if each.tag in LOCAL_TAGS]
    return (f"{entry.get(NAME)}:{entry.get(DECL_LINE)} {_type(entry.get(TYPE))} "
            f"{'a list' if isinstance(location, int) else location!r} {sorted(inner)}")


@dataclass
class DebugView:
    """Functions and variables by address, and constants and types by name."""
    placed: set[str] = field(default_factory=set)
    named: dict[str, set[str]] = field(default_factory=dict)


def read_entries(source: Object) -> DebugView:
    view, section = DebugView(), source.section(".debug_info")
    info = Cursor(section) if section else None
    while info and info.at < info.section.size:
        unit = _Reader(source).unit(info)
        outer = {each for scope in unit.walk() if scope.tag in (unit.tag, 0x39)
                 for each in scope.children}
        for entry in unit.walk():
            address = entry.values.get(LOW_PC if entry.tag == SUBPROGRAM else LOCATION)
            if isinstance(address, str) and address not in ("unnamed", "a list"):
                view.placed.add(f"{address}: {_describe(entry)}")
            elif entry in outer and entry.get(DECL_LINE) and entry.get(NAME) and (
                    BYTE_SIZE in entry.values or CONSTANT in entry.values):
                parts = [(each.get(NAME), each.get(DECL_LINE), each.get(CONSTANT))
                         for each in entry.children if each.tag in (MEMBER, ENUMERATOR)
                         # Only the unit that emits a class's vtable describes it.
                         and each.get(NAME) != "_vtable$"]
                view.named.setdefault(entry.get(NAME), set()).add(
                    f"{entry.get(DECL_LINE)} {entry.get(BYTE_SIZE)} {entry.get(CONSTANT)} "
                    # A static member may be described before the others.
                    f"{sorted(parts, key=str)}")
    return view


def _files(table: Cursor, version: int) -> list[str]:
    if version < 5:
        while table.string():
            pass
        files = [""]
        while name := table.string():
            files.append(name)
            table.leb(), table.leb(), table.leb()
        return files
    # A path, the number of its folder, which we leave out, and a checksum.
    readers: dict[int, Callable[[], str]] = {
        0x1f: table.pointed_string, 0x0f: lambda: str(table.leb())[:0],
        0x1e: lambda: "|" + table.take(16).hex()}
    for _ in ("folders", "files"):
        forms = [(table.leb(), table.leb())[1] for _ in range(table.fixed(1))]
        files = ["".join(readers[form]() for form in forms) for _ in range(table.leb())]
    return files


def _rows(table: Cursor) -> Iterator[tuple[str, int, str, int, int]]:
    end = table.fixed(4) + table.at
    version = table.fixed(2)
    table.take(9 if version >= 5 else 7)
    line_base, line_range, opcode_base = table.fixed(1) - 256, table.fixed(1), table.fixed(1)
    operands = table.take(opcode_base - 1)
    files = _files(table, version)
    start, address, file, line, column = "", 0, 1, 1, 0
    while table.at < end:
        opcode = table.fixed(1)
        if opcode >= opcode_base:
            address += (opcode - opcode_base) // line_range
            line += line_base + (opcode - opcode_base) % line_range
        elif opcode == 0:
            size = table.leb()
            if relocation := table.section.relocations.get(table.at + 1):
                start = place(Relocation(0, relocation.symbol, -relocation.symbol.value))
                address = relocation.symbol.value + relocation.addend
            if table.take(size)[0] == 1:
                address, file, line, column = 0, 1, 1, 0
        elif opcode == 8:
            address += (255 - opcode_base) // line_range
        elif operands[opcode - 1]:
            value = table.leb(signed=opcode == 3)
            address += value * (opcode == 2)
            line += value * (opcode == 3)
            file, column = value if opcode == 4 else file, value if opcode == 5 else column
        if opcode == 1 or opcode >= opcode_base:
            yield start, address, files[file], line, column


def read_lines(section: Section | None) -> dict[str, list[tuple[int, str, int, int]]]:
    """Returns the rows of each function: offset, file with checksum, line and column."""
    functions: dict[str, list[tuple[int, str, int, int]]] = {}
    table = Cursor(section) if section else None
    while table and table.at < table.section.size:
        for start, address, file, line, column in _rows(table):
            functions.setdefault(start, []).append((address, file, line, column))
    return functions
