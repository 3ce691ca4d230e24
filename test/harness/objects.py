"""Compiling and linking, repeated only when an input has changed."""

import functools
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.cache import cache_folder, digest, replacing, write_text
from harness.tools import ROOT, cost_of, identity, run


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...] = ()

    @property
    def language_flags(self) -> tuple[str, ...]:
        if self.path.suffix in (".cpp", ".cc"):
            return ("-std=c++17", f"-I{ROOT}")
        return ("-x", "c", "-std=gnu17") if self.path.suffix != ".s" else ()


@dataclass(frozen=True)
class Object:
    path: Path
    compile_seconds: float


def _content(path: Path) -> str:
    if not path.exists():
        return "missing"
    return hashlib.sha256(path.read_bytes()).hexdigest()


_input_content = functools.cache(_content)


def _is_current(record: Path, program: Path) -> bool:
    """Says whether the program and its inputs are as the record has them."""
    if not record.exists():
        return False
    made = json.loads(record.read_text())
    return made["program"] == identity(program) and all(
        _input_content(Path(name)) == content
        for name, content in made["inputs"].items())


def _prerequisites(makefile: Path) -> list[Path]:
    if not makefile.exists():
        return []
    rule = makefile.read_text().replace("\\\n", " ").split(":", 1)[1]
    return [Path(re.sub(r"\\([ #])|\$(\$)", r"\1\2", word))
            for word in re.findall(r"(?:\\.|\S)+", rule)]


def compile_source(program: Path, flags: Sequence[str], source: Source,
                   afresh: bool = False) -> Object:
    """Compiles a file. A rebuilt compiler replaces its own older objects."""
    command = [str(program), *flags, *source.language_flags, *source.flags,
               *["-fPIC"] * ("-fPIE" not in flags), "-c", str(source.path)]
    output = cache_folder() / "objects" / f"{digest(command)}.o"
    record = output.with_suffix(".json")
    if afresh or not output.exists() or not _is_current(record, program):
        record.unlink(missing_ok=True)
        program_identity = identity(program)
        with replacing(output) as draft:
            makefile = draft.with_suffix(".d")
            seconds = cost_of([*command, "-o", draft, "-MD", "-MT", "o",
                               "-MF", makefile]).seconds
            inputs = [source.path, *_prerequisites(makefile)]
        write_text(record, json.dumps({
            "program": program_identity, "seconds": seconds,
            "inputs": {str(path): _input_content(path) for path in inputs}}))
    return Object(output, json.loads(record.read_text())["seconds"])


def link(program: Path, objects: Sequence[Object],
         flags: Sequence[str]) -> Path:
    paths = [each.path for each in objects]
    command: list[str | Path] = [program, *paths, *flags]
    output = cache_folder() / "objects" / digest(command)
    record = output.with_suffix(".inputs")
    inputs = digest(identity(program), *map(_content, paths))
    if not (output.exists() and record.exists()
            and record.read_text() == inputs):
        record.unlink(missing_ok=True)
        with replacing(output) as draft:
            run([*command, "-o", draft])
        write_text(record, inputs)
    return output


def code_size(objects: Sequence[Object]) -> int:
    """Returns the bytes of machine code and constants."""
    table = run(["llvm-size-22", "-A", *(each.path for each in objects)])
    return sum(map(int, re.findall(r"^\.(?:text|rodata)\S*\s+(\d+)", table,
                                   re.MULTILINE)))


def text_size(program: Path) -> int:
    return int(re.findall(r"\.text +(\d+)", run(["llvm-size-22", "-A", program]))[0])
