"""Statements of the kinds that need a vectorizer to know their meaning."""

from differential.generator.builder import Builder, I
from differential.generator.model import (END, I32, I64, LOAD, STORE, U8, U16,
                                          U32, U64, Type)


def _maybe_guarded(b: Builder, percent: int, lines: list[str]) -> list[str]:
    if not b.chance(percent):
        return lines
    return [f"if {b.condition()} {{", *lines, "}"]


def _extreme(b: Builder, best: str, value: str) -> str:
    """Spells a minimum or a maximum, each way with its own NaN behaviour."""
    order = b.pick("<", ">", "<", ">", "<=", ">=")
    return b.pick(f"if ({value} {order} {best}) {best} = {value};",
                  f"{best} = {value} {order} {best} ? {value} : {best};",
                  f"{best} = {best} {order} {value} ? {best} : {value};",
                  f"if (!({best} {order} {value})) {best} = {value};")


def _accumulate(b: Builder, total: str, kind: Type) -> list[str]:
    if b.chance(25):
        value, define = b.temporary(kind, b.operand(kind))
        return [define, _extreme(b, total, value)]
    operators = ["+=", "+=", "+=", "+=", "-="]
    if not kind.is_real:
        operators += ["^=", "^=", "|=", "&="]
    if not kind.is_signed:
        operators.append("*= 1u *")
    return [f"{total} {b.pick(*operators)} {b.operand(kind)};"]


def reduction(b: Builder) -> list[str]:
    kind = b.pick(b.integer_type(), b.integer_type(), I32, U32, I64)
    total = b.state(kind)
    lines = [f"{total}++;"] if b.chance(12) else _accumulate(b, total, kind)
    return _maybe_guarded(b, 50, lines)


def extreme(b: Builder) -> list[str]:
    kind = b.real_type() if b.chance(65) else b.type()
    value, define = b.temporary(kind, b.operand(kind))
    if b.chance(20):
        arms = []
        for order in b.pick(("<", ">"), (">", "<"), ("<", ">="), ("<", "<")):
            best = b.state(kind)
            where = f" {b.state(b.index_type())} = {I};" if b.chance(30) else ""
            arms.append(f"if ({value} {order} {best}) {{ {best} = {value};{where} }}")
        return [define, " else ".join(arms)]
    return [define, *_maybe_guarded(b, 15, [
        _extreme(b, b.state(kind), value) for _ in range(b.pick(1, 1, 2))])]


def extreme_with_index(b: Builder) -> list[str]:
    order = b.pick("<", ">", "<", ">", "<=", ">=")
    index_kind = b.index_type()
    if b.chance(25):
        array, where = b.source(), b.state(index_kind, "0")
        key = b.pick("{0}", "{0}", "({0} * 0.5f + 1)", "__builtin_fabs({0})",
                     "((double){0} * {0})")
        new, old, keep = b.element(array, I), b.element(array, where), ""
        if b.chance(25):
            old = b.state(array.type)
            keep = f" {old} = {new};"
        return [f"if ({key.format(new)} {order} {key.format(old)})"
                f" {{ {where} = {I};{keep} }}"]
    kind = b.type()
    best, where = b.state(kind), b.state(index_kind, b.pick("", "0", "-1"))
    value, define = b.temporary(kind, b.operand(kind))
    test = b.pick(*[f"{value} {order} {best}"] * 8, f"!({best} {order} {value})")
    if b.chance(15):
        test = f"{b.condition()} && {test}"
    elif b.chance(12):
        test = f"{where} {b.pick('< 0', '== -1', '== 0')} || {test}"
    updates = [f"{best} = {value};", f"{where} = {I};"]
    if b.has_rows:
        updates.append(f"{b.state(I32)} = row;")
    if b.chance(15):
        other = b.type()
        updates.append(f"{b.state(other)} = {b.operand(other)};")
    return [define, f"if ({test}) {{", *updates, "}"]


def last_match(b: Builder) -> list[str]:
    kind = b.type()
    update = b.pick(f"{b.state(b.index_type())} = {I};", "", "") or (
        f"{b.state(kind)} = {b.pick(b.operand(kind), '1')};")
    return [f"if {b.condition()} {update}"]


