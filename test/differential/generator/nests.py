"""Puts loops and statements together into a nest."""

import re
from collections.abc import Callable
from dataclasses import replace
from random import Random

from differential.generator import dependences, idioms
from differential.generator.builder import TooManyArrays
from differential.generator.counters import Counter
from differential.generator.grids import NestBuilder
from differential.generator.loops import mutated, results
from differential.generator.model import (END, I32, MAX_ARRAYS, MAX_SCALARS,
                                          STORE, U32, Array, Loop, Type)
from differential.generator.ranges import nested, random_counter, step_counter

Lines = list[str]
Statement = Callable[[NestBuilder], Lines]
# A block is given how many loops deep it is to be.
Block = Callable[[NestBuilder, int], Lines]

# The checker cannot make a nest of constant size any smaller.
_MOST_FIXED_WORK = 20_000


# Statements

def _product(b: NestBuilder, kind: Type) -> str:
    if b.chance(45):
        return f"{b.load(kind)} * {b.load(kind)}"
    return b.operand(kind)


def _neighbourhood(b: NestBuilder, array: Array, kind: Type) -> str:
    """Returns a mean of nearby elements, which repeating it keeps in range."""
    place = b.place(array)
    reach = b.pick((0,), (0, -1), (0, 1), (0, -1, 1), (0, -1, 1), (0, -1, 1),
                   (0, -1, 1, -2, 2), (0, -3, 4, -8))
    terms = [b.convert(b.cell(array, place, [b.pick(*reach) for _ in place]),
                       array.type, kind) for _ in range(b.pick(1, 2, 2, 3, 4))]
    if b.chance(40):
        terms.append(b.operand(kind))
    return f"({' + '.join(terms)}) / {len(terms)}"


def stencil(b: NestBuilder) -> Lines:
    out = b.destination()
    return [b.assign(out, _neighbourhood(b, b.source(out.type), out.type))]


def stencil_in_place(b: NestBuilder) -> Lines:
    out = b.destination()
    return [b.assign(out, _neighbourhood(b, out, out.type), b.offset())]


def copy(b: NestBuilder) -> Lines:
    """Transposes, as often as not."""
    out = b.destination()
    b.shape(out, b.pick(b.indices, b.indices[::-1]))
    return [b.assign(out, b.load(out.type))]


def _narrower_destination(b: NestBuilder) -> tuple[Array, Counter]:
    """Returns an array, and a counter that it has no dimension for."""
    out, left_out = b.destination(), b.pick(*b.indices)
    b.shape(out, [each for each in b.indices if each is not left_out]
            or [left_out])
    return out, left_out


def accumulate(b: NestBuilder) -> Lines:
    out, _ = _narrower_destination(b)
    return [f"{b.at(out, 0, STORE)} {b.pick('+=', '+=', '-=')} "
            f"{_product(b, out.type)};"]


def _across(b: NestBuilder, array: Array, counter: Counter) -> str:
    """Combines elements of the same row or column, as elimination does."""
    place = b.place(array)
    axes = b.random.sample(range(len(place)), b.pick(1, min(len(place), 2)))
    first, second, *_ = [
        *(b.cell(array, [*place[:axis], counter, *place[axis + 1:]])
          for axis in axes), b.load(array.type)]
    if array.type.is_real:
        return f"{first} * {second} / {b.pick(64, 1000)}"
    return f"({first} ^ {second}) % 16"


def pivot(b: NestBuilder) -> Lines:
    out, via = _narrower_destination(b)
    here, there = b.at(out, 0, STORE), _across(b, out, via)
    return [b.pick(f"{here} -= {there};", f"{here} = MIN({here}, {there});")]


def mirror(b: NestBuilder) -> Lines:
    out = b.destination()
    place = b.place(out)
    here, there = (b.cell(out, each, mark=STORE)
                   for each in (place, place[::-1]))
    value, define = b.temporary(out.type, b.pick(here, b.expression(out.type)))
    return [define, f"{here} = {b.pick(value, there)};", f"{there} = {value};"]


