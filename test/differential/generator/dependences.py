"""Statements that depend on earlier iterations, or on their place in the loop.

Each function here and in idioms.py returns the lines of one part of a body.
"""

from differential.generator.builder import Builder, I, counter_at
from differential.generator.model import I32, PTRDIFF, STORE, U8, UNSIGNED, Type


def _maybe_used(b: Builder, value: str, kind: Type) -> list[str]:
    if b.chance(45):
        return []
    b.available.append((value, kind))
    out = b.destination(kind if b.chance(80) else None)
    value = b.convert(value, kind, out.type)
    if b.chance(50):
        value = f"{value} {b.pick('+', '*')} {b.expression(out.type)}"
    return [b.assign(out, value)]


def _next_state(b: Builder, old: str, kind: Type) -> str:
    new = b.operand(kind)
    if kind.is_real:
        return b.pick(f"{old} * {b.constant(kind)} + {new}", f"{new} - {old}",
                      f"({old} + {new}) / 2")
    if kind.can_overflow:
        return b.pick(f"({old} >> 1) + {new}", f"{new} - {old}",
                      f"({old} ^ {new}) + 1")
    return b.pick(f"{old} * 31u + {new}", f"({old} ^ {new}) * 16777619u",
                  f"({old} >> 3) ^ {new}", f"{old} * 1u * ({new} | 1)")


def elementwise(b: Builder) -> list[str]:
    lines = []
    if b.chance(35):
        kind = b.type()
        lines.append(b.temporary(kind, b.expression(kind))[1])
    out = b.destination()
    operator = b.pick("=", "=", "=", "+=", "-=")
    value = b.expression(out.type, b.pick(1, 2, 2, 3, 3))
    return [*lines, f"{b.at(out, b.offset(), STORE)} {operator} {value};"]


def scalar_recurrence(b: Builder) -> list[str]:
    kind = b.type()
    state = b.state(kind)
    lines = [f"{state} = {_next_state(b, state, kind)};"]
    if b.chance(20):
        second = b.state(kind)
        lines.insert(b.pick(0, 1), f"{second} {b.pick('+=', '=')} {state};")
        state = b.pick(state, second)
    use = _maybe_used(b, state, kind)
    return lines + use if b.chance(70) else use + lines


def table_hash(b: Builder) -> list[str]:
    kind = UNSIGNED[b.pick(4, 4, 8)]
    state, table = b.state(kind), b.new_array(kind)
    table.extra = 256
    entry = b.element(table, f"({state} ^ {b.operand(U8)}) & 255")
    return [f"{state} = {entry} ^ ({state} >> 8);"]


def strict_sum(b: Builder) -> list[str]:
    kind = b.real_type()
    total = b.state(kind)
    return [f"{total} {b.pick('+=', '+=', '-=', '*=')} {b.operand(kind)};"]


def memory_recurrence(b: Builder) -> list[str]:
    array = b.destination()
    distance = b.pick(1, 1, 1, 2, 2, 3, 4, 5, 8, 17, -1, -3)
    ahead = b.pick(0, 0, distance)
    old = b.at(array, ahead - distance)
    return [b.assign(array, _next_state(b, old, array.type), ahead)]


def run_time_distance(b: Builder) -> list[str]:
    array = b.destination()
    array.extra = 70
    kind = b.counter if b.counter.is_signed else b.pick(b.counter, PTRDIFF)
    other = f"{I} {b.pick('+', '+', '-')} {b.scalar(kind, 'Distance')}"
    read, written = b.pick((other, I), (I, other))
    value = _next_state(b, b.element(array, read), array.type)
    return [f"{b.element(array, written, STORE)} = {value};"]


def crossed_statements(b: Builder) -> list[str]:
    """Statements that read each other's arrays, behind or ahead."""
    kind = b.type()
    arrays = [b.destination(kind) for _ in range(b.pick(2, 2, 3))]
    lines = []
    for index, array in enumerate(arrays):
        other = arrays[(index + 1) % len(arrays)]
        taken = b.at(other, b.pick(-1, -1, 1, 1, 0, -2, 2, -5))
        lines.append(b.assign(
            array, f"{b.convert(taken, other.type, array.type)} "
            f"{b.pick('+', '-')} {b.expression(array.type)}", b.pick(0, 0, 0, 1)))
    if b.chance(20):
        lines.append(b.assign(arrays[0], offset=b.pick(1, -1, 0)))
    return lines


def previous_value(b: Builder) -> list[str]:
    kind = b.type()
    chain = [b.state(kind) for _ in range(b.pick(1, 1, 2, 3))]
    new = b.operand(kind)
    b.available += [(name, kind) for name in chain]
    out = b.destination(kind)
    use = f"{b.convert(chain[0], kind, out.type)} + {b.expression(out.type)}"
    return [b.assign(out, use), *(f"{older} = {newer};" for older, newer
                                  in zip(chain, [*chain[1:], new]))]


def _access_at(b: Builder, index: str) -> list[str]:
    """Reads or writes at an index, often in an array that is also walked."""
    out = b.destination()
    if b.chance(25):
        return [f"{b.element(out, index, STORE)} = {b.expression(out.type)};"]
    array = out if b.chance(30) else b.source(out.type)
    taken = b.convert(b.element(array, index), array.type, out.type)
    return [b.assign(out, f"{taken} {b.pick('+', '-')} "
                     f"{b.expression(out.type)}")]


