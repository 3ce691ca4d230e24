"""Takes over the links of a CMake build, so that other objects can be put in them."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from harness.cache import update_text
from harness.tools import Command, quote, run
from releasing.steps import ninja


@dataclass(frozen=True)
class Link:
    folder: Path
    # Without its output.
    command: list[str]

    @staticmethod
    def of(build: Path, program: str) -> "Link":
        line = run(["ninja", "-t", "commands", "-s", f"bin/{program}"], build)
        words = shlex.split(next(part for part in line.split(" && ") if " -o " in part))
        output = words.index("-o")
        return Link(build, words[:output] + words[output + 2:])

    def inputs(self) -> list[Path]:
        return list(dict.fromkeys(self.folder / word for word in self.command
                                  if word.endswith((".a", ".o", ".obj")) and word[0] != "-"))

    def edited(self, first: Command, without: set[Path]) -> "Link":
        """The linker takes a symbol from `first` before it looks in any library."""
        program, *rest = self.command
        return Link(self.folder, [program, *map(str, first),
                                  *(word for word in rest if self.folder / word not in without)])


def build_inputs(links: list[Link], build: Path) -> None:
    wanted = {str(file.relative_to(build)) for link in links for file in link.inputs()
              if file.is_relative_to(build)}
    ninja(build, *sorted(wanted))


class Steps:
    """Commands that Ninja runs side by side, and again only if they or their inputs change."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.text = "rule run\n  command = $command\n  description = $out\n"

    def add(self, output: Path, inputs: list[Path], command: Command,
            folder: Path | None = None) -> Path:
        def escaped(path: Path) -> str:
            return str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")

        line = f"cd {quote([folder or self.folder])} && {quote([*command, '-o', output])}"
        self.text += (f"build {escaped(output)}: run {' '.join(map(escaped, inputs))}\n"
                      f"  command = {line.replace('$', '$$')}\n")
        return output

    def link(self, output: Path, link: Link) -> None:
        # A shell's command holds only 128 KB.
        arguments = self.folder / f"{output.name}.rsp"
        update_text(arguments, quote(link.command[1:]))
        self.add(output, [arguments, *link.inputs()], [link.command[0], f"@{arguments}"],
                 link.folder)

    def run(self) -> None:
        update_text(self.folder / "build.ninja", self.text)
        ninja(self.folder)
