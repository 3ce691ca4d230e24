"""Writes the profile that perf or hiperf would record of some labelled functions.

They run along random paths that avoid every block with a call. The formats are those of
perf_event_open(2), Linux's perf.data-file-format.txt, and hiperf's perf_file_writer.cpp,
perf_file_format.cpp and perf_event_record.cpp.
"""

import argparse
import gzip
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from harness.labels import Block, Elf  # noqa: E402

IP, TID, TIME, CALLCHAIN, PERIOD, BRANCH_STACK, IDENTIFIER = 1, 2, 4, 32, 256, 2048, 1 << 16
MMAP2, SAMPLE, FORK, COMM, USER, EXEC = 10, 9, 7, 3, 2, 1 << 13
TRACE_KIND, TRACE, SPE, INTEL_PT = 70, 71, 4, 1
ANY_BRANCH, ANY_CALL, HW_INDEX = 8, 16, 1 << 17
BASE, PAGE, PARENT, CHILD, STRANGER, EVENT = 0x7F1234560000, 4096, 100, 101, 102, 7

Sample = tuple[int, list[tuple[int, int]]]


def walk(blocks: list[Block], random: Random) -> Iterator[Sample]:
    """Yields an address in each block on the way, and the branches that led to it."""
    index, stack = 0, list[tuple[int, int]]()
    for _ in range(40):
        block = blocks[index]
        if block.size:
            yield block.address + random.randrange(block.size), stack[:16]
        ways = [each for each in block.successors if not blocks[each].calls]
        if not ways:
            return
        index, before = random.choices(ways, [9 if blocks[each].successors else 1
                                              for each in ways])[0], index
        if index != before + 1:
            stack = [(block.address + block.size - 1, blocks[index].address), *stack]


def padded(text: bytes) -> bytes:
    return text + bytes(8 - len(text) % 8)


