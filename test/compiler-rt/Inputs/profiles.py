"""Reads profiles, and gives each test a folder."""

import os
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

from harness.tools import run

INPUTS = Path(__file__).parent


@dataclass
class Function:
    counts: list[int]
    # For each site, of calls and then of copies: how often it saw each value.
    sites: list[dict[str, int]] = field(default_factory=list)


def read(*files):
    """Merges raw profiles, and returns their functions by name."""
    functions = {}
    text = run(["llvm-profdata", "merge", "--text", *files])
    for record in filter(str.strip, text.split("\n\n")):
        lines = [line for line in record.splitlines() if not line.startswith(("#", ":"))]
        name, _, length, *rest = lines
        function = functions[name.rpartition(";")[2].rpartition(":")[2]] = Function(
            list(map(int, rest[:int(length)])))
        words = iter(rest[int(length):])
        if "Num Value Kinds" not in record:
            continue
        for _ in range(int(next(words))):
            next(words)
            for _ in range(int(next(words))):
                pairs = [next(words).rpartition(":") for _ in range(int(next(words)))]
                function.sites.append({value.rpartition(";")[2]: int(count)
                                       for value, _, count in pairs})
    return functions


class InFolder(unittest.TestCase):
    """Runs each test in a new folder."""

    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.enterContext(tempfile.TemporaryDirectory(suffix=" a")))
