"""What the scripts that fit the compiler's tables share."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.tools import HarnessError

_ROW = re.compile(r"^(BISHENG_\w+\((\w+), )(-?[\d.]+)\)", re.MULTILINE)


def read_table(path: Path) -> dict[str, float]:
    """Reads the rows MACRO(Name, Number) of a .def file."""
    return {row[2]: float(row[3]) for row in _ROW.finditer(path.read_text())}


def write_table(path: Path, numbers: dict[str, float]) -> None:
    # Adding zero turns -0.0 into 0.0.
    path.write_text(_ROW.sub(lambda row: f"{row[1]}{round(numbers[row[2]], 1) + 0.0})",
                             path.read_text()))


def print_tables(now: dict[str, float], fitted: dict[str, float]) -> None:
    print(f"{'':20}{'table':>8}{'fit':>8}")
    for name, number in now.items():
        print(f"{name:20}{number:8.1f}{fitted[name]:8.1f}")


def read_rows(path: Path, columns: int) -> list[list[str]]:
    rows = [line.split() for line in path.read_text().splitlines()]
    if any(len(row) != columns for row in rows):
        raise HarnessError(f"a line of {path} does not have {columns} columns; "
                           "is it from a compiler with another table?")
    return rows


def dot(first: Iterable[float], second: Iterable[float]) -> float:
    return sum(a * b for a, b in zip(first, second, strict=True))


def least_squares(samples: Iterable[tuple[Sequence[float], float, float]],
                  prior: Sequence[float], ridge: Sequence[float]) -> list[float]:
    """Fits to (features, target, weight). Each ridge, above zero, pulls its number to the prior."""
    size = len(prior)
    rows = [[ridge[i] * (i == k) for k in range(size)] + [ridge[i] * prior[i]] for i in range(size)]
    for features, target, weight in samples:
        present = [(k, value) for k, value in enumerate([*features, target]) if value]
        for i, own in present:
            for k, value in present if i < size else ():
                rows[i][k] += weight * own * value
    # The matrix is positive definite, so elimination needs no pivoting.
    for i in range(size):
        pivot = rows[i] = [value / rows[i][i] for value in rows[i]]
        rows = [row if row is pivot else [a - row[i] * b for a, b in zip(row, pivot)]
                for row in rows]
    return [row[-1] for row in rows]
