"""Reads what -fpropeller-label puts in a binary; llvm/bisheng/Propeller/Labels.h has the format."""

import io
from dataclasses import dataclass
from pathlib import Path

from harness.elf import read_elf

EXECUTABLE = 1


@dataclass(frozen=True)
class Block:
    address: int
    size: int
    successors: list[int]
    calls: int


@dataclass(frozen=True)
class Function:
    name: str
    source_hash: int
    shape: int
    pieces: int
    blocks: list[Block]


class Elf:
    """A linked file."""

    def __init__(self, path: Path) -> None:
        self._file = read_elf(path)
        self.is_shared = self._file["e_type"] == "ET_DYN"
        self.code_offset, self.code_address, self.code_size = next(
            (load["p_offset"], load["p_vaddr"], load["p_filesz"])
            for load in self._file.iter_segments("PT_LOAD") if load["p_flags"] & EXECUTABLE)

    @property
    def build_id(self) -> bytes:
        note, = self._file.get_section_by_name(".note.gnu.build-id").iter_notes()
        return bytes.fromhex(note["n_desc"])

    def functions(self) -> list[Function]:
        records = self._file.get_section_by_name(".propeller.functions").data()
        reader = _Reader(records)
        found = []
        while reader.tell() < len(records):
            found.append(reader.function())
        return found


class _Reader(io.BytesIO):
    def fixed(self, size: int) -> int:
        return int.from_bytes(self.read(size), "little")

    def number(self) -> int:
        byte = self.fixed(1)
        return byte if byte < 128 else byte - 128 + (self.number() << 7)

    def block(self, starts: list[int]) -> Block:
        address, size = starts[self.number()] + self.number(), self.number()
        self.number(), self.fixed(1)
        successors = [(self.number(), self.number())[0] for _ in range(self.number())]
        return Block(address, size, successors, len(self.read(4 * self.number())) // 4)

    def function(self) -> Function:
        self.read(5)
        source_hash, shape = self.fixed(8), self.fixed(8)
        name = b"".join(iter(lambda: self.read(1), b"\0")).decode()
        self.read(1)
        starts = [(self.fixed(8), self.number())[0] for _ in range(self.number())]
        return Function(name, source_hash, shape, len(starts),
                        [self.block(starts) for _ in range(self.number())])