def _test(b: NestBuilder) -> str:
    if b.chance(45):
        return b.condition()
    first, second = b.pick(*b.counters), b.pick(*b.counters)
    if first is not second and b.chance(50):
        relation = b.pick("<", "<=", ">", "==", "!=", "+ 2 >", "% 2 == 0 ||")
        return f"({first.name} {relation} {second.name})"
    return first.resolve(dependences.index_test(b))


def guarded(b: NestBuilder) -> Lines:
    lines = []
    for opening in [f"if {_test(b)} {{", "} else {"][:b.pick(1, 1, 2)]:
        with b.conditionally():
            lines += [opening, *_statement(b)]
    return [*lines, "}"]


def leave_early(b: NestBuilder) -> Lines:
    kind = b.type()
    rare = f"({b.load(kind)} == {b.pick(2, 7, 50)})"
    how = b.pick("break;", "break;", "break;", "goto done;", "return;")
    return [f"if {b.pick(rare, rare, b.condition())} {{", how, "}"]


def total(b: NestBuilder) -> Lines:
    kind = b.type()
    line = f"{b.state(kind)} += {_product(b, kind)};"
    return [f"if {_test(b)} {line}" if b.chance(12) else line]


# What carries a value from one iteration to the next, and how often to use it.
_FOLDS: dict[Statement, int] = {
    total: 50, dependences.scalar_recurrence: 22, dependences.strict_sum: 4,
    dependences.previous_value: 3, idioms.reduction: 5, idioms.extreme: 4,
    idioms.extreme_with_index: 5, idioms.last_match: 2, idioms.scan: 5,
}
_STATEMENTS: dict[Statement, int] = {
    dependences.elementwise: 24, stencil: 8, stencil_in_place: 16, copy: 6,
    accumulate: 18, pivot: 4, mirror: 2, guarded: 9, total: 3, leave_early: 2,
    dependences.memory_recurrence: 5, dependences.crossed_statements: 2,
    dependences.scalar_recurrence: 1, dependences.guarded_neighbour: 1,
    dependences.call: 1, idioms.conditional_store: 2, idioms.gather: 1,
    idioms.guarded_division: 3, idioms.histogram: 1, idioms.compress: 1,
    idioms.switch: 1, idioms.skip: 1,
}


def _statement(b: NestBuilder) -> Lines:
    return b.weighted(_STATEMENTS)(b)


def _some(b: NestBuilder, choices: dict[Statement, int]) -> Lines:
    return [line for _ in range(b.weighted({1: 76, 2: 20, 3: 4}))
            for line in b.weighted(choices)(b)]


# Blocks

def _body(b: NestBuilder, depth: int) -> Lines:
    if depth == 0:
        return _some(b, _STATEMENTS)
    lines = _statement(b) if b.chance(10) else []
    for _ in range(b.weighted({1: 86, 2: 12, 3: 2})):
        # Most blocks are at home in the last level.
        block = plain if depth > 1 and b.chance(65) else b.weighted(_BLOCKS)
        lines += block(b, depth)
    return lines + (_statement(b) if b.chance(8) else [])


def plain(b: NestBuilder, depth: int) -> Lines:
    return b.loop(random_counter(b), lambda: _body(b, depth - 1))


def _around(b: NestBuilder, depth: int, body: Callable[[], Lines]) -> Lines:
    if depth == 0:
        return body()
    return b.loop(random_counter(b), lambda: _around(b, depth - 1, body))


def _store(b: NestBuilder, value: str, kind: Type) -> str:
    b.available.append((value, kind))
    out = b.destination(kind if b.chance(85) else None)
    value = b.convert(value, kind, out.type)
    if b.chance(25):
        value += f" {b.pick('+', '*')} {b.operand(out.type)}"
    return f"{b.at(out, 0, STORE)} {b.pick('=', '=', '=', '+=')} {value};"


def _folded(b: NestBuilder, loops: Callable[[], Lines]) -> Lines:
    """Sets the loops' accumulators before them, and stores them afterwards."""
    with b.folding() as states:
        lines = loops()
    starts = [f"{name} = {b.operand(kind) if b.chance(30) else 0};"
              for name, kind in states]
    return [*starts, *lines,
            *(_store(b, name, kind) for name, kind in states if b.chance(92))]


def _fold_body(b: NestBuilder) -> Lines:
    lines = _some(b, _FOLDS)
    return lines + (_statement(b) if b.chance(12) else [])


