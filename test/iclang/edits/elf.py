"""Reads a little-endian relocatable object."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.elf import read_elf

ALLOC, MERGE, STRINGS, LINK_ORDER = 0x2, 0x10, 0x20, 0x80
# A function may follow UBSan's hash of its type, and its address is odd in Thumb code.
MAX_PREFIX = 9
# HWAddressSanitizer numbers the globals of a compile in the top byte of their addresses.
UNTAGGED_BITS = 56
# R_ARM_ABS32 and R_ARM_PREL31.
ARM_WORD_BITS = {2: 32, 42: 31}


@dataclass(eq=False)
class Section:
    name: str
    kind: str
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
    binding: str
    kind: str
    visibility: str
    section: Section | None
    value: int
    size: int

    @property
    def is_serial(self) -> bool:
        """Says whether the name only tells its place in the compile."""
        return self.binding == "STB_LOCAL" and bool(re.search(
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
        file = read_elf(path)
        self.address_size: int = file.elfclass // 8
        parsed = list(file.iter_sections())
        self.sections = [
            Section(each.name, each["sh_type"], each["sh_flags"],
                    b"" if each["sh_type"] == "SHT_NOBITS" else each.data(), each.data_size,
                    each["sh_addralign"], each["sh_entsize"]) for each in parsed]
        table = next(each for each in parsed if each["sh_type"] == "SHT_SYMTAB")
        self.symbols = [self._symbol(each) for each in table.iter_symbols()]
        for section, each in zip(self.sections, parsed):
            if section.kind in ("SHT_REL", "SHT_RELA"):
                self._relocate(self.sections[each["sh_info"]], each)
            elif section.kind == "SHT_GROUP":
                for member in memoryview(section.data).cast("I")[1:]:
                    self.sections[member].group = self.symbols[each["sh_info"]].name
            elif section.flags & LINK_ORDER:
                self.sections[each["sh_link"]].attached.append(section)

    def _symbol(self, entry: Any) -> Symbol:
        info, index = entry["st_info"], entry["st_shndx"]
        symbol = Symbol(entry.name, info.bind, info.type, str(dict(entry["st_other"])),
                        self.sections[index] if isinstance(index, int) else None,
                        entry["st_value"] % (1 << UNTAGGED_BITS), entry["st_size"])
        if symbol.section:
            symbol.section.symbols.append(symbol)
        return symbol

    def _relocate(self, target: Section, table: Any) -> None:
        """On 32-bit Arm, moves the addends of plain words out of the bytes."""
        data = bytearray(target.data)
        for each in table.iter_relocations():
            at, kind, addend = each["r_offset"], each["r_info_type"], 0
            if each.is_RELA():
                addend = _signed(each["r_addend"], UNTAGGED_BITS)
            elif bits := ARM_WORD_BITS.get(kind):
                word = int.from_bytes(data[at:at + 4], "little")
                addend = _signed(word, bits)
                data[at:at + 4] = (word >> bits << bits).to_bytes(4, "little")
            target.relocations[at] = Relocation(kind, self.symbols[each["r_info_sym"]], addend)
        target.data = bytes(data)

    def section(self, name: str) -> Section | None:
        return next((each for each in self.sections if each.name == name), None)


def owner(section: Section | None, offset: int) -> Symbol | None:
    """Returns the function or variable, with a name of its own, that holds a place."""
    def start(each: Symbol) -> int:
        return 0 if each.kind == "STT_FUNC" and each.value <= MAX_PREFIX else each.value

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
