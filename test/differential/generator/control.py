"""Random C++ programs with every kind of control flow that a layout could break."""

from random import Random

_PRELUDE = r"""
extern "C" int printf(const char *, ...);
extern "C" int _Unwind_Backtrace(int (*)(void *, void *), void *);
#define OPAQUE __attribute__((noinline))
static unsigned trail, fuel, lost;
static int countFrame(void *, void *frames) { ++*(unsigned *)frames; return 0; }
static unsigned depth() { unsigned n = 0; _Unwind_Backtrace(countFrame, &n); return n; }
static unsigned outermost;
OPAQUE static unsigned note(unsigned v) {
  lost += trail % 16 == 0 && depth() < outermost;
  return trail = trail * 31 + v;
}
struct Guard { unsigned v; ~Guard() { note(v); } };
struct Error { unsigned v; };
OPAQUE static void mayThrow(unsigned v) {
  if (v % 7 == 0) throw v;
  if (v % 11 == 0) throw Error{v};
}
[[noreturn]] OPAQUE static void fail(unsigned v) { throw Error{v}; }
OPAQUE static unsigned touch(volatile char *p, unsigned n) { p[n] = n; return p[n]; }
"""

_MAIN = """
int main() {
  outermost = depth();
  for (unsigned i = 0; i < 150; ++i)
    for (auto f : all) {
      fuel = 40;
      try { note(f(i * 2654435761u >> i % 29, trail)); }
      catch (unsigned v) { note(v); } catch (Error e) { note(~e.v); }
    }
  printf("%u, with %u backtraces cut short\\n", trail, lost);
}
"""

_VARIABLES = "abcde"


class _Function:
    def __init__(self, random: Random, number: int) -> None:
        self._random = random
        self._number = number
        self._labels = 0

    def _value(self) -> str:
        pick = self._random.choice
        return (f"({pick(_VARIABLES)} {pick('+-^*|')} "
                f"{pick([*_VARIABLES, str(self._random.randrange(1, 99))])})")

    def _test(self) -> str:
        pick = self._random.choice
        value = self._value()
        test = pick([f"{value} % {pick([2, 3, 5, 17])} == 0", f"{value} & {1 << pick(range(9))}",
                     f"{value} < {self._value()}", f"(float){value} != (float){self._value()}"])
        return pick([test, test, f"__builtin_expect(!!({test}), {pick('01')})"])

    def _label(self) -> str:
        self._labels += 1
        return f"l{self._labels}"

    def _simple(self) -> str:
        pick = self._random.choice
        target, value = pick(_VARIABLES), self._value()
        call = (f"f{self._random.randrange(self._number)}({value}, {self._value()})"
                if self._number else f"note({value})")
        return pick([
            f"{target} = {value};", f"{target} += {value} >> 3;", f"{target} ^= note({value});",
            f"mayThrow({value});", f"if (fuel && --fuel) {target} += {call};",
            f"if ({self._test()}) return {value};", f"if ({self._test()}) fail({value});",
            f"if ({self._test()} && fuel && --fuel) return {call};", 'asm volatile("");',
            f"{{ char bytes[{pick([40, 40, 9000])}]; {target} += touch(bytes, {value} % 40); }}",
            f"{{ unsigned n = {value} % 40; char bytes[n + 1]; {target} += touch(bytes, n); }}",
            f"{{ alignas(64) char bytes[64]; {target} += touch(bytes, {value} % 64); }}"])

    def _computed_goto(self) -> str:
        """The table holds distances, which the assembler has to know."""
        labels, end = [self._label() for _ in range(3)], self._label()
        table = ", ".join(f"int((char *)&&{each} - (char *)&&{end})" for each in labels)
        bodies = "".join(f"{each}: a += note({self._value()}); goto {end};" for each in labels)
        return (f"{{ static const int to[] = {{{table}}};"
                f"goto *((char *)&&{end} + to[{self._value()} % 3]); {bodies} {end}:; }}")

    def _statement(self, depth: int) -> str:
        random = self._random

        def body() -> str:
            return self._block(depth - 1)

        kind = random.randrange(16) if depth else 15
        if kind < 3:
            return f"if ({self._test()}) {body()}" + (f" else {body()}" if kind else "")
        if kind == 3:
            return f"for (unsigned i = {self._value()} % 4; i; --i) {body()}"
        if kind == 4:
            cases = "".join(f"case {case}: {self._block(0)} {random.choice(['break;'] * 3 + [''])}"
                            for case in range(random.randrange(2, 9)))
            return f"switch ({self._value()} % 9) {{ {cases} }}"
        if kind in (5, 6):
            caught = random.choice(["unsigned", "Error", "..."])
            return (f"try {{ {body()} mayThrow({self._value()}); }} "
                    f"catch ({caught}) {{ {body()} {random.choice(['', '', 'throw;'])} }}")
        if kind == 7:
            return f"{{ Guard guard{{{self._value()}}}; {body()} }}"
        return self._simple()

    def _block(self, depth: int) -> str:
        statements = (self._statement(depth) for _ in range(self._random.randrange(1, 4)))
        return "{\n" + "\n".join(statements) + "\n}"

    def text(self, label_distances: bool) -> str:
        pick = self._random.choice
        # Work that needs no frame makes the prologue move out of the entry block.
        frameless = "".join(pick([f"if ({self._test()}) return {self._value()};",
                                  f"while (b % 3 && b > {self._value()}) b /= 5;"])
                            for _ in range(pick([0, 1, 2, 3])))
        rare = pick([self._computed_goto() if label_distances else "",
                     'asm goto("" :::: out); a = note(a); out:', *[""] * 6])
        return (f"OPAQUE static unsigned f{self._number}(unsigned a, unsigned b) {{\n"
                f"unsigned c = a + 1, d = b * 3, e = a ^ b; {frameless}\n{rare}\n"
                f"{self._block(3)}\nreturn a + b + c + d + e;\n}}\n")


def generate(random: Random, functions: int, label_distances: bool) -> str:
    names = ", ".join(f"f{number}" for number in range(functions))
    texts = (_Function(random, number).text(label_distances) for number in range(functions))
    return (_PRELUDE + "".join(texts)
            + f"static unsigned (*const all[])(unsigned, unsigned) = {{{names}}};" + _MAIN)