def fold(b: NestBuilder, depth: int) -> Lines:
    return _folded(b, lambda: _around(b, depth, lambda: _fold_body(b)))


def fold_in_memory(b: NestBuilder, depth: int) -> Lines:
    out = b.destination()
    place = b.at(out, 0, STORE)
    starts = [place + b.pick(" = 0;", " *= 3;")] if b.chance(66) else []
    lines = _around(b, depth, lambda: [f"{place} += {_product(b, out.type)};"])
    return [*starts, *lines, *([f"{place} /= 3;"] if b.chance(33) else [])]


def _window_along(b: NestBuilder, outer: Counter) -> tuple[Counter, Lines]:
    """Returns a filter's counter, and the test that keeps it in the image."""
    border = b.pick("none", "none", "none", "causal", "ring", "clamp", "clamp",
                    "skip")
    is_centred = border in ("clamp", "skip")
    kind = I32 if is_centred else None
    is_long = not is_centred and b.chance(30)
    side = b.side() if is_long else b.short_side(kind)
    counter = b.new_counter(side, kind)
    counter.slides, u = outer, counter.name
    if is_centred:
        counter.low, counter.high = f"-{side.text}", f"{side.text} + 1"
        counter.side = replace(side, text=f"(2 * {side.text} + 1)",
                               room=2 * side.room + 1, factor=2 * side.factor)
    elif border == "causal":
        counter.proviso = f"{u} <= {outer.name}"
    counter.joint_index = {
        "none": f"({{i}} + {u})", "causal": f"({{i}} - {u})",
        "ring": f"(({{i}} + {u}) % {{n}})", "skip": f"((int){{i}} + {u})",
        "clamp": f"MIN(MAX((int){{i}} + {u}, 0), (int){{n}} - 1)"}[border]
    at = f"(int){outer.name} + {u}"
    test = f"if ({at} < 0 || {at} >= (int){outer.side.text}) continue;"
    return counter, [test] * (border == "skip")


def convolution(b: NestBuilder, depth: int) -> Lines:
    along = b.random.sample(b.indices, min(depth, len(b.indices)))
    counters, tests = zip(*(_window_along(b, each) for each in along))
    return _folded(b, lambda: nested(b, counters, lambda: [
        *(line for lines in tests for line in lines), *_fold_body(b)]))


def escape(b: NestBuilder, depth: int) -> Lines:
    """Iterates on each element for as long as its value says."""
    kind = b.real_type() if b.chance(60) else U32
    seed, define = b.temporary(kind, b.operand(kind))
    x = b.local(kind)
    test, step = b.pick(*(
        [(f"{x} * {x} <= 400", f"{x} * {x} / 8 + {seed}"),
         (f"{x} > 1", f"{x} * {b.pick(0.5, 0.75)}f")] if kind.is_real else
        [(f"{x} > 1", f"{x} & 1 ? 3 * {x} + 1 : {x} / 2"),
         (f"{x} != 0", f"{x} & ({x} - 1)"),
         (f"{x} != 0", f"{seed} % {x} / 2")]))
    counter = step_counter(b)
    lines = [f"{x} = {step};"]
    if b.chance(55):
        counter.proviso = test
    else:
        lines.insert(b.pick(0, 1), f"if (!({test})) break;")
    loop = _folded(b, lambda: b.loop(counter, lambda: [
        *lines, *(_around(b, depth - 1, lambda: _fold_body(b))
                  if depth > 1 or b.chance(20) else [])]))
    return [define, f"{x} = {seed};", *loop, _store(b, x, kind) if b.chance(50)
            else _store(b, counter.name, counter.type)]


def solve(b: NestBuilder, depth: int) -> Lines:
    """Takes from an element what the earlier ones contribute."""
    out = b.destination()
    place = b.at(out, 0, STORE)
    rest = b.local(out.type) if b.chance(55) else place
    counter = random_counter(b, triangular=85)
    lines = b.loop(counter, lambda: _around(b, depth - 1, lambda: [
        f"{rest} -= {_across(b, out, counter)};"]))
    divisor = b.load(out.type) if out.type.is_real and b.chance(40) else 2
    return [f"{rest} = {b.pick(place, b.load(out.type))};", *lines,
            f"{place} = {rest} / {divisor};"]