def scan(b: Builder) -> list[str]:
    kind = b.integer_type() if b.chance(90) else b.type()
    out = b.destination(kind)
    if b.chance(22):
        operator = "+" if kind.is_real else b.pick("+", "+", "+", "^", "|")
        return [b.assign(out, f"{b.at(out, -1)} {operator} "
                         + b.pick(b.at(out), b.operand(out.type)))]
    total = b.state(kind)
    with b.conditionally():
        update = _maybe_guarded(b, 12, _accumulate(b, total, kind))
    if b.chance(6):
        update.append(f"if {b.condition()} {total} = 0;")
    elif b.chance(8) and not kind.is_real:
        update.append(f"{total} &= {b.pick(63, 127, 126)};")
    stored = b.convert(total, kind, out.type)
    if b.chance(25):
        stored += f" + {b.operand(out.type)}"
    store = [b.assign(out, stored)]
    return update + store if b.chance(70) else store + update


def histogram(b: Builder) -> list[str]:
    bins = b.destination(b.pick(U32, U32, I32, U16, U64, b.type()))
    bins.extra = 256
    index = b.pick(f"(uint8_t){b.operand(U8)}", "") or (
        f"{b.operand(b.integer_type())} & {b.pick(3, 15, 255)}")
    bin_ = b.element(bins, index, STORE)
    return _maybe_guarded(b, 12, [b.pick(f"{bin_}++;", f"{bin_}++;", "") or (
        f"{bin_} {b.pick('+=', '+=', '=')} {b.operand(bins.type)};")])


def gather(b: Builder) -> list[str]:
    out = b.destination()
    table = b.source(out.type)
    table.extra = 256
    entry = b.element(table, f"{b.operand(b.integer_type())} & 63")
    return [b.assign(out, f"{b.convert(entry, table.type, out.type)} + "
                     f"{b.operand(out.type)}")]


def _cursor(b: Builder, base: str, element: str, mark: str) -> tuple[str, str]:
    """Returns the next place in an array, and the variable that moves on."""
    if b.chance(70):
        used = b.state(b.index_type(), b.pick("0", "0", "0", ""), "Start")
        return f"{mark}{base}[{used}]{END}", used
    name = f"q{len(b.declarations)}"
    b.declarations.append(f"{element} *{name} = {base}, *{name}_0 = {name};")
    b.live.append((f"{name} - {name}_0", I64))
    return f"{mark}*{name}{END}", name


def compress(b: Builder) -> list[str]:
    kind = b.type()
    value, define = b.temporary(kind, b.operand(kind))
    test = b.pick(f"({value} {b.pick('>', '!=', '<')} {b.pick(0, 1, 2)})",
                  "") or b.condition()
    out = b.destination(kind)
    place, cursor = _cursor(b, b.base(out), out.element, STORE)
    kept = b.pick(*[b.convert(value, kind, out.type)] * 3, I, "")
    store = f"{place} = {kept or b.expression(out.type)};"
    if b.chance(10):
        return [define, store, f"{cursor} += {test};"]
    body = [store, f"{cursor}++;"]
    if b.chance(10):
        body.reverse()
    if b.chance(15) and not cursor.startswith("q"):
        second = b.destination()
        body.insert(1, f"{b.element(second, cursor, STORE)} = "
                    f"{b.operand(second.type)};")
    if b.chance(20) and not cursor.startswith("q"):
        full = f"{cursor} {b.pick('==', '>=', '>')} {b.pick(5, 70, 120, b.count)}"
        if b.chance(30):
            test = f"({test} && !({full}))"
        else:
            b.has_exit = True
            body.insert(b.pick(0, len(body)), f"if ({full}) break;")
    if b.chance(10):
        body += ["} else {", *conditional_store(b)]
    return [define, f"if {test} {{", *body, "}"]


def expand(b: Builder) -> list[str]:
    test = b.condition()
    out = b.destination()
    packed = b.new_array(out.type)
    place, cursor = _cursor(b, b.base(packed), packed.element, LOAD)
    otherwise = ["} else {", b.assign(out, b.invariant(out.type))]
    return [f"if {test} {{", b.assign(out, place), f"{cursor}++;",
            *(otherwise if b.chance(55) else []), "}"]


