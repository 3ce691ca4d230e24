"""A random program, and the edits that a user might make to it."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from iclang.edits import parts


@dataclass
class Statement:
    text: str
    needs: set[str] = field(default_factory=set)


@dataclass
class Declaration:
    name: str
    kind: parts.Kind
    # One for each #N, #T and #P in its text, and one for each #B.
    values: list[str]
    bodies: list[list[Statement]]
    comment: str = ""


class Program:
    def __init__(self, seed: str, is_cxx: bool) -> None:
        self.random = random.Random(seed)
        self.is_cxx = is_cxx
        self.declarations: list[Declaration] = []
        self.main: list[Statement] = []
        self.heading = self.header_tail = self.fault = ""
        self._names = 0
        for _ in range(self.random.randint(8, 16)):
            self._insert(len(self.declarations))

    def _value(self, mark: str, name: str = "") -> str:
        choices = {"#N": [str(self.random.randrange(1, 256))], "#T": parts.TYPES,
                   "#P": [name, "int"]}
        return self.random.choice(choices[mark])

    def _fill(self, text: str) -> str:
        return re.sub("#[NT]", lambda mark: self._value(mark[0]), text)

    def _use(self, used: Declaration, needs: set[str]) -> str:
        needs.add(used.name)
        return self.random.choice(used.kind.uses).replace("@", used.name)

    def _expression(self, place: int, needs: set[str]) -> str:
        usable = [each for each in self.declarations[:place] if each.kind.uses]
        chance = self.random.random()
        if usable and chance < 0.6:
            return self._use(self.random.choice(usable), needs)
        if chance < 0.94:
            return self.random.choice(parts.CXX_EXPRESSIONS if self.is_cxx else parts.C_EXPRESSIONS)
        return self.random.choice(parts.CXX_RARE if self.is_cxx else parts.C_RARE)

    def _statement(self, place: int) -> Statement:
        needs: set[str] = set()
        text = self.random.choice(parts.CXX_STATEMENTS if self.is_cxx else parts.C_STATEMENTS)
        return Statement(
            self._fill(re.sub("#E", lambda _: self._expression(place, needs), text)), needs)

    def _insert(self, place: int) -> None:
        kinds = parts.CXX_KINDS if self.is_cxx else parts.C_KINDS
        # Many are plain functions, as in real files.
        chance = self.random.random()
        kind = self.random.choice(
            kinds[:4] if chance < 0.4 else kinds if chance < 0.99 else parts.SYNONYMS)
        self._names += 1
        name = f"n{self._names}"
        added = Declaration(
            name, kind, [self._value(mark, name) for mark in re.findall("#[NTP]", kind.text)],
            [[self._statement(place) for _ in range(self.random.randint(0, 3))]
             for _ in range(kind.text.count("#B"))])
        self.declarations.insert(place, added)
        if kind.uses and self.random.random() < 0.85:
            needs: set[str] = set()
            call = Statement(self._fill(f"r += {self._use(added, needs)};"), needs)
            self.random.choice(self._bodies(place + 1))[1].append(call)

    def _bodies(self, first: int = 0) -> list[tuple[int, list[Statement]]]:
        return [(place, body) for place, each in enumerate(self.declarations) if place >= first
                for body in each.bodies] + [(len(self.declarations), self.main)]

    def add_statement(self) -> None:
        place, body = self.random.choice(self._bodies())
        body.insert(self.random.randint(0, len(body)), self._statement(place))
        del body[6:]

    def remove_statement(self) -> None:
        body = self.random.choice(self._bodies())[1]
        if body:
            body.pop(self.random.randrange(len(body)))

    def add_declaration(self) -> None:
        self._insert(self.random.randint(0, len(self.declarations)))

    def remove_declaration(self) -> None:
        if len(self.declarations) > 8:
            gone = self.declarations.pop(self.random.randrange(len(self.declarations)))
            for _, body in self._bodies():
                body[:] = [each for each in body if gone.name not in each.needs]

    def change_declaration(self) -> None:
        chosen = self.random.choice(self.declarations)
        if chosen.values:
            index = self.random.randrange(len(chosen.values))
            mark = re.findall("#[NTP]", chosen.kind.text)[index]
            chosen.values[index] = self._value(mark, chosen.name)

    def change_comment(self) -> None:
        self.random.choice(self.declarations).comment = (
            "// A remark.\n" * self.random.choice([0, 1, 2, 5, 300]))

    def change_heading(self) -> None:
        self.heading = "// A heading.\n" * self.random.randrange(4)

    def change_header(self) -> None:
        self.header_tail = self._fill("#undef TWICE\n#define TWICE(x) ((x) * #N)\n")

    def break_body(self) -> None:
        self.fault = "undeclared = 1;"

    def edit(self) -> str:
        """Makes one edit, and returns its name."""
        weights: dict[Callable[[], None], float] = {
            self.add_statement: 8, self.remove_statement: 4, self.add_declaration: 3,
            self.remove_declaration: 3, self.change_declaration: 4, self.change_comment: 3,
            self.change_heading: 1, self.break_body: 0.4, self.change_header: 0.1}
        chosen, = self.random.choices(list(weights), list(weights.values()))
        self.fault = ""
        chosen()
        return chosen.__name__

    @staticmethod
    def _body(statements: list[Statement]) -> str:
        lines = ["unsigned r = x;", "if (--fuel < 0)\n    return r;",
                 *(each.text for each in statements), "return r;"]
        return "{\n" + "".join(f"  {line}\n" for line in lines) + "}"

    def _declaration(self, declared: Declaration) -> str:
        values, bodies = iter(declared.values), iter(declared.bodies)
        text = re.sub("#[NTPB]", lambda mark: self._body(next(bodies)) if mark[0] == "#B"
                      else next(values), declared.kind.text)
        return declared.comment + text.replace("@", declared.name) + "\n"

    def files(self) -> dict[str, str]:
        """Returns the text of each file, the main one first."""
        run = "printf(\"%u\\n\", start(x));"
        if self.is_cxx:
            run = f"try {{ {run} }} catch (unsigned e) {{ trace(e); }}"
        return {
            "main.cpp" if self.is_cxx else "main.c":
                f"{self.heading}#include \"lib.h\"\nint fuel = 1000;\n"
                + "".join(map(self._declaration, self.declarations))
                + f"static unsigned start(unsigned x) {self._body(self.main)}\n"
                f"int main(void) {{\n  for (unsigned x = 0; x < 5; ++x)\n    {run}\n"
                f"  {self.fault}\n}}\n",
            "lib.h": (parts.CXX_HEADER if self.is_cxx else parts.C_HEADER) + self.header_tail,
            "rows.def": "ROW(1)\nROW(2)\nROW(3)\n"}
