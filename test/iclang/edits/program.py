"""A random program, and the edits that a user might make to it."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from iclang.edits import header_parts, parts

# The two in the middle include the first, and the main file includes them in either order.
HEADERS = ("base.h", "left.h", "right.h")
BASE, LEFT, RIGHT, MAIN = range(4)
GUARDS = ("#pragma once\n{text}", "#ifndef {name}\n#define {name}\n{text}#endif\n",
          "#if !defined({name}_)\n#define {name}_ 1\n\n{text}\n#endif\n")
VALUE = r"#[NTPSC]|#\((?s:.*?)\)#"
# In a header, only inline code has these. Elsewhere their local names are numbered in the order of
# generation, which precompiling changes.
LAMBDA = re.compile(r"\[&?\] ?[({]")
DEFAULTS = {"#S": "Plain", "#C": "3"}


@dataclass
class Statement:
    text: str
    needs: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Declaration:
    name: str
    kind: parts.Kind
    home: int
    # One for each match of VALUE in its text, and one for each #B.
    values: list[str] = field(default_factory=list)
    bodies: list[list[Statement]] = field(default_factory=list)
    comment: str = ""

    def is_seen_from(self, home: int) -> bool:
        return self.home in (BASE, home) or home == MAIN


class Program:
    def __init__(self, seed: str, is_cxx: bool, header_share: float) -> None:
        """That share of the declarations, and of the edits, goes to the headers."""
        self.random = random.Random(seed)
        self.is_cxx, self.header_share = is_cxx, header_share
        self.start = Declaration("start", parts.Kind("static unsigned @(unsigned x) #B"), MAIN,
                                 bodies=[[]])
        # In the order of their homes.
        self.declarations = [self.start]
        self.includes = list(HEADERS[LEFT:])
        self.guards = [self.random.choice(GUARDS) for _ in HEADERS]
        self.heading = self.header_tail = ""
        # The file that has an error, and the one that the last edit was aimed at.
        self.fault: int | None = None
        self.home = MAIN
        self._names = 0
        for _ in range(int(self.random.randint(8, 16) * (1 + header_share))):
            self._choose_home()
            self.add_declaration()

    def _choose_home(self) -> None:
        in_header = self.random.random() < self.header_share
        self.home = self.random.randrange(MAIN) if in_header else MAIN

    def _at_home(self) -> list[Declaration]:
        return [each for each in self.declarations if each.home == self.home] or self.declarations

    def _seen_by(self, user: Declaration) -> list[Declaration]:
        return [each for each in self.declarations[:self.declarations.index(user)]
                if each.is_seen_from(user.home)]

    def _value(self, mark: str, user: Declaration) -> str:
        if mark in DEFAULTS:
            names = [each.name for each in self._seen_by(user) if each.kind.provides == mark]
            return self.random.choice([DEFAULTS[mark], *names, *names])
        choices = {"#N": [str(self.random.randrange(1, 256))], "#T": parts.TYPES,
                   "#P": [user.name, "int"]}
        return self.random.choice(choices.get(mark, mark[2:-2].split("|")))

    def _fill(self, text: str) -> str:
        return re.sub("#[NT]", lambda mark: self._value(mark[0], self.start), text)

    def _use(self, used: Declaration, needs: set[str]) -> str:
        needs.add(used.name)
        return self.random.choice(used.kind.uses).replace("@", used.name)

    def _expression(self, user: Declaration, needs: set[str]) -> str:
        usable = [each for each in self._seen_by(user) if each.kind.uses]
        chance = self.random.random()
        if usable and chance < 0.6:
            return self._use(self.random.choice(usable), needs)
        # With the rare ones in a header, few files could do without a compile.
        if chance < (0.94 if user.home == MAIN else 0.99):
            return self.random.choice(parts.CXX_EXPRESSIONS if self.is_cxx else parts.C_EXPRESSIONS)
        return self.random.choice(parts.CXX_RARE if self.is_cxx else parts.C_RARE)

    def _statement(self, user: Declaration) -> Statement:
        needs: set[str] = set()
        text = self.random.choice(parts.CXX_STATEMENTS if self.is_cxx else parts.C_STATEMENTS)
        text = self._fill(re.sub("#E", lambda _: self._expression(user, needs), text))
        is_inline = user.kind in header_parts.CXX_KINDS and not user.kind.text.startswith("static")
        if user.home != MAIN and not is_inline and LAMBDA.search(text):
            return self._statement(user)
        return Statement(text, needs)

    def _kind(self) -> parts.Kind:
        if self.home != MAIN and self.random.random() < 0.9:
            return self.random.choice(
                header_parts.CXX_KINDS if self.is_cxx else header_parts.C_KINDS)
        kinds = parts.CXX_KINDS if self.is_cxx else parts.C_KINDS
        if self.home != MAIN:
            kinds = [each for each in kinds if not LAMBDA.search(each.text)]
        # Many are plain functions, as in real files.
        chance = self.random.random()
        return self.random.choice(
            kinds[:4] if chance < 0.4 else kinds if chance < 0.99 else parts.SYNONYMS)

    def _body_at_home(self) -> tuple[Declaration, list[Statement]]:
        user = self.random.choice([each for each in self._at_home() if each.bodies] or [self.start])
        return user, self.random.choice(user.bodies)

    def add_declaration(self) -> None:
        self._names += 1
        added = Declaration(f"n{self._names}", self._kind(), self.home)
        others = self.declarations[:-1]
        place = self.random.randint(sum(each.home < self.home for each in others),
                                    sum(each.home <= self.home for each in others))
        self.declarations.insert(place, added)
        added.values = [self._value(mark, added) for mark in re.findall(VALUE, added.kind.text)]
        added.bodies = [[self._statement(added) for _ in range(self.random.randint(0, 3))]
                        for _ in range(added.kind.text.count("#B"))]
        # A file uses only a part of its headers.
        if added.kind.uses and self.random.random() < (0.85 if self.home == MAIN else 0.6):
            needs: set[str] = set()
            call = Statement(self._fill(f"r += {self._use(added, needs)};"), needs)
            self.random.choice([body for each in self.declarations[place + 1:]
                                if added.is_seen_from(each.home)
                                for body in each.bodies]).append(call)

    def remove_declaration(self) -> None:
        gone = self.random.choice(self._at_home())
        if len(self.declarations) <= 9 or gone is self.start:
            return
        self.declarations.remove(gone)
        for each in self.declarations:
            each.values = [DEFAULTS[gone.kind.provides] if value == gone.name else value
                           for value in each.values]
            for body in each.bodies:
                body[:] = [statement for statement in body if gone.name not in statement.needs]

    def add_statement(self) -> None:
        user, body = self._body_at_home()
        body.insert(self.random.randint(0, len(body)), self._statement(user))
        del body[6:]

    def remove_statement(self) -> None:
        body = self._body_at_home()[1]
        if body:
            body.pop(self.random.randrange(len(body)))

    def change_declaration(self) -> None:
        chosen = self.random.choice(self._at_home())
        if chosen.values:
            index = self.random.randrange(len(chosen.values))
            mark, before = re.findall(VALUE, chosen.kind.text)[index], chosen.values[index]
            tries = [self._value(mark, chosen) for _ in range(4)]
            chosen.values[index] = next((each for each in tries if each != before), before)

    def change_comment(self) -> None:
        self.random.choice(self._at_home()).comment = (
            "// A remark.\n" * self.random.choice([0, 1, 2, 5, 300]))

    def change_heading(self) -> None:
        self.heading = "// A heading.\n" * self.random.randrange(4)

    def change_macro(self) -> None:
        self.header_tail = self._fill("#undef TWICE\n#define TWICE(x) ((x) * #N)\n")

    def change_guard(self) -> None:
        self.guards[self.random.randrange(MAIN)] = self.random.choice(GUARDS)

    def change_includes(self) -> None:
        more: list[list[str]] = [[], ["base.h"], ["extra.h"]]
        self.includes = [*HEADERS[LEFT:], *self.random.choice(more)]
        self.random.shuffle(self.includes)

    def break_body(self) -> None:
        self.fault = self.home

    def edit(self) -> str:
        """Makes one edit, or now and then a few as a commit does, and returns their names."""
        self.fault, names = None, []
        for _ in range(self.random.choice([1, 1, 1, 1, 3])):
            self._choose_home()
            in_header = self.home != MAIN
            weights: dict[Callable[[], None], float] = {
                self.add_statement: 8 - 4 * in_header, self.remove_statement: 4 - 2 * in_header,
                self.add_declaration: 3, self.remove_declaration: 3,
                self.change_declaration: 4 + 12 * in_header, self.change_comment: 3,
                self.change_heading: 1, self.break_body: 0.4, self.change_macro: 0.1,
                self.change_guard: 0.5 * in_header, self.change_includes: in_header}
            chosen, = self.random.choices(list(weights), list(weights.values()))
            chosen()
            names.append(chosen.__name__ + " in a header" * in_header)
        return ", ".join(names)

    @staticmethod
    def _body(statements: list[Statement]) -> str:
        lines = ["unsigned r = x;", "if (--fuel < 0)\n    return r;",
                 *(each.text for each in statements), "return r;"]
        return "{\n" + "".join(f"  {line}\n" for line in lines) + "}"

    def _declaration(self, declared: Declaration) -> str:
        values, bodies = iter(declared.values), iter(declared.bodies)
        text = re.sub(f"#B|{VALUE}", lambda mark: self._body(next(bodies)) if mark[0] == "#B"
                      else next(values), declared.kind.text)
        return declared.comment + text.replace("@", declared.name) + "\n"

    def _text(self, home: int) -> str:
        return "".join(self._declaration(each) for each in self.declarations if each.home == home)

    def _header(self, home: int) -> str:
        first = ('#include <library.h>\n#include "lib.h"\n' if home == BASE
                 else '#include "base.h"\n')
        fault = "static inline void broken(void) { undeclared = 1; }\n" * (self.fault == home)
        return self.guards[home].format(name=f"GUARD{home}", text=first + self._text(home) + fault)

    def files(self) -> dict[str, str]:
        """Returns the text of each file, the main one first. It needs -isystem system."""
        run = "printf(\"%u\\n\", start(x));"
        if self.is_cxx:
            run = f"try {{ {run} }} catch (unsigned e) {{ trace(e); }}"
        return {
            "main.cpp" if self.is_cxx else "main.c":
                self.heading + "".join(f'#include "{name}"\n' for name in self.includes)
                + f"int fuel = 1000;\n{self._text(MAIN)}"
                f"int main(void) {{\n  for (unsigned x = 0; x < 5; ++x)\n    {run}\n"
                f"  {'undeclared = 1;' * (self.fault == MAIN)}\n}}\n",
            **{name: self._header(home) for home, name in enumerate(HEADERS)},
            "lib.h": (parts.CXX_HEADER if self.is_cxx else parts.C_HEADER) + self.header_tail,
            "extra.h": "struct Extra { int V; };\nint extra(struct Extra);\n",
            "system/library.h": header_parts.SYSTEM_HEADER,
            "rows.def": "ROW(1)\nROW(2)\nROW(3)\n"}
