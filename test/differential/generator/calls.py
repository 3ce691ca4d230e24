"""Random C++ programs of several files and a library, for what an LTO link does to calls."""

from dataclasses import dataclass
from random import Random

_HEADER = r"""
#include <stdint.h>
#include <string.h>
typedef unsigned (*Step)(unsigned, unsigned);
struct Pair { unsigned first, second; };
struct Wide { unsigned part[7]; };
struct Guard { unsigned v; ~Guard(); };
extern unsigned trail, fuel, cell[8];
extern volatile unsigned port;
extern thread_local unsigned own;
unsigned note(unsigned);
// The last of `count` elements ends a page, or the first begins one.
void *fenced(unsigned count, unsigned bytes, bool atEnd);
extern "C" {
unsigned mixed(unsigned, unsigned), overridden(unsigned), thrower(unsigned);
signed char narrowed(short);
double scaled(double, int);
unsigned summed(int, ...);
__attribute__((weak)) unsigned absent(unsigned), present(unsigned);
}
"""

_LIBRARY = r"""
#include <stdarg.h>
extern "C" {
unsigned overridden(unsigned v) { return v + 1; }
unsigned mixed(unsigned a, unsigned b) { return a * 7 + overridden(b); }
unsigned thrower(unsigned v) { if (v % 13 == 0) throw v; return v >> 1; }
unsigned present(unsigned v) { return ~v; }
signed char narrowed(short v) { return v / 3; }
double scaled(double v, int by) { return v * by; }
unsigned summed(int n, ...) {
  va_list rest; va_start(rest, n); unsigned s = 0;
  while (n--) s += va_arg(rest, unsigned) + (unsigned)va_arg(rest, double);
  va_end(rest); return s;
}
}
"""

_SUPPORT = r"""
#include <stdio.h>
#include <sys/mman.h>
unsigned trail, fuel, cell[8];
volatile unsigned port;
thread_local unsigned own;
unsigned note(unsigned v) { return trail = trail * 31 + v; }
Guard::~Guard() { note(v); }
extern "C" unsigned overridden(unsigned v) { return v * 3; }
void *fenced(unsigned count, unsigned bytes, bool atEnd) {
  unsigned long size = (count * bytes + 4095) / 4096 * 4096;
  char *start = (char *)mmap(0, size + 8192, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0) + 4096;
  mprotect(start, size, PROT_READ | PROT_WRITE);
  return atEnd ? start + size - count * bytes : start;
}
"""

_FILES = 3
_FUNCTIONS = 10
_WALKS = 6
_READERS = 3


@dataclass(frozen=True)
class _Signature:
    name: str
    result: str
    # Of its third parameter.
    kind: str
    attributes: str

    def __str__(self) -> str:
        return (f"{self.attributes} {self.result} {self.name}"
                f"(unsigned a, unsigned mode, {self.kind} x)")


# For each type of parameter: ways to use it, and things to pass.
_KINDS = {
    "Step": (["x(a, b)", "(x ? x(b, mode) : 1)"],
             ["plus", "twist", "mixed", "(a & 1 ? plus : twist)"]),
    "unsigned *": (["*x", "(*x += a)", "(*x)++", "(x == &own ? 0 : *x ^= b)"],
                   ["&cell[1]", "&cell[a % 8]", "&b", "&own"]),
    "signed char": (["x", "a / (x | 1)"], ["-3", "100", "(signed char)a"]),
    "Pair": (["x.first", "x.second++"], ["Pair{a, 2}", "Pair{1, 2}"]),
    "Wide": (["x.part[a % 7]", "x.part[1]++"], ["Wide{{a, b, 3}}", "constant"]),
    "double": (["(x > a)", "unsigned(x * 3)"], ["0.5", "double(a % 99)"]),
}


