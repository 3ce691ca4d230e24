"""Real source files, and everyday edits to them."""

import random
import re
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from harness import packages
from harness.tools import ROOT, STOCK_CLANG, run

GOOGLETEST = "/usr/src/googletest"
GOOGLE_FLAGS = ("-std=c++17", f"-I{GOOGLETEST}/googletest", f"-I{GOOGLETEST}/googlemock")
OUR_FLAGS = ("-std=c++17", f"-I{ROOT}", "-isystem", "/usr/lib/llvm-22/include", "-DNDEBUG",
             "-fno-exceptions", "-Wall", "-Wextra")
PROGRAM_FLAGS = ("-std=c++17", f"-I{ROOT}")

FILES = {
    "eigen": (f"{ROOT}/test/benchmarks/programs/Eigen.cpp", PROGRAM_FLAGS),
    "json": (f"{ROOT}/test/benchmarks/programs/Json.cpp", PROGRAM_FLAGS),
    "gtest": (f"{GOOGLETEST}/googletest/src/gtest.cc", GOOGLE_FLAGS),
    "gmock": (f"{GOOGLETEST}/googlemock/src/gmock-spec-builders.cc", GOOGLE_FLAGS),
    "gtest-test": (f"{GOOGLETEST}/googletest/test/googletest-port-test.cc", GOOGLE_FLAGS),
    "gmock-test": (f"{GOOGLETEST}/googlemock/test/gmock-nice-strict_test.cc", GOOGLE_FLAGS),
    "pipeline": (f"{ROOT}/llvm/bisheng/Pipeline.cpp", OUR_FLAGS),
    "planner": (f"{ROOT}/bisheng-passes/Loop/Vectorize/Planner.cpp", OUR_FLAGS),
    "merge": (f"{ROOT}/iclang/Merge/Merge.cpp", OUR_FLAGS),
    "sqlite": ("sqlite3.c", ()),
}
KINDS = ("body", "comment", "function", "instantiation")

# An ordinary function that starts at the left margin, after a blank line or a comment.
FUNCTION = re.compile(
    r"(?:^\n|\*/\n|^//.*\n)(?P<start>)(?!template|namespace|class|struct|constexpr|typedef)"
    r"[A-Za-z][^;{}#/]*\)(?: const)? ?\{\n(?P<body>)", re.MULTILINE)


@dataclass
class RealFile:
    path: Path
    flags: tuple[str, ...]
    text: str

    @classmethod
    def load(cls, name: str) -> "RealFile":
        place, flags = FILES[name]
        path = (packages.sqlite() / place if name == "sqlite"
                else packages.debian_file(place, "googletest"))
        return cls(path, ("-O0", "-g", *flags), path.read_text())

    @property
    def kinds(self) -> tuple[str, ...]:
        return KINDS[:3] if self.path.suffix == ".c" else KINDS

    def leading_directives(self) -> str:
        """Returns what a user would precompile."""
        leading = re.match(r"(?:\s+|//.*|/\*(?s:.*?)\*/|#(?:.*\\\n)*.*)*", self.text)
        depth, end = 0, 0
        for line in re.finditer(r"^#\s*(if|endif|include).*\n", leading[0] if leading else "",
                                re.MULTILINE):
            depth += (line[1] == "if") - (line[1] == "endif")
            end = end if depth else line.end()
        return self.text[:end]

    def versions(self, kinds: list[str], folder: Path, period: int = 0) -> list[str]:
        """Returns the text after each of a series of edits to random functions.

        With a period, the choice of functions repeats after that many edits.
        """
        found = list(FUNCTION.finditer(self.text))
        marked = folder / f"marked{self.path.suffix}"
        marked.write_text(self._with([(each.end(), f"MARK_{each.end()}\n") for each in found]))
        compiled = set(re.findall(r"MARK_(\d+)", run([STOCK_CLANG, *self.flags, "-E", marked])))
        places = [each for each in found if str(each.end()) in compiled]
        chooser = random.Random(self.path.name)
        chosen = [chooser.choice(places) for _ in range(period or len(kinds))]
        additions: list[tuple[int, str]] = []
        texts = []
        for number, (kind, place) in enumerate(zip(kinds, cycle(chosen)), 1):
            before, inside = {
                "body": ("", f"  {{ volatile int edited = {number}; (void)edited; }}\n"),
                "comment": (f"// Remark {number}.\n", ""),
                "function": (f"static int added{number}(int x) {{ return x * {number}; }}\n",
                             f"  added{number}(2);\n"),
                "instantiation": ("", f"  std::vector<char (*)[{number}]>().push_back(nullptr);\n"),
            }[kind]
            additions += [(place.start("start"), before), (place.start("body"), inside)]
            texts.append(self._with(additions))
        return texts

    def _with(self, additions: list[tuple[int, str]]) -> str:
        pieces, last = [], 0
        for at, added in sorted(additions):
            pieces += [self.text[last:at], added]
            last = at
        return "".join(pieces) + self.text[last:]