def conditional_store(b: Builder) -> list[str]:
    lines = [f"if {b.condition()} {{"]
    out = b.destination()
    for joint in b.pick("", "", "else", "else", "if else", "if").split():
        lines += [b.assign(out), "} else {" if joint == "else"
                  else f"}} else if {b.condition()} {{"]
        if b.chance(40):
            out = b.destination(out.type)
    operator = b.pick("=", "=", "+=")
    return [*lines, f"{b.at(out, 0, STORE)} {operator} {b.operand(out.type)};",
            "}"]


def selected_pointer(b: Builder) -> list[str]:
    first = b.destination()
    second = b.new_array(first.type)
    second.is_loose, second.is_written = first.is_loose, True
    chosen = f"({b.condition()} ? {b.base(first)} : {b.base(second)})"
    return [f"{STORE}{chosen}[{I}]{END} = {b.expression(first.type)};"]


def switch(b: Builder) -> list[str]:
    lines = [f"switch ({b.operand(b.integer_type())} & 3) {{"]
    out = b.destination()
    for label in b.random.sample(["case 0", "case 1", "case 2", "default"],
                                 b.pick(2, 3, 4)):
        if b.chance(20):
            out = b.destination(out.type)
        lines.append(f"{label}: {b.assign(out)}"
                     + (" break;" if b.chance(88) else ""))
    return [*lines, "}"]


def guarded_division(b: Builder) -> list[str]:
    out = b.destination(b.integer_type())
    divisor, define = b.temporary(
        out.type, b.pick(b.operand(out.type), b.scalar(out.type)))
    result = f"{b.operand(out.type)} {b.pick('/', '%')} {divisor}"
    return [define, b.pick(f"if ({divisor} > 0) {b.assign(out, result)}",
                           b.assign(out, f"{divisor} > 0 ? {result} : 1"))]


def search_test(b: Builder) -> str:
    """Returns a test that is false until a needle is reached."""
    b.has_exit = True
    known = [each for each in b.arrays if each.holds == "Haystack"]
    hay = b.pick(*known) if known and b.chance(60) else b.new_array(
        b.pick(b.type(), b.type(), U8), "Haystack")
    offset = b.pick(*[0] * 12, 1, -1)
    kind, value = hay.type, b.at(hay, offset)
    tests = {"{0} == {key}": 77, "{0} == 0": 0, "{0} > {key}": 100,
             "{0} >= 77": 77, "!({0} < {key})": 100, "{0} < 1 || {0} > 60": 0,
             "{0} == 77 || {0} == 0 || {0} == 100": 77, "{0} != {twin}": 100,
             "{twin} != {0}": 0, "{0} > {twin}": 77, "{0} * 2 + 1 > 120": 100}
    if kind.is_signed:
        tests["{0} < 0"] = -3
    if not kind.is_real:
        tests |= {"({0} & 64) != 0": 77, "{0} == 0 || 100 / {0} == 1": 0}
    test = b.pick(*tests)
    hay.needles.append(tests[test])
    return "(" + test.format(
        value, key=b.scalar(kind, "Key") if "key" in test else "",
        twin=b.at(b.new_array(kind, "Twin"), offset) if "twin" in test else ""
    ) + ")"


def early_exit(b: Builder) -> list[str]:
    test = search_test(b)
    if b.chance(10):
        test = f"({test} {b.pick('&&', '&&', '||')} {b.condition()})"
    elif b.chance(10):
        hay = b.pick(*[each for each in b.arrays if each.holds == "Haystack"])
        test = f"({test} && {b.at(hay, b.pick(1, 1, 2, -1))} {b.pick('>', '<')} 30)"
    elif b.chance(8) and b.live:
        test = f"({test} || {b.pick(*b.live)[0]} > 100)"
    kind = b.type()
    slot = b.random.randrange(56, 64)
    found = b.pick(I, I, "1", "") or b.convert(b.operand(kind), kind, I64)
    return [f"if {test} {{", *b.weighted({
        ("break;",): 45, (f"LiveIntegers[{slot}] = {found};", "return;"): 30,
        (f"LiveIntegers[{slot}] = {found};", "goto done;"): 20,
        ("leave();",): 5}), "}"]


def skip(b: Builder) -> list[str]:
    return [f"if {b.condition()} continue;"]
