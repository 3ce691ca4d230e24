"""Finds a hunk in a file, and makes the hunks that turn one file into another.

A hunk is a list of lines, each with a mark in its first column: a space for
context, `-` and `+` as in a diff, and `~` for a run of removed lines that is
given by its length and digest. It has no line number, and must match in
exactly one place.
"""

import hashlib
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from harness.tools import HarnessError

LONGEST_QUOTED_RUN = 3
ELISION = re.compile(r"~ (\d+) lines, [0-9a-f]{8}")


@dataclass(frozen=True)
class Hunk:
    title: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Edit:
    """Puts `new` in place of the lines from `start` up to `end`."""

    start: int
    end: int
    new: tuple[str, ...]


def lines_of(path: Path) -> list[str]:
    return path.read_text("utf-8", "surrogateescape").removesuffix("\n").split("\n")


def _elided(run: list[str]) -> str:
    text = "\n".join(run).encode("utf-8", "surrogateescape")
    return f"~ {len(run)} lines, {hashlib.sha256(text).hexdigest()[:8]}"


def _edits_at(hunk: Hunk, old: list[str], at: int) -> list[Edit] | None:
    edits = []
    for line in hunk.lines:
        mark, text = line[0], line[1:]
        if mark == "+":
            edits.append(Edit(at, at, (text,)))
            continue
        elision = ELISION.fullmatch(line)
        run = old[at:at + (int(elision[1]) if elision else 1)]
        if not (_elided(run) == line if elision else run == [text]):
            return None
        if mark != " ":
            edits.append(Edit(at, at + len(run), ()))
        at += len(run)
    return edits


def matches(hunk: Hunk, old: list[str]) -> list[list[Edit]]:
    """What the hunk would do at each place where it fits."""
    first = next((line[1:] for line in hunk.lines if line[0] != "+"), None)
    tries = (_edits_at(hunk, old, at) for at, line in enumerate(old) if line == first)
    return [edits for edits in tries if edits is not None]


def _title(old: list[str], at: int) -> str:
    """The name of the definition that holds a line, for the reader only."""
    for line in reversed(old[:at]):
        if line.startswith(("}", "#include")):
            break
        if name := re.match(r"(?:class|struct) (\w+)|(?=\w)[^(]*?([\w:]+)\(", line):
            return name[1] or name[2]
    return ""


def _smallest_hunk(old: list[str], edit: Edit) -> Hunk:
    removed = old[edit.start:edit.end]
    change = [f"-{line}" for line in removed]
    if len(removed) > LONGEST_QUOTED_RUN:
        change[1:] = [_elided(removed[1:])]
    change += [f"+{line}" for line in edit.new]
    for total in count():
        for after in range(total + 1):
            before = old[max(0, edit.start - (total - after)):edit.start]
            lines = (*(f" {line}" for line in before), *change,
                     *(f" {line}" for line in old[edit.end:edit.end + after]))
            hunk = Hunk(_title(old, edit.start), lines)
            # Punctuation may be unique today, but would not find the place after an upgrade.
            telling = any(line[0] in " -" and re.search(r"\w\w", line) for line in lines)
            if telling and lines[-1] != " " and len(matches(hunk, old)) == 1:
                return hunk
        if total > len(old):
            break
    raise HarnessError(f"no text tells the change at line {edit.start + 1} from other places")


def hunks_between(original: Path, changed: Path) -> Iterator[Hunk]:
    done = subprocess.run(["diff", "--text", "--strip-trailing-cr", "-U0", original, changed],
                          capture_output=True, text=True, errors="replace")
    if done.returncode > 1:
        raise HarnessError(done.stderr.strip())
    old, new = lines_of(original), lines_of(changed)

    def span(first: str, length: str) -> tuple[int, int]:
        start = int(first) - (length != "0")
        return start, start + int(length or 1)

    for numbers in re.findall(r"^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", done.stdout, re.MULTILINE):
        added = new[slice(*span(*numbers[2:]))]
        yield _smallest_hunk(old, Edit(*span(*numbers[:2]), tuple(added)))
