"""Chooses what the loops of a nest run over."""

from collections.abc import Callable, Sequence

from differential.generator.counters import Counter, Side, plus
from differential.generator.grids import NestBuilder
from differential.generator.model import I32, SIZE, U8, U32

# How often a counter wraps. At 16 bits, its last rows would lie in the
# checker's buffers for other arrays.
_WRAPPING = {U8: 25, U32: 3, SIZE: 3}


def _make_triangular(b: NestBuilder, counter: Counter, outer: Counter) -> None:
    counter.side, counter.bounded_by = outer.side, outer
    i, n = outer.name, outer.side.text
    width = b.pick(2, 5, 9)
    counter.low, counter.high = b.weighted({
        ("", i): 22, ("", plus(i, 1)): 16, (i, ""): 14, (plus(i, 1), ""): 18,
        (plus(i, 3), ""): 2, ("", f"{n} - {i}"): 6, (f"{n} - 1 - {i}", ""): 3,
        (f"2 * {i}", ""): 3, ("", f"{i} / 2"): 2, ("", f"MIN(2 * {i}, {n})"): 3,
        ("", f"MIN({i}, {width})"): 3, (i, f"MIN({i} + {width}, {n})"): 4,
        (f"({i} > {width} ? {i} - {width} : 0)",
         f"MIN({i} + {width}, {n})"): 4})


def _make_ragged(b: NestBuilder, counter: Counter) -> None:
    """Takes the bounds from an array, as for the rows of a sparse matrix."""
    lengths = b.new_array(b.pick(I32, I32, U8))
    b.shape(lengths, b.indices[-1:])
    counter.side = Side("16", 16, factor=8)
    counter.high = f"({b.at(lengths)} & 15)"
    if b.chance(40):
        counter.low = f"({b.at(lengths, 1)} & 7)"


def random_counter(b: NestBuilder, triangular: int = 16) -> Counter:
    follows = bool(b.counters) and b.chance(triangular)
    outer = b.pick(*b.indices) if follows else None
    counter = b.new_counter(outer.side if outer else b.side())
    if outer:
        _make_triangular(b, counter, outer)
    elif b.counters and b.chance(4):
        _make_ragged(b, counter)
    elif b.chance(_WRAPPING.get(counter.type, 0)):
        counter.low, counter.wraps = b.scalar(counter.type, "Start"), True
        return counter
    elif b.chance(4):
        counter.low = b.scalar(counter.type, "Split")
    elif b.chance(4):
        counter.high = f"MIN({counter.side.text}, {b.side().text})"
    counter.descends = b.chance(11)
    counter.step = b.weighted({1: 93, 2: 4, 3: 2, 4: 1})
    return counter


def step_counter(b: NestBuilder) -> Counter:
    counter = b.new_counter(b.short_side() if b.chance(70) else b.side())
    counter.is_index = False
    return counter


def nested(b: NestBuilder, counters: Sequence[Counter],
           body: Callable[[], list[str]]) -> list[str]:
    if not counters:
        return body()
    return b.loop(counters[0], lambda: nested(b, counters[1:], body))
