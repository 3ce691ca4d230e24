"""A program under construction, and the structure that it is about."""

from dataclasses import dataclass, field
from random import Random
from textwrap import dedent

_SCALARS = {"uint8_t": 1, "uint16_t": 2, "uint32_t": 4, "uint64_t": 8, "float": 4, "double": 8}
_HEADER = """\
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
extern uint64_t checksum;
extern volatile int zero;
static inline void mix(uint64_t value) { checksum = checksum * 1099511628211u + value; }
"""


@dataclass(frozen=True)
class Field:
    path: str
    type: str
    offset: int
    # Zero for a scalar.
    length: int = 0

    @property
    def width(self) -> int:
        """Of a scalar, or of one element."""
        return _SCALARS.get(self.type, 1)

    def at(self, element: str, index: str = "i") -> str:
        """An lvalue in `element`, which ends in '.' or '->'."""
        return element + self.path + (f"[(unsigned)({index}) % {self.length}]" * bool(self.length))

    def fit(self, value: str) -> str:
        """A value that converts to and from an integer exactly."""
        return f"({self.type})((uint64_t)({value}) % 1021)"


class Structure:
    """The type E. It has no padding, so all its bytes have values."""

    def __init__(self, random: Random, pointer_size: int, links: list[str]) -> None:
        self.fields: list[Field] = []
        self.bit_fields: list[Field] = []
        self.text: Field | None = None
        self.has_inner = False
        self.link_bytes: set[int] = set()
        self.members: list[str] = []
        self.size = 0
        self._inner = ""
        kinds = ["scalar"] * random.randint(3, 9) + links + [
            kind for kind in ("array", "array", "text", "inner", "bits") if random.random() < 0.5]
        random.shuffle(kinds)
        for number, kind in enumerate(kinds):
            name, scalar = f"f{number}", random.choice(list(_SCALARS))
            if kind in links:
                at = self._place(f"struct E *{kind}", pointer_size, pointer_size)
                self.link_bytes.update(range(at, at + pointer_size))
            elif kind == "text":
                length = random.choice([12, 16, 21, 40])
                self.text = Field(name, "char", self._place(f"char {name}[{length}]", length, 1),
                                  length)
            elif kind == "bits":
                at = self._place(f"uint32_t {name}a : 11, {name}b : 21", 4, 4)
                self.bit_fields = [Field(name + part, "uint32_t", at) for part in "ab"]
            elif kind == "inner":
                self.has_inner = True
                size = _SCALARS[scalar]
                self._inner = f"typedef struct {{ {scalar} x, y, z; }} Inner;\n"
                at = self._place("Inner inner", 3 * size, size)
                self.fields += [Field(f"inner.{part}", scalar, at + index * size)
                                for index, part in enumerate("xyz")]
            else:
                length = random.randint(2, 9) if kind == "array" else 0
                size = _SCALARS[scalar]
                at = self._place(f"{scalar} {name}" + f"[{length}]" * bool(length),
                                 size * max(length, 1), size)
                self.fields.append(Field(name, scalar, at, length))
        self._align(8)
        self.attributes = ""

    def _align(self, alignment: int) -> None:
        while self.size % alignment:
            self.members.append(f"uint8_t gap{self.size}")
            self.size += 1

    def _place(self, declaration: str, size: int, alignment: int) -> int:
        self._align(alignment)
        self.members.append(declaration)
        self.size += size
        return self.size - size

    @property
    def scalars(self) -> list[Field]:
        return [each for each in self.fields if not each.length]

    def definition(self) -> str:
        members = "".join(f"  {each};\n" for each in self.members)
        return f"{self._inner}typedef struct {self.attributes} E {{\n{members}}} E;\n"


@dataclass
class Program:
    random: Random
    is_cxx: bool
    pointer_size: int
    header: str = _HEADER
    # The last is compiled to machine code, if it holds anything.
    files: dict[str, str] = field(default_factory=lambda: dict.fromkeys(
        ("main", "first", "second", "native"), ""))
    # The body of main.
    steps: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    script: str = ""
    escape: str = ""
    # What is unusual about the data, for the count of what was reached.
    traits: set[str] = field(default_factory=set)
    _names: int = 0

    def name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    def _any_file(self) -> str:
        return self.random.choice(["main", "first", "second"])

    def function(self, result: str, parameters: str, body: str, file: str = "",
                 opaque: bool = False) -> str:
        """Defines a function in some file, and returns its name."""
        name = self.name("routine")
        signature = f"{result} {name}({parameters})"
        keep = "__attribute__((noinline)) " * (opaque or self.random.random() < 0.4)
        self.header += signature + ";\n"
        self.files[file or self._any_file()] += f"{keep}{signature} {{\n{dedent(body)}\n}}\n"
        return name

    def variable(self, declaration: str, attributes: str = "", value: str = "") -> None:
        self.header += f"extern {declaration};\n"
        self.files[self._any_file()] += f"{attributes} {declaration}{value};\n"

    def sources(self, main_body: str) -> dict[str, str]:
        suffix = ".cpp" if self.is_cxx else ".c"
        self.files["main"] += ("uint64_t checksum;\nvolatile int zero;\nint main(void) {\n"
                               f"{main_body}\n}}\n")
        return {"shared.h": self.header} | {
            name + suffix: f'#include "shared.h"\n{text}' for name, text in self.files.items()
            if text}