def whole_rows(b: NestBuilder, depth: int) -> Lines:
    """Clears or copies a row with a call, and then works on it."""
    row, column = b.indices[-1], random_counter(b, triangular=0)

    def start_of(array: Array, offset: int = 0) -> str:
        b.shape(array, b.pick([row, column], [row, column], [column]))
        place = b.place(array)[:-1]
        return "&" + b.cell(array, [*place, None], (offset, 0, 0), mark="")

    out = b.new_array(b.type())
    out.is_written = True
    function = b.pick("setBytes", "setBytes", "copyBytes", "moveBytes")
    source = ("0" if function == "setBytes" else start_of(out, b.pick(-1, 1))
              if function == "moveBytes" else start_of(b.new_array(out.type)))
    call = (f"{function}({start_of(out)}, {source}, "
            f"{column.side.text} * sizeof({out.element}));")
    counters = [column, *(random_counter(b) for _ in range(depth - 1))]
    b.random.shuffle(counters)
    lines = nested(b, counters, lambda: [
        f"{b.at(out, 0, STORE)} += {_product(b, out.type)};"])
    return [call, *lines] if b.chance(80) else [*lines, call]


def _alike(b: NestBuilder, counters: list[Counter]) -> list[Counter]:
    """Returns the same loops, or now and then ones that differ a little."""
    changed = list(counters)
    index = b.random.randrange(len(counters))
    old = counters[index]
    if b.chance(18):
        changed[index] = b.pick(
            replace(old, before=old.before + 1), replace(old, side=b.side()),
            replace(old, after=old.after + 1), replace(old, step=2),
            replace(old, descends=not old.descends))
    return changed[::-1] if b.chance(8) else changed


def neighbours(b: NestBuilder, depth: int) -> Lines:
    """Sweeps over one range, each of which reads what the last one wrote."""
    counters = [random_counter(b) for _ in range(depth)]
    kind = b.type()
    arrays = [b.new_array(kind) for _ in range(b.pick(3, 3, 3, 4))]
    if b.chance(40):
        arrays[-1] = arrays[0]
    for array in arrays[1:]:
        array.is_written = True

    def sweep(source: Array, out: Array) -> Lines:
        def body() -> Lines:
            for array in (source, out):
                b.shape(array, b.indices if b.chance(92) else b.indices[:1])
            return [b.assign(out, _neighbourhood(b, source, kind)),
                    *(_statement(b) if b.chance(12) else [])]

        return nested(b, _alike(b, counters), body)

    return [line for pair in zip(arrays, arrays[1:]) for line in sweep(*pair)]


def conditional(b: NestBuilder, depth: int) -> Lines:
    opening = f"if {_test(b)} {{"
    with b.conditionally():
        return [opening, *_body(b, depth), "}"]


_BLOCKS: dict[Block, int] = {
    plain: 26, fold: 27, fold_in_memory: 9, convolution: 14, escape: 6,
    solve: 6, whole_rows: 3, neighbours: 4, conditional: 5,
}


# Inner loops for the schedules that chance seldom leads to

def triangle(b: NestBuilder) -> Lines:
    work = b.pick(_fold_body, _fold_body, copy, accumulate)
    return _folded(b, lambda: b.loop(random_counter(b, 100), lambda: work(b)))


def idle_lanes(b: NestBuilder) -> Lines:
    """Has the data decide which of the outer loop's iterations take part."""
    work = b.pick(idioms.conditional_store, idioms.guarded_division, guarded,
                  copy)
    opening = f"if {b.condition()} {{" if b.chance(35) else "{"
    with b.conditionally():
        return [opening, *_folded(b, lambda: b.loop(
            random_counter(b, 0), lambda: [
                *total(b), *([f"if {b.condition()} break;"] * b.chance(35)),
                *work(b)])), "}"]