class _Body:
    def __init__(self, random: Random, own: _Signature, others: list[_Signature]) -> None:
        self._random = random
        self._own = own
        self._others = others

    def _value(self) -> str:
        pick = self._random.choice
        return pick([f"(a {pick('+-^*')} {pick(['b', 'mode', '41'])})", "cell[a % 8]",
                     "b >> mode % 8", "a / (mode | 1)", "a % 9", "cell[3]"])

    def _test(self) -> str:
        pick = self._random.choice
        return pick([f"mode == {pick('0123')}", f"mode & {pick('12')}", f"({self._value()}) % 3",
                     f"cell[{pick('012')}] & 4", "port++ % 2", "a % 5 < mode"])

    def _call(self) -> str:
        pick = self._random.choice
        callee = pick([self._own, *self._others * 2])
        given = pick(_KINDS[callee.kind][1] + ["x"] * 2 * (callee.kind == self._own.kind))
        call = f"{callee.name}({self._value()}, {pick(['0', '1', '2', 'mode', 'a % 4'])}, {given})"
        used = {"void": f"{call}, 0", "Pair": f"{call}.second", "Wide": f"{call}.part[2]"}
        return f"if (fuel && --fuel) {{ unsigned r = ({used.get(callee.result, call)}); b += r; }}"

    def _return(self) -> str:
        value = self._value()
        special = {"void": "", "Pair": f"Pair{{a, {value}}}", "Wide": f"Wide{{{{1, b, {value}}}}}"}
        return f"return {special.get(self._own.result, value)};"

    def _effect(self) -> str:
        pick = self._random.choice
        return pick([f"cell[{pick('0123')}] += {self._value()};", "own++;",
                     f"port = {self._value()};",
                     f"{{ unsigned r = {pick(_KINDS[self._own.kind][0])}; b ^= r; }}"])

    def _statement(self, depth: int) -> str:
        pick, value = self._random.choice, self._value()
        if depth and self._random.random() < 0.45:
            body = " ".join(self._statement(depth - 1) for _ in range(pick([1, 2, 3])))
            return pick([f"for (unsigned i = a % 4; i; --i) {{ {body} }}"] * 3 + [
                f"if ({self._test()}) {{ {body} }}", f"{{ Guard guard{{{value}}}; {body} }}",
                f"try {{ {body} }} catch (unsigned v) {{ b += v; }}",
                f"switch (mode) {{ case 0: b++; break; case 1: {{ {body} }} case 2: a ^= b; }}",
                f"switch (a % 7) {{ case 0: own++; case 2: b += note(b); break; case 3: port = b; "
                f"break; case 4: {{ {body} }} break; case 6: cell[2]++; }}"])
        library = pick([
            f"b += mixed({value}, b);", f"b += thrower({value});", "b += narrowed(a);",
            "b += scaled(a % 99, 3);", "b += summed(2, a, 1.5, b, 2.5);",
            "if (absent) b += absent(a);", "if (present) b += present(a);",
            "memmove(cell + 1, cell, a % 8 * 4);", "memset(cell, a, b % 5);"])
        # What a reader returns must follow the stores on either side of its call.
        place = pick(["cell", "&b", "&own", "cell + a % 8"])
        read = f"read{self._random.randrange(_READERS)}({place}, {pick(['0', '1', 'mode'])})"
        return pick([self._call(), self._call(), self._effect(), self._effect(),
                     f"b += note({value});", library,
                     f"a += {read}; *({place}) ^= {value}; a ^= {read};"])

    def text(self) -> str:
        pick = self._random.choice
        early = [pick([f"if ({self._test()}) {self._return()}", self._effect(),
                       f"if ({self._test()}) {{ {self._effect()} {self._return()} }}",
                       f"if ({self._test()}) {{ {self._effect()} {self._return()} }}",
                       f"switch (a % 5) {{ case 0: case 3: {self._return()} case 1: b++; }}"])
                 for _ in range(pick([0, 1, 2, 3]))]
        rest = [self._statement(2) for _ in range(pick([1, 4, 8, 12]))]
        return "\n".join([f"{self._own} {{ unsigned b = a + 1;", *early, *rest, self._return(),
                          "}\n"])


def _reader(random: Random, name: str) -> tuple[str, str]:
    """Returns the declaration and the body of a function that reads and has no effects."""
    pick = random.choice
    steps = " ".join(f"s = s * {random.randrange(3, 99)} + ({pick(['*p', 'cell[s % 8]', 'mode'])} "
                     ">> s % 5);" for _ in range(pick([2, 10, 30])))
    early = pick(["*p & 1", "mode == 1", "!mode && *p % 3"])
    return (f"{pick(['', '__attribute__((pure)) '])}unsigned {name}(const unsigned *p, "
            "unsigned mode)",
            f"{{ if ({early}) return *p + 1; unsigned s = mode; "
            f"for (unsigned i = *p % 4; i; --i) {{ {steps} }} return s; }}")


