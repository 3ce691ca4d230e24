"""Reads a little-endian relocatable object."""

import re
import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path

SYMTAB, RELA, NOBITS, REL, GROUP = 2, 4, 8, 9, 17
ALLOC, MERGE, STRINGS, LINK_ORDER, COMPRESSED = 0x2, 0x10, 0x20, 0x80, 0x800
LOCAL = 0
FUNCTION, SECTION, FILE = 2, 3, 4
# A function may follow UBSan's hash of its type, and its address is odd in Thumb code.
MAX_PREFIX = 9
RESERVED_INDEX = 0xff00
# HWAddressSanitizer numbers the globals of a compile in the top byte of their addresses.
UNTAGGED_BITS = 56
# R_ARM_ABS32 and R_ARM_PREL31.
ARM_WORD_BITS = {2: 32, 42: 31}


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
    attached: list["Section"] = field(default_factory=list)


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
            r"^$|^[.$]|^__cxx_global_|^GCC_except_table|\.\d+$|"
            # Private constants, to which AddressSanitizer gives symbols.
            r"^__(func__|FUNCTION__|PRETTY_FUNCTION__|const)\.|^constinit$|^___asan_gen_",
            self.name))


@dataclass
class Relocation:
    kind: int
    symbol: Symbol
    addend: int


def string_at(data: bytes, offset: int) -> str:
    return data[offset:data.index(0, offset)].decode(errors="replace")


def _signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


class Object:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        self.address_size = 4 * data[4]
        wide = self.address_size == 8
        start, count, names = (struct.unpack_from("<Q12xHH", data, 0x28) if wide
                               else struct.unpack_from("<I12xHH", data, 0x20))
        row = struct.Struct("<IIQQQQIIQQ" if wide else "<10I")
        headers = list(row.iter_unpack(data[start:start + row.size * count]))
        strings = data[headers[names][4]:][:headers[names][5]]
        self.sections = [
            Section(string_at(strings, name), kind, flags,
                    b"" if kind == NOBITS else data[at:at + size], size, alignment, width)
            for name, kind, flags, _, at, size, _, _, alignment, width in headers]
        for section in self.sections:
            if section.flags & COMPRESSED:
                section.data = zlib.decompress(section.data[3 * self.address_size:])
                section.size = len(section.data)
        self._read_symbols(strings)
        for section, (*_, link, info, _, _) in zip(self.sections, headers):
            if section.kind == RELA:
                self.sections[info].relocations = {
                    at: Relocation(kind, self.symbols[symbol], _signed(addend, UNTAGGED_BITS))
                    for at, kind, symbol, addend in struct.iter_unpack("<QIIq", section.data)}
            elif section.kind == REL:
                self._read_arm_relocations(section, self.sections[info])
            elif section.kind == GROUP:
                for member, in struct.iter_unpack("<I", section.data[4:]):
                    self.sections[member].group = self.symbols[info].name
            elif section.flags & LINK_ORDER:
                self.sections[link].attached.append(section)

    def _read_symbols(self, strings: bytes) -> None:
        table = next(each for each in self.sections if each.kind == SYMTAB).data
        rows = (list(struct.iter_unpack("<IBBHQQ", table)) if self.address_size == 8 else
                [(name, *rest, value, size)
                 for name, value, size, *rest in struct.iter_unpack("<IIIBBH", table)])
        self.symbols = [
            Symbol(string_at(strings, name), info >> 4, info & 15, other,
                   self.sections[index] if 0 < index < RESERVED_INDEX else None,
                   value % (1 << UNTAGGED_BITS), size)
            for name, info, other, index, value, size in rows]
        for symbol in self.symbols:
            if symbol.section:
                symbol.section.symbols.append(symbol)

    def _read_arm_relocations(self, table: Section, target: Section) -> None:
        """Moves the addends of plain words out of the bytes."""
        data = bytearray(target.data)
        for at, info in struct.iter_unpack("<II", table.data):
            addend, kind = 0, info & 0xff
            if bits := ARM_WORD_BITS.get(kind):
                word, = struct.unpack_from("<I", data, at)
                addend = _signed(word, bits)
                struct.pack_into("<I", data, at, word >> bits << bits)
            target.relocations[at] = Relocation(kind, self.symbols[info >> 8], addend)
        target.data = bytes(data)

    def section(self, name: str) -> Section | None:
        return next((each for each in self.sections if each.name == name), None)


def owner(section: Section | None, offset: int) -> Symbol | None:
    """Returns the function or variable, with a name of its own, that holds a place."""
    def start(each: Symbol) -> int:
        return 0 if each.kind == FUNCTION and each.value <= MAX_PREFIX else each.value

    named = [each for each in (section.symbols if section else [])
             if not each.is_serial and start(each) <= offset <= each.value + each.size]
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
