"""Short loops of a fixed length: rows of pixels, and transforms of small matrices."""

from collections.abc import Callable
from random import Random

from differential.generator import loops
from differential.generator.builder import Builder, TooManyArrays
from differential.generator.model import (DOUBLE, FLOAT, I8, I16, I32, I64, ITERATION, LOAD,
                                          PTRDIFF, SIZE, STORE, U8, U16, U32, U64, Array, Loop,
                                          Scalar, Type)

# Returns the text of a matrix's element, given its row, its column and the access's mark.
Matrix = Callable[[str, str, str], str]

_SAMPLES = {U8: 30, I16: 25, I32: 20, FLOAT: 10, U16: 4, I8: 3, U32: 3, DOUBLE: 3, I64: 2}
_FACTORS = (2, 3, -5, 36, 83, -2217, 5352, 9633, -15137, 25172, 32767, -32768, 32768, 85627)


class _Transform:
    """One or two passes, each of which mixes the values of every row or of every column."""

    def __init__(self, b: Builder) -> None:
        self._b = b
        self._sample = b.weighted(_SAMPLES)
        self._wide = (self._sample if self._sample.is_real else
                      b.weighted({I64: 70, I32: 15, U32: 15}) if self._sample == I32 else
                      b.weighted({I32: 66, U32: 14, I64: 12, U64: 4, I16: 4}))
        self.side = b.weighted({4: 55, 8: 35, 12: 3, 16: 7})
        b.scalars.append(Scalar("width", I32, "Count"))
        self._width = len(b.scalars) - 1
        self._pitch = self._new_pitch()
        self._arrays: dict[Matrix, Array] = {}
        self.lines: list[str] = []

    def _new_pitch(self) -> str:
        b = self._b
        if b.chance(45):
            return str(self.side * b.pick(1, 1, 1, 2, 8, -1) + b.pick(0, 0, 0, 0, 0, 1, -1, -2))
        name = f"pitch{len(b.scalars)}"
        b.scalars.append(Scalar(name, b.pick(I32, I32, PTRDIFF, SIZE), "Pitch", target=self._width))
        return name

    def _in_memory(self, kind: Type) -> Matrix:
        b = self._b
        array = b.new_array(kind)
        array.is_global = False
        pitch = self._pitch if b.chance(65) else self._new_pitch()
        shift = b.pick(0, 0, 0, -2, 1)

        def element(row: str, column: str, mark: str) -> str:
            array.is_written |= mark == STORE
            return b.element(array, f"{row} * {pitch} + {column} + {shift}", mark)

        self._arrays[element] = array
        return element

    def _local(self, kind: Type, side: int) -> Matrix:
        name = f"half{len(self._b.declarations)}"
        self._b.declarations.append(f"{kind} {name}[{side * side}];")
        return lambda row, column, _: f"{name}[{row} * {side} + {column}]"

    def _named(self, text: str) -> str:
        name = self._b.local(self._wide)
        self.lines.append(f"{name} = {text};")
        return name

    def _mixed(self, values: list[str]) -> list[str]:
        b = self._b
        for _ in range(b.weighted({0: 25, 1: 35, 2: 30, 3: 10})):
            order = list(range(len(values)))
            b.random.shuffle(order)
            for first, second in zip(order[::2], order[1::2]):
                x, y = values[first], values[second]
                p, q = ((b.pick(*_FACTORS[:b.pick(5, 14)]) for _ in "pq") if b.chance(18)
                        else (1, 1))
                values[first] = self._named(f"{x} * {p} + {y} * {q}")
                values[second] = self._named(f"{x} * {q} - {y} * {p}")
        return values

    def _ending(self, to: Type) -> str:
        """Returns how a value {0} is finished, perhaps with an old element {1}."""
        b = self._b
        if to.is_real:
            return b.pick("{0}", "{0} * 0.25f", "{0} + {1}", "{1} - {0} * 3")
        shift = b.pick(0, 1, 3, 7, 11, 13, 15)
        value = b.pick(f"({{0}} >> {shift})", f"(({{0}} + {1 << shift >> 1}) >> {shift})")
        value = b.pick(value, value, f"({value} + {{1}})", f"({{1}} - {value})")
        return b.pick(value, f"MIN(MAX({value}, 0), 255)") if to.size < 4 else value

    def _pass(self, source: Matrix, target: Matrix | None, to: Type, is_whole: bool) -> None:
        """A pass that is not whole may leave elements out, or have a count of its caller's."""
        b = self._b
        length = self.side if is_whole or b.chance(75) else b.pick(2, 3, 5, 6, 7)
        count = str(self.side) if is_whole or b.chance(85) else b.scalar(I32, "Side")

        def line(matrix: Matrix) -> Callable[[int, str], str]:
            if b.chance(58):
                return lambda k, mark: matrix("i", str(k), mark)
            return lambda k, mark: matrix(str(k), "i", mark)

        self.lines += [b.pick(*[f"for (int i = 0; i < {count}; i++) {{"] * 9,
                              f"for (int i = {count} - 1; i >= 0; i--) {{"), ITERATION]
        read = line(source)
        other = line(self._in_memory(self._sample)) if b.chance(25) else None
        values = self._mixed([
            self._named(read(k, LOAD) + (f" - {other(k, LOAD)}" if other else ""))
            for k in range(min(length, self.side))])
        if target:
            write = line(target)
            old = (write if target in self._arrays and b.chance(60) else
                   line(self._in_memory(to)))
            ending = self._ending(to)
            for k, value in enumerate(values):
                own = ending if b.chance(96) else self._ending(to)
                guard = f"if ({value} > 3) " if not is_whole and b.chance(2) else ""
                self.lines.append(f"{guard}{write(k, STORE)} = {own.format(value, old(k, LOAD))};")
        if not target or b.chance(8):
            total = b.state(to if to.is_real else b.pick(U32, U32, U64))
            self.lines += [f"{total} += {v} < 0 ? -{v} : {v};" for v in values]
        self.lines.append("}")

    def _enlarge(self, matrix: Matrix) -> None:
        """Brings the values near to the widths that the compiler may guess at."""
        element = matrix("y", "x", STORE)
        by = f"({self._b.scalar(U32)} % 12)"
        self.lines += ["for (int y = 0; y < width; y++)", "for (int x = 0; x < width; x++)",
                       f"{element} = (uint32_t){element} << {by};"]

    def build(self) -> None:
        b, sample = self._b, self._sample
        source = self._in_memory(sample)
        if self._wide == I64 and sample == I32 and b.chance(70):
            self._enlarge(source)
        if self.side <= 8 and b.chance(55):
            in_place = b.chance(30)
            kind = sample if in_place or sample.is_real else b.pick(I32, I32, I32, I16)
            half = source if in_place else self._local(kind, self.side)
            self._pass(source, half, kind, is_whole=True)
            source = half
        to = sample if sample.is_real or b.chance(55) else b.pick(U8, I16, I32)
        target = (None if b.chance(15) else
                  source if source in self._arrays and to == sample and b.chance(45) else
                  self._in_memory(to))
        self._pass(source, target, to, is_whole=False)


def _transform(number: int, random: Random) -> Loop:
    b = Builder(random)
    b.scalars.clear()
    work = _Transform(b)
    work.build()
    return Loop(number, b.arrays, b.scalars, [*b.declarations, *work.lines, *loops.results(b)],
                work.side, has_exit=False, has_bound=True, parts=["transform"],
                fixed_work=work.side ** 2)


def _rows(number: int, random: Random) -> Loop:
    b = Builder(random)
    b.fix_count(b.pick(4, 4, 8, 8, 8, 12, 16, 16, 32, 64))
    if b.chance(60):
        b.walk_rows()
    return loops.build(number, b, awkward={0: 50, 1: 45, 2: 5})


def generate(seed: int, number: int) -> Loop:
    """Returns a loop that depends on nothing but the two numbers."""
    random = Random(f"{seed}/block/{number}")
    while True:
        try:
            return (_transform if random.random() < 0.5 else _rows)(number, random)
        except TooManyArrays:
            continue
