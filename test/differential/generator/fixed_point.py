"""Arithmetic that widens, computes and narrows, as codecs do.

Each piece has several spellings, and its constants are now and then off by one.
"""

from differential.generator.builder import Builder
from differential.generator.model import (I8, I16, I32, I64, U8, U16, U32, U64,
                                          Type)

_NARROW = {U8: 35, I8: 12, I16: 30, U16: 10, I32: 9, U32: 4}


def _near(b: Builder, number: int) -> str:
    number += b.weighted({0: 92, 1: 4, -1: 4})
    return f"({number}{'LL' if abs(number) >= 2 ** 31 else ''})"


class _Computation:
    """Statements on elements of one type, made in a wider one."""

    def __init__(self, b: Builder) -> None:
        self._b = b
        self.narrow = b.weighted(_NARROW)
        self.wide = (b.weighted({I64: 70, I32: 20, U32: 10})
                     if self.narrow.size == 4
                     else b.weighted({I32: 76, U32: 9, I64: 12, I16: 3}))
        self.lines: list[str] = []

    def named(self, text: str) -> str:
        name = self._b.local(self.wide)
        self.lines.append(f"{name} = {text};")
        return name

    def _run_time_number(self) -> str:
        """A gain or a limit, whose range may be wider than its usual values."""
        b = self._b
        return self.named(b.pick(
            f"{b.scalar(I32)} % 70000", f"{b.scalar(I32)} % 70000",
            f"(1 << ({b.scalar(U32)} % 19)) - 1", b.scalar(b.weighted(_NARROW))))

    def element(self) -> str:
        b = self._b
        kind = self.narrow if b.chance(85) else b.weighted(_NARROW)
        if b.chance(12):
            return self.named(b.scalar(kind))
        array = (b.source(kind) if b.chance(15) or len(b.arrays) > 4
                 else b.new_array(kind))
        return self.named(b.convert(b.at(array, b.offset()), array.type, kind))

    def combined(self) -> str:
        b, x, y = self._b, self.element(), self.element()
        one = _near(b, 1)
        weight = (self._run_time_number() if b.chance(20)
                  else b.pick(2, 3, 5, 20, 77, 150, 255, 2217, 35468))
        return self.named(b.pick(
            x, x, f"{x} + {y}", f"{x} + {y}", f"{x} - {y}", f"{x} * {y}",
            f"{x} * {y}", f"2 * {x} * {y}", f"{x} * {weight}", f"-{x}",
            f"{x} * {weight} + {y} * {b.pick(1, 3, -5, 29)}", f"3 * {x} + {y}",
            f"({x} - {y}) * ({x} - {y})", f"{x} < 0 ? -{x} : {x}",
            f"{x} > {y} ? {x} - {y} : {y} - {x}", f"{x} > {y} ? {x} - {y} : 0",
            f"({x} >> 1) + ({y} >> 1) + (({x} {b.pick(*'&|^')} {y}) & {one})",
            f"({x} | {y}) - (({x} ^ {y}) >> {one})",
            f"({x} & {y}) + (({x} ^ {y}) >> {one})",
            f"{x} * ({y} & 255) + {self.narrow.size * 99} * "
            f"({_near(b, 255)} - ({y} & 255))",
            f"{x} {b.pick('<', '==', '>=')} {y}"))

    def scaled(self, v: str) -> str:
        b, bits = self._b, 8 * self.narrow.size
        k = min(b.pick(1, 1, 2, 2, 4, 6, bits - 1, bits - 1, bits, bits + 3),
                8 * max(self.wide.size, 4) - 2)
        half = _near(b, 1 << (k - 1))
        if b.chance(10):
            s = f"({b.scalar(I32)} & {b.pick(7, 15, 31)})"
            return self.named(b.pick(
                f"{v} >> {s}", f"({v} + ((1u << {s}) >> 1)) >> {s}",
                f"({v} + ({s} ? 1 << ({s} - 1) : 0)) >> {s}",
                f"({v} >> {s}) + ({s} ? {v} >> ({s} - 1) & 1 : 0)"))
        return self.named(b.pick(
            v, v, f"{v} >> {k}", f"({v} + {half}) >> {k}",
            f"({v} + {half}) >> {k}", f"(({v} >> {k - 1}) + 1) >> 1",
            f"({v} >> {k}) + (({v} >> {max(0, k - b.pick(1, 1, 1, 2))}) & 1)",
            f"({v} + ({v} >= 0 ? {half} : 1 - {half})) / {_near(b, 1 << k)}",
            f"({v} + {b.pick(0, 127)}) / {b.pick(3, 7, 10, 255, 255)}"))

    def clamped(self, v: str, to: Type) -> str:
        b, bits = self._b, 8 * to.size
        least = -(1 << (bits - 1)) if to.is_signed else 0
        low, high = _near(b, least), _near(b, least + (1 << bits) - 1)
        if b.chance(20):
            high = self._run_time_number()
            low = self._run_time_number() if b.chance(25) else low
        sign = 8 * max(self.wide.size, 4) - 1
        outside = f"({v} - {low}) & ~{_near(b, (1 << bits) - 1)}"
        return self.named(b.pick(
            v, f"{v} > {high} ? {high} : {v}", f"{v} < {low} ? {low} : {v}",
            f"{v} < {low} ? {low} : {v} > {high} ? {high} : {v}",
            f"{v} >= {high} ? {high} : {v} <= {low} ? {low} : {v}",
            f"{outside} ? ({v} >> {sign}) ^ {high} : {v}",
            f"{outside} ? ~{v} >> {sign} : {v}",
            f"{outside} ? ({v} < 0 ? {low} : {high}) : {v}",
            f"({v} & ~({v} >> {sign})) | ({high} - {v}) >> {sign}",
            f"{v} < 16 ? 16 : {v} > 100 ? 100 : {v}"))


def narrowed(b: Builder) -> list[str]:
    work = _Computation(b)
    out = b.new_array(work.narrow if b.chance(60) else b.weighted(_NARROW))
    out.is_written = True
    value = work.clamped(work.scaled(work.combined()), out.type)
    if b.chance(20):
        value = work.named(f"{value} {b.pick('+', '-')} {work.element()}")
        value = work.clamped(work.scaled(value), out.type)
    return [*work.lines, b.assign(out, value)]


def widened_total(b: Builder) -> list[str]:
    work = _Computation(b)
    value = work.combined()
    if b.chance(25):
        value = work.scaled(value)
    if b.chance(25):
        best = b.state(b.pick(work.wide, I32, U32))
        return [*work.lines, f"if ({value} {b.pick(*'<>')} {best}) {best} = {value};"]
    total = b.state(b.pick(U32, U32, U64, I64, U16))
    return [*work.lines, f"{total} {b.pick('+=', '+=', '+=', '-=')} {value};"]


def arithmetic(b: Builder) -> list[str]:
    return [line for _ in range(b.pick(1, 1, 1, 2))
            for line in b.pick(narrowed, narrowed, widened_total)(b)]