def record(kind: int, body: bytes, misc: int = USER) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class Writer:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.elf = Elf(options.binary)
        self.is_hiperf = options.format == "hiperf"
        self.path = (options.path or f"/device/{options.binary.name}").encode()
        self.shift = BASE * self.elf.is_shared

    def trailer(self, process: int, time: int) -> bytes:
        return struct.pack("<IIQQ", process, process, time, EVENT)

    def mapping(self, process: int, time: int, path: bytes, offset: int = 0,
                shift: int = 0) -> bytes:
        slack = self.elf.code_address % PAGE
        body = struct.pack("<IIQQQ24xII", process, process,
                           self.shift + shift + self.elf.code_address - slack,
                           self.elf.code_size + slack, offset + self.elf.code_offset - slack, 5, 2)
        return record(MMAP2, body + (path + b"\0" if self.is_hiperf
                                     else padded(path) + self.trailer(process, time)))

    def sample(self, process: int, time: int, sample: Sample) -> bytes:
        address, stack = sample
        words = [EVENT, self.shift + address, process << 32 | process, time, 1000]
        # hiperf --dedup_stack keeps a chain's length, and puts its number last.
        words += [1] if self.is_hiperf else [1, self.shift + address]
        if self.options.stacks:
            words += [len(stack)] + [0] * (not self.is_hiperf)
            for source, target in stack:
                words += [self.shift + source, self.shift + target, 0]
        words += [1] * self.is_hiperf
        return record(SAMPLE, struct.pack(f"<{len(words)}Q", *words))

    def trace(self, samples: list[Sample]) -> bytes:
        """Each record has an address, latencies, events, a data address and a timestamp."""
        context = struct.pack("<BI", 0x64, PARENT) * (self.options.trace == "spe-context")
        packets = b"".join(
            struct.pack("<BQ", 0xB0, 1 << 63 | self.shift + address) + context
            + struct.pack("<2BBHBH2BQBQ2xBQ", 0x49, 0, 0x52, 2, 0x99, 0xB001, 0x21, 0xB0, 1,
                          0xB2, 0x71B0, 0x71, 5) for address, _ in samples)
        packets += bytes(-len(packets) % 8)
        kind = INTEL_PT if self.options.trace == "pt" else SPE
        return (record(TRACE_KIND, struct.pack("<IIQQ", kind, 0, 8, 1)) * (not self.is_hiperf)
                + record(TRACE, struct.pack("<3QIiII", len(packets), 0, 0, 0, -1, 0,
                                            PARENT * self.is_hiperf)) + packets)

    def mappings(self) -> bytes:
        """The kernel names only the package of a library that lies in one."""
        package, named, _ = self.path.partition(b"!")
        found = self.mapping(PARENT, 1, self.path) * (bool(named) or not self.options.packaged)
        for index, offset in enumerate(self.options.packaged):
            found += self.mapping(PARENT, 1, package, offset, index << 24)
        return found

    def records(self, samples: list[Sample]) -> bytes:
        if self.options.trace:
            return self.mappings() + self.trace(samples)
        if not self.options.processes:
            return self.mappings() + b"".join(
                self.sample(PARENT, 10, each) for each in samples) * self.options.repeat
        # Only the child's samples before its exec are of our file. All come before the
        # records that explain them, as another processor's may.
        return b"".join([
            *(self.sample(process, time, each) for each in samples
              for process, time in ((CHILD, 10), (CHILD, 30), (STRANGER, 10), (PARENT, 50))),
            record(COMM, struct.pack("<II8s", CHILD, CHILD, b"other") + self.trailer(CHILD, 20),
                   USER | EXEC),
            record(FORK, struct.pack("<4IQ", CHILD, PARENT, CHILD, PARENT, 2)
                   + self.trailer(PARENT, 2)),
            self.mapping(PARENT, 40, b"/device/other"), self.mapping(PARENT, 1, self.path),
            self.mapping(STRANGER, 1, b"/device/other")])

    def attributes(self) -> bytes:
        stacks = self.options.stacks
        kinds = stacks and (ANY_CALL if self.options.calls_only else ANY_BRANCH)
        return struct.pack(
            "<IIQQQQQ24xQ32x", 0, 112, 0, 1000,
            IP | TID | TIME | CALLCHAIN | PERIOD | IDENTIFIER | BRANCH_STACK * stacks, 0, 1 << 18,
            kinds | HW_INDEX * (stacks and not self.is_hiperf))

    def features(self) -> dict[int, bytes]:
        def text(value: bytes) -> bytes:
            return struct.pack("<I", len(value) + 1) + value + b"\0"

        identity = self.elf.build_id
        if self.options.packaged and b"!" not in self.path:
            identity = b""
        if not self.is_hiperf:
            return {2: record(67, struct.pack("<i20sI", -1, identity, len(identity))
                              + padded(self.path), USER | 1 << 15)}
        files = [text(path) + struct.pack("<IQQ", 3, 0, 0) + text(hexadecimal)
                 + struct.pack("<IQI", 1, 0x1000, 4) + text(b"symbol")
                 for path, hexadecimal in ((b"[kernel.kallsyms]", b""),
                                           (self.path, identity.hex().encode()))]
        return {192: struct.pack("<I", len(files)) + b"".join(files),
                194: text(b"Sat Jan  2 10:00:00 2027"), 197: bytes(4)}

    def file(self, samples: list[Sample]) -> bytes:
        data, features = self.records(samples), self.features()
        events = self.attributes() + struct.pack("<QQ", 104, 8)
        start = 112 + len(events)
        place, table = start + len(data) + 16 * len(features), b""
        for content in features.values():
            table += struct.pack("<QQ", place, len(content))
            place += len(content)
        header = struct.pack("<8s6Q16x", b"PERFILE2", 104, len(events), 112, len(events), start,
                             len(data)) + sum(1 << bit for bit in features).to_bytes(32, "little")
        return b"".join([header, struct.pack("<Q", EVENT), events, data, table,
                         *features.values()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("functions", nargs="+", help="NAME, or NAME:N for the Nth of that name")
    parser.add_argument("-o", dest="output", type=Path, required=True)
    parser.add_argument("--format", choices=["perf", "hiperf"], default="perf")
    parser.add_argument("--path", help="what the profile calls the binary")
    parser.add_argument("--packaged", type=int, action="append", default=[],
                        help="its offset in its package; again for another of the same size")
    parser.add_argument("--trace", choices=["spe", "spe-context", "pt"])
    parser.add_argument("--repeat", type=int, default=1)
    parser.add_argument("--samples", type=int, help="keep this many")
    for flag in ("--stacks", "--calls-only", "--processes", "--gzip"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()

    writer, random, samples = Writer(options), Random(1), list[Sample]()
    for wanted in options.functions:
        name, _, which = wanted.partition(":")
        blocks = [each for each in writer.elf.functions() if each.name == name][
            int(which or 0)].blocks
        samples += [sample for _ in range(100) for sample in walk(blocks, random)]
    content = writer.file(samples[:options.samples])
    options.output.write_bytes(gzip.compress(content) if options.gzip else content)


if __name__ == "__main__":
    main()
