"""Puts parts together into a body, and a loop around it."""

import re
from collections.abc import Callable
from random import Random

from differential.generator import dependences, fixed_point, idioms, invariants
from differential.generator.builder import Builder, TooManyArrays
from differential.generator.model import I64, ITERATION, U32, Loop

Part = Callable[[Builder], list[str]]


def index_guarded(b: Builder) -> list[str]:
    return _guarded(b, dependences.index_test(b))


def data_guarded(b: Builder) -> list[str]:
    return _guarded(b, b.condition())


def _guarded(b: Builder, test: str) -> list[str]:
    lines = []
    for opening in [f"if {test} {{", "} else {"][:b.pick(1, 1, 2)]:
        part = (dependences.elementwise if b.chance(60)
                else b.weighted(AWKWARD_PARTS))
        with b.conditionally():
            lines += [opening, *part(b)]
    return [*lines, "}"]


# What keeps a loop from being vectorized as it stands, and how often to use it.
AWKWARD_PARTS: dict[Part, int] = {
    dependences.scalar_recurrence: 7, dependences.table_hash: 1,
    dependences.strict_sum: 5, dependences.memory_recurrence: 6,
    dependences.run_time_distance: 3, dependences.crossed_statements: 7,
    dependences.previous_value: 2, dependences.wrapped_index: 4,
    dependences.previous_index: 2, dependences.ring_counter: 3,
    dependences.mirrored_index: 3, dependences.fixed_element: 3,
    dependences.constant_stride: 3, dependences.run_time_stride: 3,
    dependences.guarded_neighbour: 3, dependences.call: 1,
    index_guarded: 9, data_guarded: 3,
    idioms.reduction: 3, idioms.extreme: 4, idioms.extreme_with_index: 7,
    idioms.last_match: 2, idioms.scan: 7, idioms.histogram: 5, idioms.gather: 1,
    idioms.compress: 6, idioms.expand: 3, idioms.conditional_store: 6,
    idioms.selected_pointer: 1, idioms.switch: 2, idioms.guarded_division: 2,
    idioms.early_exit: 16, idioms.skip: 1, fixed_point.arithmetic: 14,
    invariants.division: 6, invariants.repeated_element: 5, invariants.constant_table: 4,
    invariants.library_math: 4, invariants.mode_switch: 3, invariants.flagged_total: 2,
    invariants.shifted_update: 2,
}

# Changes that turn an idiom into something that only looks like it.
_NEAR_MISSES = ((" < ", " <= "), (" > ", " >= "), (" >= ", " > "),
                (" == ", " != "), (" + ", " - "), (" - ", " + "),
                (" += ", " = "), (" += ", " -= "), ("@{0}", "@{1}"),
                ("#{0}", "#{1}"), ("++;", "--;"), (" && ", " || "))


def mutated(b: Builder, lines: list[str]) -> list[str]:
    lines = list(lines)
    swappable = [index for index in range(len(lines) - 1)
                 if all(line.endswith(";")
                        and not line.startswith(("case", "default"))
                        for line in lines[index:index + 2])]
    if swappable and b.chance(40):
        index = b.pick(*swappable)
        lines[index], lines[index + 1] = lines[index + 1], lines[index]
        return lines
    changes = [(index, found.start(), old, new)
               for index, line in enumerate(lines) for old, new in _NEAR_MISSES
               for found in re.finditer(re.escape(old), line)
               # A pointer can be stepped, but not assigned a number.
               if not (line.startswith("q") and new == " = ")]
    if changes:
        index, start, old, new = b.pick(*changes)
        lines[index] = (lines[index][:start] + new
                        + lines[index][start + len(old):])
    return lines


def _resolved(line: str, shift: int) -> str:
    """Writes out the counter, for the copy of a body that is `shift` ahead."""
    def resolve(mark: re.Match[str]) -> str:
        offset = int(mark[2]) + shift
        if mark[1] == "#":
            return str(offset)
        return f"(i {'+-'[offset < 0]} {abs(offset)})" if offset else "i"

    return re.sub(r"([@#])\{(-?\d+)\}", resolve, line)


