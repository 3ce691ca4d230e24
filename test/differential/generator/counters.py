"""The loops of a nest: what they count, and how their headers are spelled."""

import re
from dataclasses import dataclass, field

from differential.generator.model import Type


def plus(text: str, amount: int) -> str:
    if text.isdigit():
        return str(int(text) + amount)
    return f"{text} {'+-'[amount < 0]} {abs(amount)}" if amount else text


@dataclass(frozen=True)
class Side:
    """How many iterations a loop has, or elements a dimension."""

    text: str
    # The size of a global array's dimension.
    room: int
    # Its place among the scalars, unless it is a constant.
    scalar: int | None = None
    # The iterations for each unit of that scalar, or in all.
    factor: int = 1


@dataclass(eq=False)
class Counter:
    """Runs from `low` up to `high`, or else over its side within margins."""

    name: str
    type: Type
    side: Side
    # A number from 0 to 99 that chooses among equivalent headers.
    spelling: int
    # Whether the margins grow, so that neighbours stay within the side.
    keeps_inside: bool = True
    before: int = 0
    after: int = 0
    low: str = ""
    high: str = ""
    step: int = 1
    descends: bool = False
    wraps: bool = False
    # A further condition for going on.
    proviso: str = ""
    # Time steps and the like index nothing.
    is_index: bool = True
    # The counter that a triangular bound follows.
    bounded_by: "Counter | None" = None
    # For a window, the counter that it slides along, and their joint index.
    slides: "Counter | None" = None
    joint_index: str = ""

    def at(self, offset: int = 0) -> str:
        if self.keeps_inside:
            self.before = max(self.before, -offset)
            self.after = max(self.after, offset)
        if self.bounded_by:
            self.bounded_by.at(offset)
        return f"({plus(self.name, offset)})" if offset else self.name

    def resolve(self, line: str) -> str:
        """Writes out the marks that the parts of flat loops leave for it."""
        return re.sub(r"@\{(-?\d+)\}",
                      lambda mark: f"({plus(self.name, int(mark[1]))})", line)


@dataclass
class Walker:
    """A pointer that moves with a counter. `<name>_end` may hold its limit."""

    name: str
    start: str
    stride: str


@dataclass
class Frame:
    """One loop. Neighbours may share a counter, but not its pointers."""

    counter: Counter
    walkers: list[Walker] = field(default_factory=list)

    @property
    def steps_in_test(self) -> bool:
        counter = self.counter
        return counter.descends and not counter.type.is_signed

    def _ascent(self, low: str, high: str) -> tuple[list[str], str]:
        counter = self.counter
        i, spelling = counter.name, counter.spelling
        starts = [f"{i} = {low}"]
        if counter.wraps:
            return starts, f"{i} != ({counter.type})({low} + {high})"
        is_simple = counter.step == 1 and not counter.low and not counter.high
        unit = [each.name for each in self.walkers if each.stride == "1"]
        if is_simple and unit and spelling % 2:
            end = f"{unit[0]}_end"
            return ([*starts, f"{end} = {unit[0]} + ({high} - {low})"],
                    f"{unit[0]} {'!=' if spelling < 50 else '<'} {end}")
        if is_simple and spelling < 8:
            return starts, f"{i} != {high}"
        if not counter.high and spelling < 35:
            return starts, f"{plus(i, counter.after)} < {counter.side.text}"
        if spelling < 45 and (counter.type.is_signed or not counter.high):
            return starts, f"{i} <= {high} - 1"
        return starts, f"{i} < {high}"

    def header(self) -> str:
        """Is final only once every access has set the margins."""
        counter = self.counter
        i, step = counter.name, counter.step
        low = counter.low or str(counter.before)
        high = counter.high or plus(counter.side.text, -counter.after)
        sign = "+-"[counter.descends]
        steps = [f"{i}{sign}{sign}" if step == 1 else f"{i} {sign}= {step}"]
        if self.steps_in_test:
            starts, test, steps = [f"{i} = {high}"], f"{i}-- > {low}", []
        elif counter.descends:
            starts, test = [f"{i} = {high} - 1"], f"{i} >= {low}"
        else:
            starts, test = self._ascent(low, high)
        starts[1:1] = [f"{each.name} = {each.start}" for each in self.walkers]
        steps += [f"{each.name} = {each.name} {sign} {step} * ({each.stride})"
                  for each in self.walkers]
        if counter.proviso:
            test += f" && {counter.proviso}"
        return f"for ({', '.join(starts)}; {test}; {', '.join(steps)}) {{"