def stream(b: NestBuilder) -> Lines:
    """Writes through a cursor that the outer loop never sets back."""
    out = b.new_array(b.type())
    if out.is_global:
        raise TooManyArrays
    out.is_written, cursor = True, f"w{len(b.declarations)}"
    is_pointer = b.chance(60)
    b.declarations.append(f"{out.element} *{cursor} = {b.base(out)};"
                          if is_pointer else f"{I32} {cursor} = 0;")
    place = f"*{cursor}" if is_pointer else f"{b.base(out)}[{cursor}]"
    opening = f"if {_test(b)} {{" if b.chance(35) else "{"
    with b.conditionally():
        return [opening, *_folded(b, lambda: b.loop(random_counter(b), lambda: [
            *total(b), f"{STORE}{place}{END} = {b.operand(out.type)};",
            f"{cursor}++;"])), "}", *[f"{cursor} += 3;"] * b.chance(25)]


def _recurrence(b: NestBuilder, counter: Counter) -> Lines:
    work = b.pick(stencil_in_place, dependences.memory_recurrence,
                  dependences.memory_recurrence, dependences.scalar_recurrence)
    return _folded(b, lambda: b.loop(counter, lambda: work(b)))


def recurrences(b: NestBuilder) -> Lines:
    counter = random_counter(b, 0)
    return [line for _ in range(b.pick(1, 1, 2)) for line in (
        *(_statement(b) if b.chance(30) else []), *_recurrence(b, counter))]


_SELDOM: dict[Statement, int] = {
    triangle: 20, idle_lanes: 25, stream: 15, recurrences: 15,
    lambda b: whole_rows(b, b.pick(1, 2)): 10,
    lambda b: convolution(b, 1): 15,
}


# Whole functions

def aimed(b: NestBuilder, depth: int) -> Lines:
    b.keep_orderly()
    return b.loop(random_counter(b), lambda: b.weighted(_SELDOM)(b))


def flat_recurrences(b: NestBuilder, depth: int) -> Lines:
    b.keep_orderly()
    counter = random_counter(b)

    def sweep() -> Lines:
        return b.pick(dependences.memory_recurrence,
                      dependences.scalar_recurrence)(b)

    return [line for _ in range(depth)
            for line in nested(b, _alike(b, [counter]), sweep)]


def separate_nests(b: NestBuilder, depth: int) -> Lines:
    return [*plain(b, depth), *plain(b, b.pick(1, 2, depth))]


def time_steps(b: NestBuilder, depth: int) -> Lines:
    def in_place(b: NestBuilder, depth: int) -> Lines:
        return _around(b, depth, lambda: stencil_in_place(b))

    sweeps = b.pick(neighbours, neighbours, in_place, in_place, plain)
    return b.loop(step_counter(b), lambda: sweeps(b, depth - 1))


_SHAPES: dict[Block, int] = {plain: 47, separate_nests: 4, neighbours: 7,
                             time_steps: 11, aimed: 27, flat_recurrences: 4}


def _near_miss(b: NestBuilder, lines: Lines) -> Lines:
    """Changes an operator, swaps two statements, or mistakes a counter."""
    uses = [(index, found) for index, line in enumerate(lines)
            for found in re.finditer(r"\b[i-n]\d+\b", line)]
    if b.chance(65):
        return mutated(b, lines)
    (index, old), (_, new) = b.pick(*uses), b.pick(*uses)
    line = lines[index][:old.start()] + new[0] + lines[index][old.end():]
    return [*lines[:index], line, *lines[index + 1:]]


def _build(number: int, random: Random) -> Loop | None:
    b = NestBuilder(random)
    shape = b.weighted(_SHAPES)
    lines = b.with_headers(shape(b, b.weighted({2: 50, 3: 38, 4: 12})))
    if b.chance(12):
        lines = _near_miss(b, lines)
    if (not b.arrays or b.fixed_work > _MOST_FIXED_WORK
            or len(b.scalars) + MAX_ARRAYS >= MAX_SCALARS):
        return None
    return Loop(number, b.arrays, b.scalars,
                [*b.declarations, *lines, "done:;", *results(b)], fixed_count=0,
                has_exit=False, has_bound=True, parts=[shape.__name__],
                fixed_work=b.fixed_work)


def generate(seed: int, number: int) -> Loop:
    """Returns a nest that depends on nothing but the two numbers."""
    random = Random(f"{seed}/nest/{number}")
    while True:
        try:
            if nest := _build(number, random):
                return nest
        except TooManyArrays:
            continue
