"""Makes the variables and expressions that statements are built from.

Nothing here has to avoid undefined behaviour, as the checker discards the
inputs that would cause it. It need only be rare.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from random import Random
from typing import TypeVar

from differential.generator.model import (
    DOUBLE, END, FLOAT, I8, I16, I32, I64, LOAD, MAX_ARRAYS, MAX_SCALARS,
    PTRDIFF, SIZE, STORE, U8, U16, U32, U64, Array, Scalar, Type)

T = TypeVar("T")

_ELEMENTS = {I32: 22, U32: 16, FLOAT: 20, DOUBLE: 8, U8: 12, I8: 3, I16: 7,
             U16: 5, I64: 3, U64: 4}
_COUNTERS = {I32: 38, SIZE: 24, U32: 16, I64: 5, PTRDIFF: 5, U8: 4, I8: 1,
             U16: 4, I16: 3}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def counter_at(offset: int = 0) -> str:
    """Marks the counter's value; each copy of an unrolled body adds to it."""
    return f"@{{{offset}}}"


I = counter_at()  # noqa: E741


class Builder:
    """Holds one loop's style and variables while its body is written."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.arrays: list[Array] = []
        self.scalars: list[Scalar] = []
        self.declarations: list[str] = []
        # Values that the statements so far have left for later ones.
        self.available: list[tuple[str, Type]] = []
        self.live: list[tuple[str, Type]] = []
        # How far before the counter arrays are indexed.
        self.reach_back = 0
        self.has_exit = False

        self.theme = self.weighted(_ELEMENTS)
        self.counter = self.weighted(_COUNTERS)
        self.walks_pointers = self.chance(14)
        self.has_rows = self.chance(6)
        self._mixing = self.pick(0, 0, 15, 50)
        self._restrict = self.weighted({0: 60, 50: 12, 100: 28})
        self._looseness = self.weighted({0: 92, 60: 8})
        self._uses_globals = self.chance(8)
        self._membership = self.weighted({0: 84, 40: 8, 90: 8})
        self.fixed_count = 0
        self.count = self._choose_count()
        # The distance from one row to the next, by array, where that is not the count.
        self._pitches: dict[Array | None, str] = {}

    def fix_count(self, count: int) -> None:
        self.scalars.clear()
        self.fixed_count, self.count = count, str(count)

    def walk_rows(self) -> None:
        """Makes the loop one over the rows of images."""
        self.has_rows, self._uses_globals = True, False
        self._pitches[None] = self._new_pitch()

    def _new_pitch(self) -> str:
        return (self.pick(self.count, "40", "-9") if self.chance(25)
                else self.scalar(self.pick(I32, PTRDIFF), "Distance"))

    def _pitch_of(self, array: Array) -> str:
        if self._pitches and array not in self._pitches:
            self._pitches[array] = self._pitches[None] if self.chance(60) else self._new_pitch()
        return self._pitches.get(array, self.count)

    def rows(self) -> str:
        is_fixed = self._pitches and self.chance(60)
        return self.pick("3", "4") if is_fixed else self.scalar(I32, "Rows")

    def _choose_count(self) -> str:
        if self.chance(70 if self._uses_globals else 4):
            longer = (256, 333, 1024) if self.counter.size > 1 else ()
            self.fixed_count = self.pick(12, 31, 64, 100, 127, *longer)
        count_type = self.counter if self.chance(88) else self.pick(I32, SIZE)
        return (str(self.fixed_count) if self.fixed_count
                else self.scalar(count_type, "Count", "n"))

    def chance(self, percent: int) -> bool:
        return self.random.random() * 100 < percent

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def weighted(self, weights: Mapping[T, int]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def type(self) -> Type:
        mixes = self.chance(self._mixing)
        return self.weighted(_ELEMENTS) if mixes else self.theme

    def integer_type(self) -> Type:
        kind = self.type()
        return self.pick(I32, U32, U32, U8, I16) if kind.is_real else kind

    def real_type(self) -> Type:
        kind = self.type()
        return kind if kind.is_real else self.pick(FLOAT, FLOAT, DOUBLE)

    def index_type(self) -> Type:
        return self.counter if self.chance(75) else self.weighted(_COUNTERS)

    # Variables

    def scalar(self, kind: Type, role: str = "Datum", name: str = "") -> str:
        """Returns a new value that the caller provides."""
        if len(self.scalars) + MAX_ARRAYS >= MAX_SCALARS:
            return f"({kind})2"
        name = name or f"{role.lower()}{len(self.scalars)}"
        is_member = self.chance(self._membership)
        self.scalars.append(Scalar(name, kind, role, is_member))
        return f"{LOAD}ctx->{name}{END}" if is_member else name

    def local(self, kind: Type, initial: str = "0", prefix: str = "t") -> str:
        name = f"{prefix}{len(self.declarations)}"
        self.declarations.append(f"{kind} {name} = {initial};")
        return name

    def state(self, kind: Type, initial: str = "", role: str = "Datum") -> str:
        """Returns a variable that is carried from one iteration to the next."""
        if self.chance(max(self._membership, 4)) and not initial and len(
                self.scalars) + MAX_ARRAYS < MAX_SCALARS:
            name = f"state{len(self.scalars)}"
            self.scalars.append(Scalar(name, kind, role, is_member=True))
            # Marked as a store even where it is read, which only the pages'
            # protection would notice.
            return f"{STORE}ctx->{name}{END}"
        name = self.local(kind, initial or (
            self.scalar(kind, role) if self.chance(60) else "0"), "s")
        self.live.append((name, kind))
        return name

    def new_array(self, kind: Type, holds: str = "Plain") -> Array:
        if len(self.arrays) + 1 >= MAX_ARRAYS:
            raise TooManyArrays
        is_global = self._uses_globals and self.chance(90)
        is_member = not is_global and self.chance(self._membership)
        array = Array(
            "abcdefghjkl"[len(self.arrays)], kind, holds,
            is_loose=not kind.is_real and self.chance(self._looseness),
            is_restrict=self.chance(self._restrict) and not is_member,
            is_global=is_global, is_member=is_member)
        self.arrays.append(array)
        return array

    def _array(self, kind: Type, reuse: int, written_too: int,
               hay_too: int) -> Array:
        takes_written, takes_hay = self.chance(written_too), self.chance(hay_too)
        known = [each for each in self.arrays
                 if (takes_written or not each.is_written)
                 and (takes_hay or each.holds == "Plain")
                 and each.type.is_real == kind.is_real]
        if known and self.chance(reuse + 8 * len(self.arrays)):
            return self.pick(*known)
        return self.new_array(kind)

    def source(self, kind: Type | None = None) -> Array:
        return self._array(kind or self.type(), 45, 35, 100)

    def destination(self, kind: Type | None = None) -> Array:
        kind = kind or self.type()
        array = (self._array(kind, 60, 50, 25) if self.chance(22)
                 else self.new_array(kind))
        array.is_written = True
        return array

    @contextmanager
    def conditionally(self) -> Iterator[None]:
        """Mostly hides from later statements what is computed meanwhile."""
        known = len(self.available)
        yield
        if self.chance(88):
            del self.available[known:]

    # Accesses

    @staticmethod
    def base(array: Array) -> str:
        return f"ctx->{array.name}" if array.is_member else array.name

    def element(self, array: Array, index: str, mark: str = LOAD) -> str:
        array.extra = max(array.extra, 8)
        return f"{mark}{self.base(array)}[{index}]{END}"

    def at(self, array: Array, offset: int = 0, mark: str = LOAD) -> str:
        """Returns the element of this iteration, or a neighbour."""
        array.extra = max(array.extra, offset)
        self.reach_back = max(self.reach_back, -offset)
        if self.walks_pointers:
            array.is_walked = True
            return f"{mark}p{array.name}[#{{{offset}}}]{END}"
        row = f"row * {self._pitch_of(array)} + " if self.has_rows else ""
        return f"{mark}{self.base(array)}[{row}{counter_at(offset)}]{END}"

    def assign(self, array: Array, value: str = "", offset: int = 0) -> str:
        return (f"{self.at(array, offset, STORE)} = "
                f"{value or self.expression(array.type)};")

    def offset(self) -> int:
        return 0 if self.chance(86) else self.pick(-1, -1, 1, 1, -2, 2, 3, -4)

    # Expressions

    def convert(self, text: str, given: Type, wanted: Type) -> str:
        if given.is_real and not wanted.is_real:
            text, given = f"to_int({text})", I32
        return text if given == wanted else f"({wanted}){text}"

    def load(self, kind: Type) -> str:
        array = self.source(kind if self.chance(75) else None)
        return self.convert(self.at(array, self.offset()), array.type, kind)

    def constant(self, kind: Type) -> str:
        if kind.is_real:
            return (self.pick("0.5", "1.0", "2.0", "0.3", "-1.5", "3.0", "0.0")
                    + ("f" if kind == FLOAT else ""))
        return str(self.pick(1, 1, 2, 3, 3, 5, 7, 16, 100))

    def invariant(self, kind: Type) -> str:
        return self.scalar(kind) if self.chance(45) else self.constant(kind)

    def _leaf(self, kind: Type) -> str:
        if self.available and self.chance(35):
            return self.convert(*self.pick(*self.available), kind)
        if self.chance(5):
            return f"({kind}){I}"
        return self.load(kind)

    def expression(self, kind: Type, depth: int | None = None) -> str:
        if depth is None:
            depth = self.pick(1, 1, 2, 2, 2, 3)
        if depth == 0:
            return self._leaf(kind)
        left = self.expression(kind, depth - 1)
        right = (self.invariant(kind) if self.chance(40) else
                 self.expression(kind, self.random.randrange(depth)))
        forms = {"({0} + {1})": 25, "({0} - {1})": 15, "({0} * {1})": 22,
                 "({0} < {1} ? {0} : {1})": 3, "({0} > {1} ? {0} : {1})": 3}
        if kind.is_real:
            forms |= {"({0} / {1})": 12, "(-{0} + {1})": 2,
                      f"({'fabsf' if kind == FLOAT else 'fabs'}"
                      "({0}) + {1})": 4}
        else:
            forms |= {"({0} ^ {1})": 8, "({0} & {1})": 3, "({0} | {1})": 3,
                      "(({0} >> 2) + {1})": 6, "({0} / 7 + {1})": 4,
                      "({0} % 10 + {1})": 2, "(({0} + {1} + 1) >> 1)": 3}
        text = self.weighted(forms).format(left, right)
        return f"({kind}){text}" if kind.size < 4 and self.chance(70) else text

    def operand(self, kind: Type) -> str:
        """Returns what a reduction or a filter takes in: mostly an element."""
        return self.expression(kind, self.pick(0, 0, 0, 1, 1, 2))

    def temporary(self, kind: Type, value: str) -> tuple[str, str]:
        """Returns a variable for later statements, and its assignment."""
        name = self.local(kind)
        self.available.append((name, kind))
        if self.chance(12):
            self.live.append((name, kind))
        return name, f"{name} = {value};"

    def condition(self) -> str:
        """Returns a test of the data that is often true and often false."""
        if self.chance(10):
            return (f"({self.condition()} {self.pick('&&', '||', '&', '|')} "
                    f"{self.condition()})")
        kind = self.type()
        left = self.operand(kind)
        if not kind.is_real and self.chance(18):
            return f"(({left} & {self.pick(1, 2, 3)}) != 0)"
        right = self.pick("0", "1", "2", "", "", " ")
        right = (self.load(kind) if right == " " else right
                 or self.scalar(kind))
        return f"({left} {self.pick(*_COMPARISONS)} {right})"


class TooManyArrays(Exception):
    """The loop has outgrown the checker, and must be made anew."""