def _walk(random: Random, name: str) -> tuple[str, str]:
    """Returns a loop that reads through indices beside a fence, and the code that calls it."""
    pick = random.choice
    key = pick(["uint8_t", "uint16_t", "int", "unsigned", "uint64_t"])
    counter = pick(["int", "unsigned", "long", "unsigned long"])
    step, down = pick([1, 1, 1, 2, 3]), random.random() < 0.25
    place = pick(["k % size", "(k * 2654435761u >> 7) % size", "k & 63", "(k ^ i * 40503u) % size",
                  "unsigned(1000000 / (k | 1)) % size", "(long)(k & 255) / (int)size",
                  "(k > 99 ? k >> 3 : 5) % size"])
    work = pick([f"s += table[{place}];", f"table[{place}] += s++;", "s += *objects[i];",
                 f"if (k % 3) s ^= table[{place}]; else s++;", f"s += note(table[{place}]);",
                 f"for (unsigned long p = {place}; p < size && table[p] % 4; p++) s += table[p];",
                 f"s += table[{place}]; keys[i] = s | 1;", f"s += mixed(s, table[{place}]);",
                 "s += keys[i] + table[i * (unsigned long)pitch];"])
    leave = pick(["", "", "if (keys[i] == 0) break;", "if (keys[i] == 0) return s;",
                  "if (keys[i] == 0) thrower(13);", "if (i == last) break;"])
    # A loop that will leave is told of more elements than there are.
    head = (f"for ({counter} i = n - 1; i >= n - told && i < n; i -= {step})" if down and not leave
            else f"for ({counter} i = 0; i < told; i += {step})")
    first, second = random.sample([leave, f"{{ unsigned k = keys[i]; {work} }}"], 2)
    if "keys[i] = s" in work:
        first, second = leave, f"{{ unsigned k = keys[i]; {work} }}"
    signature = (f"__attribute__((noinline)) unsigned {name}({key} *keys, unsigned **objects, "
                 f"unsigned *table, unsigned size, {counter} n, {counter} told, {counter} last, "
                 "int pitch)")
    lengths = f"1, 5, 40, 75, {random.randrange(76, 200)}, {random.randrange(200, 1500)}"
    caller = f"""{signature};
void run_{name}() {{
  for (unsigned rounds : {{{lengths}}}) {{
    unsigned n = (rounds - 1) * {step} + 1;
    auto *keys = ({key} *)fenced(n, sizeof({key}), {int(not (down and not leave))});
    auto **objects = (unsigned **)fenced(n, sizeof(void *), {pick('01')});
    auto *table = (unsigned *)fenced(2 * n + 256, 4, {pick('01')});
    for (unsigned i = 0; i < n; i++)
      keys[i] = i * 2654435761u >> 9 | 1, table[2 * i] = i * i, objects[i] = &table[i * 7 % n];
    keys[n - 1] = 0;
    try {{ note({name}(keys, objects, table, n, n, n + {300 * bool(leave)}, n - 1, 2)); }}
    catch (unsigned) {{}}
    for (unsigned i = 0; i < n; i++) note(table[i] + keys[i]);
  }}
}}
"""
    return f"{signature} {{ unsigned s = 1; {head} {{ {first} {second} }} return s; }}\n", caller


def generate(random: Random) -> dict[str, str]:
    """Returns the files by name. The last is the library's."""
    pick = random.choice
    signatures = [
        _Signature(f"f{number}", pick(["unsigned"] * 4 + ["void", "short", "Pair", "Wide"]),
                   pick([*_KINDS, "Step", "unsigned *"]),
                   pick([""] * 12 + ["__attribute__((noinline))", "__attribute__((weak))"]))
        for number in range(_FUNCTIONS)]
    readers = [_reader(random, f"read{number}") for number in range(_READERS)]
    header = "".join([_HEADER, "unsigned plus(unsigned, unsigned), twist(unsigned, unsigned);\n",
                      "const Wide constant = {{9, 8, 7}};\n",
                      *(f"{each};\n" for each in [*signatures, *dict(readers)])])
    files = [header] * _FILES
    for number, each in enumerate(signatures):
        files[random.randrange(_FILES)] += _Body(random, each, signatures[:number]).text()
    for declaration, body in readers:
        files[random.randrange(_FILES)] += f"{declaration} {body}\n"
    files[0] += "unsigned plus(unsigned a, unsigned b) { return a + b; }\n"
    files[1] += "unsigned twist(unsigned a, unsigned b) { return a ^ note(b); }\n"

    main = "#include <initializer_list>\n" + header + _SUPPORT
    for number in range(_WALKS):
        loop, caller = _walk(random, f"walk{number}")
        files[random.randrange(_FILES)] += loop
        main += caller
    calls = "".join(
        f"fuel = 30; try {{ {each.name}(a, {pick(['i % 4', '1', '2'])}, "
        f"{pick(_KINDS[each.kind][1])}); }} catch (unsigned v) {{ note(v); }} "
        "note(b + own + port + cell[i % 8]);\n" for each in signatures)
    main += ("int main() { for (unsigned i = 0; i < 100; i++) {\n"
             f"unsigned a = i * 2654435761u >> i % 29, b = i;\n{calls}}}\n"
             + "".join(f"run_walk{number}();" for number in range(_WALKS))
             + 'printf("%u\\n", trail); }\n')
    return {**{f"part{number}.cpp": text for number, text in enumerate(files)},
            "main.cpp": main, "library.cpp": _LIBRARY}
