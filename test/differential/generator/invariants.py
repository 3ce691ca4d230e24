"""Work that repeats, or that depends on what the loop never changes."""

from differential.generator.builder import Builder, I
from differential.generator.model import DOUBLE, FLOAT, I8, I16, I32, I64, U8, U16, U32, U64


def division(b: Builder) -> list[str]:
    kind = b.pick(I32, I32, U32, U32, I64, U64, I16, U16, U8, I8)
    out = b.destination(kind)
    divisor = b.local(kind, b.pick(b.scalar(kind), f"{b.scalar(kind)} | 1",
                                   f"{b.scalar(U64)} >> {b.scalar(U32)} % 64"))
    result = f"({b.operand(kind)} {b.pick('/', '/', '%')} {divisor})"
    if b.chance(20):
        return [f"{b.state(b.pick(U32, U64))} += {result};"]
    guard = b.pick("", "", "", f"if ({divisor}) ", f"if {b.condition()} ")
    return [guard + b.assign(out, result)]


def repeated_element(b: Builder) -> list[str]:
    out = b.destination()
    table = b.source(out.type) if b.chance(25) else b.new_array(out.type)
    period = b.pick(2, 2, 4, 4, 8, 16, 32, 3)
    index = b.pick(f"{I} / {period}", f"{I} / {period}", f"{I} % {period}", f"{I} & {period - 1}",
                   f"({I} + {b.scalar(I32, 'Split')}) >> 1")
    entry = b.element(table, f"({index}) + {b.pick('0', '0', '5', b.scalar(I32, 'Distance'))}")
    return [b.assign(out, f"{b.convert(entry, table.type, out.type)} + {b.operand(out.type)}")]


def constant_table(b: Builder) -> list[str]:
    size = b.pick(4, 10, 16, 16, 17, 32, 40, 64, 64, 65)
    name = f"table{len(b.declarations)}"
    entries = ", ".join(str(b.random.randrange(128) - 20) for _ in range(size))
    b.declarations.append(f"static const {b.pick(U8, I8)} {name}[] = {{{entries}}};")
    value = f"(uint32_t){b.operand(b.pick(U8, U8, b.integer_type()))}"
    out = b.destination(b.pick(U8, U8, b.integer_type()))
    if b.chance(25):
        index, define = b.temporary(U32, value)
        return [define, f"if ({index} < {size}) {b.assign(out, f'{name}[{index}]')}"]
    return [b.assign(out, f"{name}[{b.pick(value, value + ' / 4')} % {size}]")]


def library_math(b: Builder) -> list[str]:
    kind = b.pick(FLOAT, DOUBLE)
    suffix, value = "f" * (kind == FLOAT), b.operand(kind)
    guard = f"if {b.condition()} " if b.chance(20) else ""
    if b.chance(50):
        return [guard + b.assign(b.destination(kind),
                                 f"sqrt{suffix}({value}{b.pick('', ' + 99')})")]
    name = b.pick("lrint", "lrint", "lround", "llrint")
    value = f"{value} * {b.pick('1', '0.5f', '3e7f')}"
    return [guard + b.assign(b.destination(b.pick(I16, I32, I64)),
                             f"__builtin_{name}{suffix}({value})")]


def mode_switch(b: Builder) -> list[str]:
    out = b.destination()
    mode = b.local(I32, b.scalar(I32, "Stride"))
    cases = [f"{label}: {b.assign(out)}{' break;' * b.chance(90)}"
             for label in ("case 0", "case 1", "case 2", "default")[:b.pick(3, 4)]]
    return [f"switch ({mode}) {{", *cases, "}"]


def flagged_total(b: Builder) -> list[str]:
    kind = b.pick(U8, U8, I16, b.integer_type())
    flag = b.local(I32, f"{b.scalar(I32)} & 1")
    return [f"{b.state(b.pick(U32, U64))} += {flag} ? {b.load(kind)} : {b.load(kind)};"]


def shifted_update(b: Builder) -> list[str]:
    array = b.destination()
    other = b.element(array, f"{I} {b.pick('+', '-')} {b.scalar(I32, 'Distance')}")
    array.extra = 70
    return [b.assign(array, f"MAX({b.at(array)}, {other} + {b.invariant(array.type)})")]
