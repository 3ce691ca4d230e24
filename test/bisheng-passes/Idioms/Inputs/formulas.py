"""Scalar C for each entry of the table of idioms, and for each rule that leads to one.

A formula is on the elements `a` and `b`, the element `next` that follows `a` in a pair, and the
invariant shift amount `k`. `wa` and `wb` are `a` and `b` in a signed type that is wide enough.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lane:
    signed: bool
    bits: int

    def __str__(self):
        return f"{'' if self.signed else 'u'}int{self.bits}_t"

    @property
    def other(self):
        return Lane(not self.signed, self.bits)

    @property
    def wider(self):
        return Lane(self.signed, self.bits * 2)

    @property
    def least(self):
        return f"INT{self.bits}_MIN" if self.signed else "0"

    @property
    def most(self):
        return f"{'' if self.signed else 'U'}INT{self.bits}_MAX"


@dataclass(frozen=True)
class Formula:
    name: str
    result: Lane
    a: Lane
    b: Lane | None
    text: str
    is_total: bool = False
    largest_amount: int = 0


def lanes(*widths):
    return [Lane(signed, bits) for bits in widths for signed in (True, False)]


def clamp(text, to):
    return f"({text}) < {to.least} ? {to.least} : ({text}) > {to.most} ? {to.most} : ({text})"


def same_width(t):
    def unary(name, text, result=t, **more):
        return Formula(name, result, t, None, text, **more)

    def binary(name, text, b=t):
        return Formula(name, t, t, b, text)

    yield unary("round_by_bit", "(a >> 3) + ((a >> 2) & 1)")
    yield unary("round_by_amount", "(a >> k) + (k ? (a >> (k - 1)) & 1 : 0)",
                largest_amount=t.bits - 1)
    yield unary("saturate_left", f"a > {t.most} / 8 ? {t.most} : "
                + (f"a < {t.least} / 8 ? {t.least} : a * 8" if t.signed else "a * 8"))
    for name in "add", "sub":
        yield binary(f"builtin_{name}",
                     f"__builtin_elementwise_{name}_sat(({t})a, ({t})((b >> 1) + (b & 1)))")
    if t.signed:
        u = t.other
        yield unary("saturate_abs", f"a == {t.least} ? {t.most} : a < 0 ? -a : a")
        low = f"({t})(({u})((a >> 3) + (a >> 2 & 1)) * 9)"
        yield unary("saturate_negate", f"__builtin_elementwise_sub_sat(({t})0, {low})")
        for name, sign in ("add", "+"), ("sub", "-"):
            r, flip = f"({t})(({u})a {sign} ({u})b)", "~" * (sign == "+")
            yield binary(f"saturate_{name}_by_signs",
                         f"({flip}(a ^ b) & (a ^ {r})) < 0 ? (a >> {t.bits - 1}) ^ {t.most} : {r}")
        yield binary("saturate_add_by_limits", f"b > 0 && a > {t.most} - b ? {t.most} : "
                     f"b < 0 && a < {t.least} - b ? {t.least} : a + b")
        mask = f"({t})((1ull << k) - 1)"
        yield unary("round_away", f"(a >> k) + ((a & {mask}) > ({mask} >> 1) + (a < 0))",
                    largest_amount=t.bits - 1)
        yield unary("round_away_by_4", "(a >> 4) + ((a & 15) > 7 + (a < 0))")
        yield unary("saturate_left_unsigned",
                    f"a < 0 ? 0 : a > ({t})({u.most} / 8) ? {u.most} : ({u})a * 8", u)
    if t.bits == 64:
        return
    yield binary("floor_average", "(wa + wb) >> 1")
    yield binary("average", "(wa + wb + 1) >> 1")
    yield binary("average_of_halves", "(a >> 1) + (b >> 1) + ((a | b) & 1)")
    yield binary("floor_average_of_halves", "(a >> 1) + (b >> 1) + (a & b & 1)")
    yield binary("average_by_xor", "(wa | wb) - ((wa ^ wb) >> 1)")
    yield binary("three_to_one", "(3 * wa + wb + 2) >> 2")
    yield binary("half_difference", "(wa - wb) >> 1")
    yield binary("saturate_add", clamp("wa + wb", t))
    yield binary("saturate_sub", clamp("wa - wb", t))
    yield binary("saturate_add_mixed", clamp("wa + wb", t), t.other)
    yield binary("saturate_average", clamp("((wa + wb + 1) >> 1) + wb", t))
    yield binary("saturate_average_less", clamp("((wa + wb + 1) >> 1) - wb", t))
    for name, sign in (("add", "+"), ("sub", "-")) if t.signed else ():
        v = f"(wa {sign} wb)"
        yield binary(f"saturate_{name}_by_mask",
                     f"({v} - {t.least}) & ~(int64_t){t.other.most} ? "
                     f"(int64_t){v} >> 63 ^ {t.most} : {v}")
    yield binary("distance", "wa > wb ? wa - wb : wb - wa")
    yield unary("round", "(wa + 8) >> 4")
    yield unary("long_shift", "wa >> k", largest_amount=31 if t.bits < 32 else 63)
    yield unary("saturate_left_by_amount", clamp("wa * ((int64_t)1 << (k & 15))", t),
                largest_amount=15)
    yield unary("divide", "a / 7")
    yield Formula("multiply_long", t.wider, t, t, f"({t.wider})a * 3 + ({t.wider})b * 4")
    yield Formula("add_pairs", t.wider, t, None, f"({t.wider})a + next * 1")
    for bits in (16, 32, 64):
        if bits > t.bits:
            yield unary(f"sum{bits}", "wa * 1", Lane(False, bits), is_total=True)


def narrowing(t):
    """From twice the width of `t`."""
    half = 1 << (t.bits - 1)
    if not t.signed:
        yield Formula("round_narrow", t, t.wider, None, f"({t.wider})(a + 16) >> 5")
        yield Formula("round_narrow_by_bit", t, t.wider, None, "(a >> 5) + (a >> 4 & 1)")
        yield Formula("round_add_high", t, t.wider, t.wider,
                      f"({t.wider})(a + b + {half}u) >> {t.bits}")
    for source in [t.wider] if t.signed else [t.wider, t.wider.other]:
        yield Formula("saturate", t, source, None, clamp("a + 0", t))
        yield Formula("saturate_average", t, source, source,
                      clamp("(a >> 1) + (b >> 1) + ((a | b) & 1)" if t.bits < 32
                            else f"({source})((a >> 3) + (a >> 2 & 1) + (uint64_t)b)", t))
        yield Formula("shift_saturate", t, source, None, clamp("a >> 5", t))
        yield Formula("round_saturate", t, source, None, clamp("(a >> 5) + (a >> 4 & 1)", t))


def multiplying(t):
    drop, half = t.bits - 1, 1 << (t.bits - 2)
    if t.signed:
        yield Formula("high", t, t, t, clamp(f"wa * wb >> {drop}", t))
        yield Formula("round_high", t, t, t, clamp(f"(wa * wb + {half}) >> {drop}", t))
        yield Formula("round_high_wrapping", t, t, t, f"(wa * wb + {half}) >> {drop}")
        yield Formula("guarded_high", t, t, t, f"a == b && a == {t.least} ? {t.most} : "
                      f"({t})((wa * wb + (wa * wb >= 0 ? {half} : 1 - {half})) / {2 * half}ll)")
        yield Formula("double_long", t.wider, t, t, f"wa * wb != {2 * half * 2 * half}ll ? "
                      f"wa * wb * 2 : {t.wider.most}")
        yield Formula("scale", t, t, None, "(wa * 2217 + 2048) >> 12")
        yield Formula("scale_up", t, t, None, f"wa * {3 * half + 1}ll >> {drop}")
    else:
        product = f"(({t.wider})a * b)"
        yield Formula("scale", t, t, t, clamp(f"({product} >> 9) + ({product} >> 8 & 1)", t))
    if t.bits == 16:
        yield Formula("high_half", t, t, t, f"({t.wider})a * b >> 16")


def totals():
    s8, u8, s16, u16, _, u32, _, u64 = lanes(8, 16, 32, 64)
    for total in u32, u64:
        for a, b in (s8, s8), (u8, u8), (u8, s8), (s16, s16):
            yield Formula(f"dot{total.bits}", total, a, b, "wa * wb + 0", is_total=True)
        yield Formula(f"squares{total.bits}", total, u8, u8, "(wa - wb) * (wa - wb + 0)", True)
        yield Formula(f"count{total.bits}", total, u8, u8, "a > b || a == 10", is_total=True)
    for total in u16, u32, u64:
        yield Formula(f"distances{total.bits}", total, u8, u8, "__builtin_abs(a - b + 0)", True)


def spellings():
    _, u8, s16, u16, s32, _ = lanes(8, 16, 32)
    for name, text in {
        "mask": "a & ~255 ? ~a >> 31 : a",
        "negated_mask": "a & ~255 ? -wa >> 63 : a",
        "unsigned_test": "(unsigned)a > 255 ? (a < 0 ? 0 : 255) : a",
        "branchless": "(a & ~(wa >> 63)) | (255 - wa) >> 63",
        "before_shift": "(a & ~16383) == 0 ? a >> 6 : a < 0 ? 0 : 255",
        "studio_range": "a < 16 ? 16 : a > 235 ? 235 : a",
    }.items():
        yield Formula(f"clip_{name}", u8, s32, None, text)
    yield Formula("clip_by_xor", s16, s32, None, "(a + 32768u) & ~65535 ? (a >> 31) ^ 32767 : a")
    yield Formula("abs_by_xor", u8, u8, u8, "((a - b) ^ (a - b) >> 31) - ((a - b) >> 31)")
    yield Formula("to_unsigned", u8, s16, None, "a < -128 ? 0 : a > 127 ? 255 : a + 128")
    yield Formula("add_invariant", u8, u8, None, clamp("a + (k - 3) * 100", u8), largest_amount=7)
    yield Formula("symmetric", s16, s16, None, "a < 0 ? -((32 - a) >> 6) : (a + 32) >> 6")
    yield Formula("chroma", u8, u8, u8,
                  clamp("((a << 20) + (1 << 19) + ((b - 128) * -360960 & ~65535)) >> 20", u8))
    yield Formula("by_lane", s16, s16, s16, "(a + ((1 << (b & 15)) >> 1)) >> (b & 15)")
    yield Formula("by_255_reciprocal", u8, u8, u8, "a * b * 32897u >> 23")
    yield Formula("by_255_as_257", u8, u8, u8, "(a * b + 128) * 257 >> 16")
    yield Formula("by_255", u8, u8, u8, "a * b / 255")
    yield Formula("by_255_rounded", u8, u8, u8, "(a * b + 127) / 255")
    yield Formula("by_255_in_full", u16, u16, None, "a / 255")
    yield Formula("by_15", u8, u8, None, "(a & 127) / 15")
    yield Formula("by_3", u8, u8, u8, "(a + 2 * b) / 3")
    yield Formula("by_10", s16, s16, None, "(a >> 1) / 10")
    yield Formula("blend", u8, u8, u8, "(a * b + (a ^ 90) * (255 - b)) / 255")
    yield Formula("not_high", u8, u16, None, "(uint16_t)~a >> 8")
    yield Formula("round_by_half", s16, s16, None, "(a + (k ? 1 << (k - 1) : 0)) >> k",
                  largest_amount=20)


def run_time_operands():
    """Limits and gains that change with `k`, on each side of what fits in 16 bits."""
    s8, u8, s16, u16, s32, _ = lanes(8, 16, 32)
    edge = "((k & 7) - 4 + (k >> 3) * 32768 - 32768)"
    depth, short, gain = "((1 << k) - 1)", "(uint16_t)(k * 2100)", "((k - 15) * 2341)"
    for name, high in ("depth", depth), ("edge", edge), ("short", short):
        for result, a, b, v in ((u16, u16, s16, "(a + b)"), (u16, s32, None, "(a >> 4)"),
                                (s16, s16, s16, "((a + b + 16) >> 5)")):
            for order, text in enumerate([
                f"{v} < 0 ? 0 : {v} > {high} ? {high} : {v}",
                f"{v} > {high} ? {high} : {v} < 0 ? 0 : {v}",
                f"__builtin_elementwise_max(__builtin_elementwise_min((int){v}, (int){high}), 0)",
            ]):
                yield Formula(f"limit_{name}{order}", result, a, b, text,
                              largest_amount=30 if high == depth else 31)
    yield Formula("two_limits", s8, s32, None, "__builtin_elementwise_min("
                  f"__builtin_elementwise_max((int)a >> 8, -{edge}), {gain})", largest_amount=31)
    for name, factor in ("gain", gain), ("edge_gain", edge):
        yield Formula(name, u8, u8, None, clamp(f"(a * {factor} + 128) >> 8", u8),
                      largest_amount=31)
        yield Formula(name, s16, s16, None, clamp(f"((int64_t)a * {factor} + 16384) >> 15", s16),
                      largest_amount=31)


def extremes():
    """Each adds what takes its total, which starts at zero, to the new extreme."""
    s8, u8, s16, u16, s32, u32 = lanes(8, 16, 32)
    for total in s32, u32:
        for a, b, value in ((u8, None, "a"), (s8, None, "a"), (s16, None, "__builtin_abs(a)"),
                            (u16, None, "a - 40000"), (u8, u8, "a - b")):
            for pick in "min", "max":
                yield Formula(pick, total, a, b, f"__builtin_elementwise_{pick}("
                              f"({total})({value}), total) - total", is_total=True)


def whole_entries():
    """Entries that LLVM finds by itself, which we select only beside another idiom. Here that is
    merely xored into the result, so the entry sees all of its inputs and nothing hides an error.
    """
    s16, u16, s32, u32 = lanes(16, 32)
    u, v = "(uint16_t)a", "(uint16_t)(a * 5u)"
    average = f"(uint16_t)(({u} >> 1) + ({v} >> 1) + (({u} | {v}) & 1))"
    rounding, scaled = "(a >> 3) + (a >> 2 & 1)", "((int16_t)a * 2217 + 2048) >> 12"
    for entry, result, a, b, text, other in [
        ("SSatSub16", s16, s16, s16, "__builtin_elementwise_sub_sat((int16_t)a, b)", average),
        ("SatNegate32", s32, s32, None, "__builtin_elementwise_sub_sat(0, (int32_t)a)",
         "(a >> 4) + ((a & 15) > 7 + (a < 0))"),
        ("SHalvingAdd16", s16, s16, s16, "(wa + wb) >> 1", average),
        ("UHalvingAdd16", u16, u16, u16, "(wa + wb) >> 1", average),
        ("SMulLong32", s32, s16, s16, "a * b", rounding),
        ("UMulLong32", u32, u16, u16, "(uint32_t)a * b", rounding),
        ("SSatNarrow16", s16, s32, None, clamp("a", s16), scaled),
        ("USatNarrow16", u16, u32, None, clamp("a", u16), average),
        ("SUSatNarrow16", u16, s32, None, clamp("a", u16), scaled),
    ]:
        yield Formula(f"whole_{entry}", result, a, b, f"(uint32_t)({text}) ^ ({other})")


def all_formulas():
    for family, widths in (same_width, (8, 16, 32, 64)), (narrowing, (8, 16, 32)), (
            multiplying, (16, 32)):
        for lane in lanes(*widths):
            yield from family(lane)
    yield from totals()
    yield from spellings()
    yield from run_time_operands()
    yield from extremes()
    yield from whole_entries()
