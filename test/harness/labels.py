"""Reads what -fpropeller-label puts in a binary; llvm/Propeller/Labels.h has the format."""

import io
import struct
from dataclasses import dataclass
from pathlib import Path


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
    """A linked 64-bit little-endian file."""

    def __init__(self, path: Path) -> None:
        self.image = path.read_bytes()
        segments, sections = struct.unpack_from("<2Q", self.image, 32)
        segment_count, _, count, names = struct.unpack_from("<4H", self.image, 56)
        headers = [struct.unpack_from("<I20xQQ", self.image, sections + 64 * index)
                   for index in range(count)]
        self.sections = {
            self.image[headers[names][1] + name:].split(b"\0", 1)[0].decode():
            self.image[offset:offset + size] for name, offset, size in headers}
        loads = [struct.unpack_from("<IIQQ8xQ", self.image, segments + 56 * index)
                 for index in range(segment_count)]
        self.code_offset, self.code_address, self.code_size = next(
            load[2:] for load in loads if load[0] == 1 and load[1] & 1)

    @property
    def build_id(self) -> bytes:
        return self.sections[".note.gnu.build-id"][16:]

    def functions(self) -> list[Function]:
        records = self.sections[".propeller.functions"]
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
