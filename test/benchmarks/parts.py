"""The command line of a suite that has several parts, each measured on several programs."""

import argparse
from collections.abc import Iterable

from harness.tools import add_compiler_options, check_names, positive


class PartsParser(argparse.ArgumentParser):
    """`noun` names the programs: "project" gives the option --projects."""

    def __init__(self, suite: str, description: str | None, parts: Iterable[str], noun: str,
                 names: Iterable[str], rounds: int) -> None:
        super().__init__(prog="utils/bench", description=description)
        self._parts, self._noun, self._names = list(parts), noun, list(names)
        self.add_argument("suite", choices=[suite])
        self.add_argument("parts", nargs="*", default=self._parts,
                          help=f"any of {', '.join(self._parts)} (default: all)")
        add_compiler_options(self)
        self.add_argument(f"--{noun}s", type=lambda text: text.split(","), default=self._names,
                          metavar="A,B", help=f"any of {', '.join(self._names)} (default: all)")
        self.add_argument("--rounds", type=positive, default=rounds, metavar="N",
                          help="runs of each build, of which the fastest counts "
                          f"(default: {rounds})")

    def checked_options(self) -> argparse.Namespace:
        options = self.parse_intermixed_args()
        check_names("part", options.parts, self._parts)
        check_names(self._noun, getattr(options, f"{self._noun}s"), self._names)
        return options