def wrapped_index(b: Builder) -> list[str]:
    n, after, before = b.count, counter_at(1), counter_at(-1)
    return _access_at(b, b.pick(
        f"{after} % {n}", f"({I} + {n} - 1) % {n}", f"{counter_at(2)} % {n}",
        f"{after} == {n} ? 0 : {after}", f"{after} < {n} ? {after} : 0",
        f"{I} == 0 ? {n} - 1 : {before}", f"{I} > 0 ? {before} : 0",
        f"{after} < {n} - 1 ? {after} : {n} - 1", f"{after} & 63",
        f"(uint8_t){counter_at(200)}", f"{I} / 2", f"{I} - 3u", ""
    ) or f"({I} + {b.scalar(b.counter, 'Split')}) % " + b.pick(
        n, b.scalar(b.counter, "Capacity")))


def previous_index(b: Builder) -> list[str]:
    kind = b.index_type()
    last = b.state(kind, f"{b.count} - 1")
    if b.chance(65):
        return [*_access_at(b, last), f"{last} = {I};"]
    older = b.state(kind, f"{b.count} - 2")
    return [*_access_at(b, older), f"{older} = {last};", f"{last} = {I};"]


def ring_counter(b: Builder) -> list[str]:
    kind = b.index_type()
    head, size = b.state(kind, role="Split"), b.scalar(kind, "Capacity")
    step = b.pick([f"if (++{head} == {size})", f"{head} = 0;"],
                  [f"if (++{head} >= {size})", f"{head} = 0;"],
                  [f"if (++{head} >= {size})", f"{head} -= {size};"],
                  [f"{head} = ({head} + 1) % {size};"],
                  [f"{head} = ({head} + 1) & 31;"],
                  [f"{head} = {head} == 0 ? {size} - 1 : {head} - 1;"])
    return [*_access_at(b, head), " ".join(step)]


def mirrored_index(b: Builder) -> list[str]:
    end = b.count if b.chance(75) else b.scalar(b.counter, "Split")
    mirror = f"{end} {b.pick('- 1 ', '- 1 ', '')}- {I}"
    if b.chance(35):
        return _access_at(b, mirror)
    array = b.destination()
    there = b.element(array, mirror, STORE)
    if b.chance(30):
        saved, save = b.temporary(array.type, b.at(array))
        return [save, b.assign(array, there), f"{there} = {saved};"]
    return [b.assign(array, f"{b.element(array, mirror)} + "
                     f"{b.operand(array.type)}")]


def fixed_element(b: Builder) -> list[str]:
    index = b.pick("0", f"{b.count} / 2", f"{b.count} - 1", "") or b.scalar(
        b.counter, "Split")
    array = b.destination()
    if b.chance(35):
        return [f"{b.element(array, index, STORE)} {b.pick('+=', '=')} "
                f"{b.operand(array.type)};"]
    return [b.assign(array, f"{b.operand(array.type)} - "
                     f"{b.element(array, index)}")]


def constant_stride(b: Builder) -> list[str]:
    out = b.destination()
    array = out if b.chance(30) else b.source(out.type)
    backwards = () if out.is_global or array.is_global else (-1, -2)
    stride = b.pick(2, 2, 3, 4, *backwards)
    array.scale = out.scale = 4
    index = I if b.counter.is_signed or stride > 0 else f"(ptrdiff_t){I}"
    places = [f"{stride} * {index} + {field}" for field in range(abs(stride))
              if field == 0 or b.chance(75)]
    taken = [b.convert(b.element(array, place), array.type, out.type)
             for place in places]
    if b.chance(50):
        return [b.assign(out, " + ".join([*taken, b.expression(out.type)]))]
    return [f"{b.element(out, place, STORE)} = {b.pick(*taken)} + "
            f"{b.operand(out.type)};" for place in places]


def run_time_stride(b: Builder) -> list[str]:
    kind = b.pick(b.counter, I32, PTRDIFF)
    stride = b.scalar(kind, "Stride")
    if b.chance(55):
        return _access_at(b, f"{I} * {stride}")
    position = b.state(kind, "0")
    return [*_access_at(b, position), f"{position} += {stride};"]


def index_test(b: Builder) -> str:
    if b.chance(14):
        return f"({index_test(b)} {b.pick('&&', '||')} {index_test(b)})"
    if b.chance(6):
        return f"({index_test(b)} {b.pick('&&', '||')} {b.condition()})"
    if b.chance(45):
        return "(" + b.pick(
            f"{I} == 0", f"{I} != 0", f"{I} > 0", f"{I} == {b.count} - 1",
            f"{counter_at(1)} < {b.count}", f"{I} < {b.count} / 2", f"{I} >= 3",
            f"{I} < {b.count} - 2", f"{I} < 20", f"{I} % 2 == 0") + ")"
    split = b.scalar(b.index_type(), "Split")
    left = b.pick(I, I, I, I, counter_at(2), f"2 * {I}", f"{b.count} - {I}")
    return f"({left} {b.pick('<', '<', '>=', '>=', '>', '<=', '==', '!=')} " \
           f"{split})"


def guarded_neighbour(b: Builder) -> list[str]:
    """Reads an element only in the iterations that have it."""
    out = b.destination()
    array = b.source(out.type)
    gap = b.pick("1", "1", "3", "") or b.scalar(b.counter, "Split")
    test, index = b.pick((f"{I} >= {gap}", f"{I} - {gap}"),
                         (f"{I} + {gap} < {b.count}", f"{I} + {gap}"))
    taken = b.convert(b.element(array, index), array.type, out.type)
    return [b.assign(out, f"({test} ? {taken} : {b.invariant(out.type)}) + "
                     f"{b.expression(out.type)}")]


def call(b: Builder) -> list[str]:
    seen = f"observe({b.operand(b.integer_type())});"
    return [b.pick(seen, f"if {b.condition()} {seen}",
                   f"Port = {b.operand(I32)};")]
