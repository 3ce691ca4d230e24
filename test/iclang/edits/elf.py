"""Reads a 64-bit little-endian relocatable object."""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

SYMTAB, RELA, NOBITS, GROUP = 2, 4, 8, 17
ALLOC, MERGE, STRINGS = 0x2, 0x10, 0x20
LOCAL = 0
SECTION, FILE = 3, 4
RESERVED_INDEX = 0xff00


@dataclass(eq=False)
class Section:
    name: str
    kind: int
    flags: int
    data: bytes
    size: int
    alignment: int
    width: int
    group: str = ""
    symbols: list["Symbol"] = field(default_factory=list)
    relocations: dict[int, "Relocation"] = field(default_factory=dict)


@dataclass(eq=False)
class Symbol:
    name: str
    binding: int
    kind: int
    visibility: int
    section: Section | None
    value: int
    size: int

    @property
    def is_serial(self) -> bool:
        """Says whether the name only tells its place in the compile."""
        return self.binding == LOCAL and bool(re.search(
            r"^$|^[.$]|^__cxx_global_|^GCC_except_table|\.\d+$", self.name))


@dataclass
class Relocation:
    kind: int
    symbol: Symbol
    addend: int


def string_at(data: bytes, offset: int) -> str:
    return data[offset:data.index(0, offset)].decode(errors="replace")


class Object:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        start, count, names = struct.unpack_from("<Q12xHH", data, 0x28)
        headers = list(struct.iter_unpack("<IIQQQQIIQQ", data[start:start + 64 * count]))
        strings = data[headers[names][4]:][:headers[names][5]]
        self.sections = [
            Section(string_at(strings, name), kind, flags,
                    b"" if kind == NOBITS else data[at:at + size], size, alignment, width)
            for name, kind, flags, _, at, size, _, _, alignment, width in headers]
        table = next(each for each in self.sections if each.kind == SYMTAB)
        self.symbols = [
            Symbol(string_at(strings, name), info >> 4, info & 15, other,
                   self.sections[index] if 0 < index < RESERVED_INDEX else None, value, size)
            for name, info, other, index, value, size in struct.iter_unpack("<IBBHQQ", table.data)]
        for symbol in self.symbols:
            if symbol.section:
                symbol.section.symbols.append(symbol)
        for section, (*_, info, _, _) in zip(self.sections, headers):
            if section.kind == RELA:
                self.sections[info].relocations = {
                    at: Relocation(kind, self.symbols[symbol], addend)
                    for at, kind, symbol, addend in struct.iter_unpack("<QIIq", section.data)}
            elif section.kind == GROUP:
                for member, in struct.iter_unpack("<I", section.data[4:]):
                    self.sections[member].group = self.symbols[info].name

    def section(self, name: str) -> Section | None:
        return next((each for each in self.sections if each.name == name), None)


def owner(section: Section | None, offset: int) -> Symbol | None:
    """Returns the function or variable, with a name of its own, that holds a place."""
    named = [each for each in (section.symbols if section else [])
             if not each.is_serial and each.value <= offset <= each.value + each.size]
    return min(named, key=lambda each: (-each.value, each.name)) if named else None


class Cursor:
    """Steps through a section."""

    def __init__(self, section: Section, at: int = 0) -> None:
        self.section, self.at = section, at

    def take(self, size: int) -> bytes:
        self.at += size
        return self.section.data[self.at - size:self.at]

    def fixed(self, size: int) -> int:
        """Reads a number, which may be an offset into another section."""
        relocation = self.section.relocations.get(self.at)
        value = int.from_bytes(self.take(size), "little")
        return relocation.addend if relocation else value

    def leb(self, signed: bool = False) -> int:
        value = shift = 0
        while True:
            byte = self.section.data[self.at]
            self.at += 1
            value |= (byte & 0x7f) << shift
            shift += 7
            if byte < 0x80:
                return value - (1 << shift) if signed and byte & 0x40 else value

    def string(self) -> str:
        return self.take(self.section.data.index(0, self.at) + 1 - self.at)[:-1].decode()

    def pointed_string(self) -> str:
        relocation = self.section.relocations[self.at]
        self.at += 4
        assert relocation.symbol.section
        return string_at(relocation.symbol.section.data, relocation.addend)
