"""Compares a merged object with a fresh one, as far as order and numbering allow."""

import hashlib
import re
from os.path import commonprefix
from pathlib import Path

from iclang.edits import dwarf
from iclang.edits.elf import (ALLOC, MERGE, STRINGS, Cursor, Object, Relocation, Section, Symbol,
                              owner)

INIT_AND_FINI = ("SHT_INIT_ARRAY", "SHT_FINI_ARRAY")
# AddressSanitizer's names for globals and their groups hold serial numbers and a hash.
NUMBERING = re.compile(r"(\.\d+)?(\.[0-9a-f]{32})?$")


class _Image:
    """An object's contents, with what has no lasting name spelled out in place."""

    def __init__(self, path: Path) -> None:
        self.object = Object(path)
        self._folder = path.parent
        self._frames: dict[Section | None, list[tuple[Section, int]]] = {}
        self._spelled: dict[Section, str] = {}
        for name in ".eh_frame", ".debug_frame":
            if table := self.object.section(name):
                self._read_frames(table)
        for section in self.object.sections:
            # Each ends in the global's tag, as may the global's padding.
            if any(each.name == "hwasan_globals" for each in section.attached):
                for each in section, *section.attached:
                    each.data = each.data[:-1]

    def _read_frames(self, table: Section) -> None:
        records = Cursor(table)
        while records.at < table.size:
            begin, length, common = records.at, records.fixed(4), records.fixed(4)
            if code := table.relocations.get(records.at):
                common = begin + 4 - common if table.flags & ALLOC else common
                self._frames.setdefault(code.symbol.section, []).extend(
                    [(table, begin), (table, common)])
            records.at = begin + 4 + length

    def _target(self, relocation: Relocation) -> str:
        symbol, section = relocation.symbol, relocation.symbol.section
        offset = symbol.value + relocation.addend
        if not (symbol.is_serial and section):
            return f"{symbol.name}{relocation.addend:+}"
        if named := owner(section, symbol.value):
            return f"{named.name}{offset - named.value:+}"
        if (named := owner(section, offset)) and named.name.startswith("_GLOBAL__sub_I_"):
            return f"{named.name}{offset - named.value:+}"
        if section.flags & MERGE:
            at = offset if symbol.kind == "STT_SECTION" else symbol.value
            rest = section.data[at:]
            piece = rest.partition(bytes(section.width))[0] if section.flags & STRINGS else rest[
                :section.width]
            return f"{piece!r}{offset - at:+}"
        return f"{hashlib.md5(self.contents(section).encode()).hexdigest()[:8]}{offset:+}"

    def _slice(self, section: Section, begin: int, end: int) -> str:
        places = section.relocations if end - begin == section.size else range(begin, end)
        # The padding of an unwind record depends on its place.
        return section.data[begin:end].rstrip(b"\0").hex() + "".join(
            f" {at - begin}:{each.kind}:{self._target(each)}"
            for at in places if (each := section.relocations.get(at)))

    def contents(self, section: Section) -> str:
        if section not in self._spelled:
            self._spelled[section] = "itself"
            text = (f"{section.kind} {section.flags} {section.size} {section.alignment} "
                    f"{NUMBERING.sub('', section.group)} {self._slice(section, 0, section.size)}")
            for other in section.attached:
                text += f" {other.kind} " + re.sub(
                    r"\.\d+'", "'", self._slice(other, 0, other.size))
            for table, at in self._frames.get(section, []):
                end = at + 4 + Cursor(table, at).fixed(4)
                text += f" {table.name} {self._slice(table, at + 8, end)}"
            # Functions of one name share this string, which is named after the first.
            self._spelled[section] = re.sub(r"__func__\.[\w$]+", "__func__", text)
        return self._spelled[section]

    def _symbol(self, symbol: Symbol) -> str:
        text = f"{symbol.binding} {symbol.kind} {symbol.visibility} {symbol.value} {symbol.size}"
        return f"{text} {self.contents(symbol.section)}" if symbol.section else text

    def facts(self) -> dict[str, object]:
        found: dict[str, object] = {}
        for symbol in self.object.symbols:
            is_signature = symbol.section and not symbol.section.flags & ALLOC
            # HWASan may leave this unused. The unwind records show where it is used.
            is_thunk = symbol.name == "__hwasan_personality_thunk"
            if not (symbol.is_serial or symbol.kind == "STT_FILE" or is_signature or is_thunk):
                name = f"symbol {symbol.name}"
                found[name] = "defined twice" if name in found else self._symbol(symbol)
        found["order of initialisation"] = [
            (each.name, self.contents(each)) for each in self.object.sections
            if each.kind in INIT_AND_FINI]
        lines = dwarf.read_lines(self.object.section(".debug_line"))
        for start, rows in lines.items():
            found[f"lines of {start}"] = sorted(
                (at, file.rpartition("|")[0] or file, line, column)
                for at, file, line, column in rows)
        # LLVM gives either every file of a unit a checksum, or none.
        for file in {row[1] for rows in lines.values() for row in rows if "|" in row[1]}:
            name, checksum = file.split("|")
            path = self._folder / name
            if path.exists() and checksum != hashlib.md5(path.read_bytes()).hexdigest():
                found[f"checksum of {name}"] = "wrong"
        return found


def contrast(ours: str, fresh: str) -> str:
    """Shows two texts from about where they part."""
    start = max(len(commonprefix([ours, fresh])) - 80, 0)
    return f"  ours:  {ours[start:][:240]!r}\n  fresh: {fresh[start:][:240]!r}"


def differences(merged: Path, fresh: Path) -> dict[str, str]:
    """Returns what differs, with both values."""
    ours, theirs = _Image(merged), _Image(fresh)
    have, want = ours.facts(), theirs.facts()
    shown, expected = dwarf.read_entries(ours.object), dwarf.read_entries(theirs.object)
    for facts, view in (have, shown), (want, expected):
        for entry in sorted(view.placed):
            name = "debug entry of " + entry.partition(":")[0]
            facts[name] = f"{facts.get(name, '')} {entry}"
    # Two units may describe more types than one would, but none that is out of date.
    for name, definitions in expected.named.items():
        have[f"debug entry of {name}"] = shown.named.get(name)
        want[f"debug entry of {name}"] = definitions
    return {name: contrast(str(have.get(name)), str(want.get(name)))
            for name in sorted(have.keys() | want.keys()) if have.get(name) != want.get(name)}