class _Frame:
    """The statement that repeats a body."""

    def __init__(self, b: Builder) -> None:
        self._b = b
        self._sentinel = ""
        if b.chance(5):
            self._sentinel = _resolved(idioms.search_test(b), 0)
        self.has_bound = not self._sentinel or b.chance(30)
        self._descends = self.has_bound and b.chance(11)
        self._wraps = b.chance(45 if b.counter.size < 4 else
                               20 if b.counter == U32 else 3)
        self.copies = b.weighted({1: 90, 2: 3, 3: 1, 4: 4, 5: 1, 8: 1})
        self._step = self.copies if b.chance(95) else b.pick(2, 3, 4)

    def _first(self) -> str:
        b = self._b
        if self._wraps or b.chance(10):
            return b.scalar(b.counter, "Start")
        return str(b.reach_back)

    def _ascent(self, walked: list[str]) -> tuple[str, str, str]:
        b, n = self._b, self._b.count
        if self._step > 1:
            test = b.pick(f"i < {n}", f"i + {self._step} <= {n}",
                          f"i + {self._step - 1} < {n}")
        elif walked and b.chance(60):
            end = f"p{walked[0]} {b.pick('!=', '<')} end"
            return f"i = {self._first()}", end, "i++"
        else:
            test = b.weighted({f"i < {n}": 70, f"i != {n}": 12, f"i <= {n}": 6,
                               f"i + 1 < {n}": 6, f"i < {n} - 1": 6})
            if self._wraps:
                test = f"i != ({b.counter}){n}"
        return (f"i = {self._first()}", test,
                "i++" if self._step == 1 else f"i += {self._step}")

    def _descent(self) -> tuple[str, str, str]:
        b, n, step = self._b, self._b.count, self._step
        if b.counter.is_signed:
            return f"i = {n} - {step}", f"i >= {b.reach_back}", f"i -= {step}"
        if step == 1 and b.chance(60):
            return f"i = {n}", f"i-- > {b.reach_back}", ""
        return f"i = {n}", f"i >= {b.reach_back + step}", f"i -= {step}"

    def around(self, body: list[str]) -> list[str]:
        b = self._b
        walked = [each for each in b.arrays if each.is_walked]
        start, test, step = (self._descent() if self._descends else
                             self._ascent([each.name for each in walked]))
        first = f"{b.count} - {self._step}" if self._descends else b.reach_back
        lines = [f"{each.element} *p{each.name} = {b.base(each)} + {first};"
                 for each in walked]
        if test.endswith(" end"):
            lines.append(f"{walked[0].element} *end = p{walked[0].name} + "
                         f"{b.count};")
        if self._sentinel:
            test = (f"{test} && " if self.has_bound else "") + (
                f"!{self._sentinel}")
        moves = [f"p{each.name} {'+-'[self._descends]}= {self._step}"
                 for each in walked]
        steps = ", ".join(filter(None, [step, *moves]))

        shifts = sorted(range(self.copies), reverse=self._descends)
        copies = [body] * self.copies
        if self.copies > 1 and b.chance(20):
            copies[b.random.randrange(self.copies)] = mutated(b, body)
        inside = [ITERATION, *(_resolved(line, shift) for shift, copy
                               in zip(shifts, copies) for line in copy)]
        if steps and b.chance(5):
            return [*lines, f"{start};", "do {", *inside,
                    f"}} while ({steps}, {test});"]
        return [*lines, f"for ({start}; {test}; {steps}) {{", *inside, "}"]


def _choose_parts(b: Builder, awkward: dict[int, int]) -> list[Part]:
    parts = [b.weighted(AWKWARD_PARTS) for _ in range(b.weighted(awkward))]
    if idioms.early_exit in parts and b.chance(25):
        parts.append(idioms.early_exit)
    plain = b.weighted({0: 42, 1: 42, 2: 16})
    parts += [dependences.elementwise] * (plain if parts else 1)
    b.random.shuffle(parts)
    return parts


def results(b: Builder) -> list[str]:
    """Returns the statements that hand on what outlives the loop."""
    return [f"Live{'Reals' if kind.is_real else 'Integers'}[{slot}] = {name};"
            for slot, (name, kind) in enumerate(b.live) if b.chance(92)]


def build(number: int, b: Builder, awkward: dict[int, int]) -> Loop:
    """`awkward` weighs each number of such parts that the body may have."""
    frame = _Frame(b)
    parts = _choose_parts(b, {0: 55, 1: 45} if frame.copies > 1 else awkward)
    body = [line for part in parts for line in part(b)]
    if b.chance(15):
        body = mutated(b, body)
    lines = frame.around(body)
    if b.has_rows:
        lines = [f"for (int row = 0; row < {b.rows()}; row++) {{", *lines, "}"]
    if not b.arrays:
        b.new_array(b.theme)
    if b.chance(75 if b.has_exit else 15):
        b.live.append(("i", I64))
    label = ["done:;"] if "goto done;" in lines else []
    return Loop(number, b.arrays, b.scalars,
                [f"{b.counter} i = 0;", *b.declarations, *lines, *label,
                 *results(b)],
                b.fixed_count, b.has_exit, frame.has_bound,
                [part.__name__ for part in parts])


def generate(seed: int, number: int) -> Loop:
    """Returns a loop that depends on nothing but the two numbers."""
    random = Random(f"{seed}/{number}")
    while True:
        try:
            return build(number, Builder(random), {0: 2, 1: 60, 2: 28, 3: 8, 4: 2})
        except TooManyArrays:
            continue
