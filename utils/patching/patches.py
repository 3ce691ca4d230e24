"""Reads, writes and applies patch files.

Each patch is matched against upstream's own text, never another patch's. So
patches have no order, and any one of them can be changed or dropped alone.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from harness.tools import HarnessError
from patching.hunks import ELISION, Edit, Hunk, lines_of, matches

# The folder of upstream's source that each part's patches may change.
PARTS = {"llvm": "llvm/lib", "clang": "clang/lib", "lld": "lld", "libcxx": "libcxx/include"}


@dataclass
class Patch:
    name: str
    """Its path in the checkout."""
    header: str
    files: dict[str, list[Hunk]]

    def body(self) -> str:
        lines = []
        for file, hunks in self.files.items():
            lines += ["", f"--- {file}"]
            for hunk in hunks:
                lines += [f"@@ {hunk.title}".strip(),
                          *("" if line == " " else line for line in hunk.lines)]
        return "".join(f"{line}\n" for line in lines)

    def text(self) -> str:
        return f"{self.header}\n{self.body()}"


def read_patch(root: Path, name: str) -> Patch:
    text = (root / name).read_text("utf-8-sig", "surrogateescape")
    header, *sections = re.split(r"^--- (\S+) *\n(?=@@)", text, flags=re.MULTILINE)
    patch = Patch(name, header.strip(), {})
    for file, section in zip(sections[::2], sections[1::2]):
        for block in re.split(r"^@@", section, flags=re.MULTILINE)[1:]:
            title, *lines = block.rstrip("\n").split("\n")
            hunk = Hunk(title.strip(), tuple(line or " " for line in lines))
            for line in hunk.lines:
                if line[0] not in " -+" and not ELISION.fullmatch(line):
                    raise HarnessError(f"{name}: this is not a line of a hunk: {line}")
            patch.files.setdefault(file, []).append(hunk)
    return patch


def patch_names(root: Path) -> list[str]:
    return [path.relative_to(root).as_posix() for part in PARTS
            for path in sorted(root.glob(f"{part}/patches/*.patch"))]


def check_complete(patch: Patch, root: Path) -> None:
    if not patch.files:
        raise HarnessError(f"{patch.name} changes no file")
    test_line = re.compile(r"^Test:(.*)", re.MULTILINE)
    tests = " ".join(test_line.findall(patch.header)).split()
    if not tests or not test_line.sub("", patch.header).strip():
        raise HarnessError(f"{patch.name}: the header must say why, and have a line "
                           "'Test: <path>' for a test that fails without the patch")
    for test in tests:
        if not (root / test).is_file():
            raise HarnessError(f"{patch.name}: its test {test} does not exist")


def is_header(file: str) -> bool:
    """Whether the file is one of libc++'s headers, which we ship and do not compile."""
    return PurePosixPath(file).is_relative_to(PARTS["libcxx"])


def check_patchable(name: str, file: str, source: Path) -> None:
    folder, path = PARTS[name.partition("/")[0]], PurePosixPath(file)
    if not path.is_relative_to(folder) or ".." in path.parts:
        raise HarnessError(f"{name} may change only files under {folder}/, not {file}")
    if path.suffix != ".cpp" and not is_header(file):
        raise HarnessError(f"{name} may change only .cpp files, not {file}: upstream's "
                           "libraries were compiled with the other files as they are")
    if not (source / file).is_file():
        raise HarnessError(f"{name}: upstream's source has no {file}")


def misfit(patch: Patch, file: str, hunk: Hunk, old: list[str]) -> str:
    """Says why a hunk does not apply, if it does not."""
    places = len(matches(hunk, old))
    if places == 1:
        return ""
    problem = f"matches in {places} places" if places else "matches nowhere"
    return "\n".join([f"{patch.name} does not apply to {file}: this hunk {problem}",
                      f"@@ {hunk.title}", *hunk.lines])


def patched_text(source: Path, file: str, patches: Iterable[Patch]) -> str:
    old = lines_of(source / file)
    edits: list[tuple[Edit, str]] = []
    for patch in patches:
        for hunk in patch.files.get(file, []):
            if problem := misfit(patch, file, hunk, old):
                raise HarnessError(f"{problem}\nMend it with: utils/patch edit {patch.name}")
            edits += [(edit, patch.name) for edit in matches(hunk, old)[0]]

    new: list[str] = []
    at, last = 0, ""
    for edit, name in sorted(edits, key=lambda each: (each[0].start, each[0].end)):
        if edit.start < at:
            raise HarnessError(f"{last} and {name} both change line {edit.start + 1} of {file}")
        new += [*old[at:edit.start], *edit.new]
        at, last = edit.end, name
    return "\n".join([*new, *old[at:], ""])
