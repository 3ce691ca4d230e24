"""Provides what an upstream file includes beyond the installed headers."""

import os
import re
import shlex
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness.cache import cache_folder, digest, installed
from harness.tools import identity, run


@dataclass(frozen=True)
class Table:
    """A file that TableGen makes, in a folder of its own with any that it includes."""

    output: Path
    command: tuple[str | Path, ...]

    def make(self) -> None:
        def generate(folder: Path) -> None:
            folder.mkdir()
            run([*self.command, "-o", self.output])

        installed(f"tables/{self.output.parent.name}", generate)


def header_folders(source: Path, file: str) -> list[Path]:
    """The file's own folder, and those above it that belong to its library or target."""
    shared = {".", "llvm", "llvm/lib", "llvm/lib/Target", "clang", "clang/lib", "lld"}
    own, *above = Path(file).parents
    return [source / own, *(source / each for each in above if each.as_posix() not in shared)]


def _declared_tables(upstream: Path, folder: Path) -> Iterator[Table]:
    """The tables that upstream's CMakeLists.txt in a folder makes."""
    script, tablegen = folder / "CMakeLists.txt", upstream / "bin/llvm-tblgen"
    text = re.sub(r"#.*", "", script.read_text()) if script.exists() else ""
    definitions = ""
    for named, call in re.findall(
            r"set\(LLVM_TARGET_DEFINITIONS (\S+)\)|tablegen\(LLVM ([^)]+)\)", text):
        definitions = named or definitions
        if call:
            name, *flags = shlex.split(call)
            key = digest(name, folder, identity(tablegen),
                         [identity(each) for each in sorted(folder.glob("*.td"))])
            yield Table(cache_folder() / "tables" / key / name,
                        (tablegen, *flags, "-I", folder, "-I", upstream / "include",
                         "-I", folder.parent, folder / definitions))


def tables_of(upstream: Path, folders: list[Path], file: Path) -> set[Table]:
    """The tables that a file includes, itself or through headers in `folders`."""
    declared = {table.output.name: table for folder in folders
                for table in _declared_tables(upstream, folder)}
    tables, seen, pending = set(), {file}, [file] if declared else []
    while pending:
        includer = pending.pop()
        for name in re.findall(r'^#include "(.+?)"', includer.read_text(errors="replace"), re.M):
            if name in declared:
                tables.add(declared[name])
            paths = ((folder / name).resolve() for folder in [includer.parent, *folders])
            if (header := next(filter(Path.is_file, paths), None)) and header not in seen:
                seen.add(header)
                pending.append(header)
    return tables


def make_tables(tables: set[Table]) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(Table.make, tables))
