"""Writes C++ programs of loops as libraries spell them, with calls and states in them.

Each kind gives a function `f`, and statements that call it for a length `n` and a number `shift`.
The arrays lie in pools between unreadable pages, and `shift` often makes them overlap.
"""

from collections.abc import Callable
from random import Random

_PRELUDE = """\
#include <cctype>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#define KEPT __attribute__((noinline))
enum { Guard = 65536, Room = 65536 };
static char *pools[3];
static uint64_t total;
static uint32_t seed = 1;
static uint32_t draw() { return (seed = seed * 1664525 + 1013904223) >> 8; }
static void note(uint64_t bits) { total = total * 1000003 + bits; }
static void noteReal(double x) { uint64_t bits = 0; if (x == x) memcpy(&bits, &x, 8); note(bits); }
// The first or the last elements of a pool, with values below `limit`.
template <class T> KEPT T *array(int pool, long count, unsigned limit) {
  T *first = draw() & 1 ? (T *)pools[pool] : (T *)(pools[pool] + Room) - count;
  for (long i = 0; i < count; i++) first[i] = T(draw() % limit) * T(T(0.37) ? 0.37 : 1);
  return first;
}
template <class T> KEPT void noteAll(const T *first, long count) {
  for (long i = 0; i < count; i++) noteReal(first[i]);
}
"""
_MAIN = """\
int main() {
  for (char *&pool : pools) {
    pool = (char *)mmap(0, Room + 2 * Guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + Guard;
    mprotect(pool, Room, PROT_READ | PROT_WRITE);
  }
  static const int lengths[] = {0, 1, 2, 3, 4, 7, 8, 9, 16, 23, 24, 25, 31, 33, 40, 67, 130};
  for (auto run : runs) {
    for (int n : lengths)
      for (int shift = 0; shift < 9; shift++) run(n, shift);
    printf("%llx\\n", (unsigned long long)total), total = 0;
  }
}
"""
_Case = tuple[str, str]


def _sum(random: Random, real: str) -> tuple[str, int]:
    """Returns a loop that sums `taps` steps of x and h into s, and the length of a step."""
    step = random.choice([1, 1, 1, 2, 3, 4])
    term = random.choice(["x[{0}] * h[{0}]", "x[{0}] * h[{0}]", "x[{0}] * x[{0}]", "x[{0}]",
                          "h[{0}] * x[%d * taps - 1 - ({0})]" % step, "fabs(x[{0}] - h[{0}])",
                          "(x[{0}] > h[{0}] ? x[{0}] : bias)", "(%s)x[{0}] * h[{0}] * j" % real])
    fields = random.choice([range(step), range(step), range(1)])
    body = " ".join(f"{random.choice('sst')} {random.choice('++-')}= "
                    f"{term.format(f'{step} * j + {field}')};" for field in fields)
    return (f"{real} s = {random.choice(['0', 'bias'])}, t = 1;\n"
            f"for ({random.choice(['int', 'long', 'unsigned'])} j = 0; j < taps; j++) {{ {body} }}",
            step)


def stepped_sums(random: Random) -> _Case:
    kind = random.choice(["float", "float", "double", "int16_t"])
    loop, step = _sum(random, random.choice(["float", "double"]) if kind != "double" else kind)
    guard = random.choice(["", "", "", "if (phase == 2 && made > 20) break;", "taps ^= made == 13;",
                           "if (at == 19) { at++; continue; }"])
    store = "out[made] = s > t" if kind == "int16_t" else random.choice([
        "out[made] = s + t", "out[made] = s", "if (s > t) out[made] = t",
        "out[made] = sqrt(fabs(s))"])
    return (f"""
KEPT int f(const {kind} *in, const {kind} *banks, {kind} *out, int end, int taps, int part) {{
  int made = 0;
  for (int at = 0, phase = 0; at < end; made++) {{
    {guard}
    const {kind} *x = in + at, *h = banks{random.choice(['', ' + phase'])};
    float bias = {random.choice(['0.5f', 'phase', 'made'])};
    {loop}
    {store};
    at++, phase += part;
    if (phase >= 3) phase -= 3, at++;
  }}
  return made;
}}""", f"""
  int end = draw() % 45 + 1, reach = {step} * (n{' + 1' * ('^=' in guard)});
  {kind} *in = array<{kind}>(0, end - 1 + reach, 9), *banks = array<{kind}>(1, reach + 2, 3);
  {kind} *out = array<{kind}>(2, end, 9);
  if (shift > 5 && reach >= shift) out = in + shift - 6;
  note(f(in, banks, out, end, n, shift % 3)), noteAll(out, end);""")


def called_sums(random: Random) -> _Case:
    loop, step = _sum(random, "float")
    return (f"""
struct Base {{
  const float *h; int taps, places;
  {random.choice(['virtual', 'virtual', ''])} double score(const float *x, double &energy);
}};
double Base::score(const float *x, double &energy) {{
  float bias = 2;
  {loop}
  energy = energy * 0.5 + t;
  return s / sqrt(fabs(energy) + 1);
}}
struct Other : Base {{ double score(const float *x, double &) {{ return places -= taps & 1; }} }};
KEPT double f(Base *b, const float *in, float *out) {{
  double energy = 1, best = 0;
  for (int i = 0; i < b->places; i++) {{
    double s = b->score(in + i, energy);
    {random.choice(['if (s > best) best = s + i;', 'out[i] = s;', 'best += s;'])}
  }}
  return best + energy;
}}""", f"""
  Base plain; Other other;
  Base *b = shift == 8 ? &other : &plain;
  int places = b->places = draw() % 30 + 1;
  float *in = array<float>(0, places - 1 + {step} * n, 9), *out = array<float>(2, places, 9);
  b->h = array<float>(1, {step} * n, 3), b->taps = n;
  noteReal(f(b, in, shift == 7 && n ? in : out)), noteAll(out, places);""")


def pixels(random: Random) -> _Case:
    kind = random.choice(["uint8_t"] * 3 + ["uint16_t"])
    taken, given = random.choice([1, 2, 3, 4, 4]), random.choice([2, 3, 4, 4])
    copies = random.choice([2, 2, 4])

    def operand() -> str:
        return random.choice([f"a[{{a}} + {random.randrange(taken)}]"] * 2 + [
            f"b[{{a}} + {random.randrange(taken)}]"] * 2 + ["b[0]", "weight", "77u"])

    values = [random.choice(["255", "{0}", "{0} * 1u * {1} >> 8", "({0} + {1} + 1) >> 1",
                             "clamp({0} + {1} - {2})", "{0} > {1} ? {2} : 9"])
              .format(operand(), operand(), operand()) for _ in range(given)]
    lines = []
    for copy in range(copies):
        own = [each.format(a=copy * taken) for each in values]
        if random.random() < 0.1:
            own[0] += " ^ 1"
        lines += [f"out[{copy * given + k}] = {each};" for k, each in enumerate(own)]
    return (f"""
static int clamp(int v) {{ return v < 0 ? 0 : v > 255 ? 255 : v; }}
KEPT void f({kind} *out, const {kind} *a, const {kind} *b, uint8_t weight, int n) {{
  for (int i = 0; i < n; i++, a += {taken * copies}, b += {taken * copies}) {{
    {' '.join(lines)}
    out += {given * copies};
  }}
}}""", f"""
  int size = n * {given * copies}, slack = shift < 4 ? 0 : 16 * n + 8;
  {kind} *a = array<{kind}>(0, n * {taken * copies} + slack, 65536);
  {kind} *b = array<{kind}>(1, n * {taken * copies}, 65536), *out = array<{kind}>(2, size, 9);
  if (slack) out = a + (shift - 4) * (shift - 4) / 2;
  f(out, a, b, draw(), n), noteAll(out, size);""")


def counts(random: Random) -> _Case:
    kind = random.choice(["char", "uint8_t", "int16_t", "int", "float"])
    test = random.choice(["p[i] == 0", "p[i] < 3", "p[i] != p[i + 1]", "p[i] >= 0"])
    return (f"""
KEPT long f(const {kind} *p, int n, {random.choice(['int', 'long', 'uint16_t', 'size_t'])} count) {{
  for (int i = 0; i < n; i++) {{
    {random.choice([f'count += {test};', f'if ({test}) count++;', f'count -= {test};'])}
    {random.choice(['', '', '', 'if (p[i] == 40) break;'])}
  }}
  return count;
}}""", f"""
  n = shift % 3 || n < 60 ? n : n * 120;
  note(f(array<{kind}>(0, n + 1, shift < 3 ? 1 : shift * 6), n, draw()));""")


def packed_bits(random: Random) -> _Case:
    kind = random.choice(["bool", "uint8_t", "int16_t", "int", "float"])
    word, flags = random.choice([("uint64_t", 64), ("uint64_t", 48), ("uint32_t", 32)])
    flag = "p[k]" if kind == "bool" else random.choice(["(p[k] > limit)", "(p[k] == p[k + 1])"])
    body = random.choice([f"word |= ({word}){flag} << k;", f"word = word << 1 | {flag};",
                          f"word |= ({word}){flag} << ({flags - 1} - k);",
                          f"if ({flag}) word |= ({word})1 << k;"])
    return (f"""
KEPT {word} f(const {kind} *p, {kind} limit, {word} word) {{
  for (int k = 0; k < {flags}; k++) {body}
  return word;
}}""", f"""
  auto *p = array<{kind}>(0, {flags + 1}, {2 if kind == 'bool' else 9});
  note(f(p, shift, draw() & draw() & draw()));""")


def appends(random: Random) -> _Case:
    kind = random.choice(["int", "float", "uint8_t", "long"])
    append = random.choice([
        "if (b->next == b->end) drain(b); *b->next++ = {0};",
        "if (b->used >= b->room) drain(b); b->first[b->used++] = {0};",
        "if (__builtin_expect(in[i] == 7, 0)) drain(b), k++; else k ^= i; b->first[0] += {0};"])
    body = " ".join(append.format(random.choice(["in[i]", "in[i] + k", "in[i] * 3"]))
                    for _ in range(random.choice([1, 1, 2])))
    return (f"""
struct Buffer {{ {kind} *first, *next, *end; long used, room; }};
KEPT void drain(Buffer *b) {{
  static void *volatile memory;
  memory = realloc(memory, 8), noteAll(b->first, b->room), b->next = b->first, b->used = 0;
}}
KEPT int f(Buffer *b, const {kind} *in, int n, int k) {{
  for (int i = 0; i < n; i++) {{ {body} }}
  return k;
}}""", f"""
  long room = 1 + shift * shift * 2;
  {kind} *first = array<{kind}>(1, room, 9);
  Buffer b = {{first, first, first + room, 0, room}};
  note(f(&b, shift == 8 && n < room ? first : array<{kind}>(0, n, 30), n, shift));
  note(b.next - first + b.used), drain(&b);""")


def complex_products(random: Random) -> _Case:
    real = random.choice(["float", "float", "double"])
    return (f"""
typedef {real} _Complex Z;
KEPT void f(Z *out, const Z *a, const Z *b, int n) {{
  for (int i = 0; i < n; i++) out[i] {random.choice(['=', '+='])} a[i] * b[{random.choice('i0')}];
}}""", f"""
  {real} *a = array<{real}>(0, 2 * n + 2, 9), *b = array<{real}>(1, 2 * n + 2, 9);
  {real} *out = shift > 6 ? a + 2 * (shift - 7) : array<{real}>(2, 2 * n, 9);
  for (int k = 0; n && k < shift % 3; k++) {{
    int at = draw() % n * 2;
    a[at] = INFINITY, a[at + 1] = k ? NAN : INFINITY;
  }}
  f((Z *)out, (Z *)a, (Z *)b, n), noteAll(out, 2 * n);""")


def state_machine(random: Random) -> _Case:
    states = random.randint(3, 8)

    def action(depth: int) -> str:
        if depth and random.random() < 0.75:
            return (f"if (c {random.choice(['==', '<', '&'])} {random.randrange(9)}) "
                    f"{{ {action(depth - 1)} }} else {{ {action(depth - 1)} }}")
        state = random.randrange(states)
        return random.choice([
            *[f"state = {state};"] * 6, *[f"seen[{state}]++, state = {state};"] * 4,
            "", "sum += c;", "sum = sum * 3 + state;", "if (sum == 9) return i;", "continue;",
            "state = c;" if random.random() < 0.3 else "sum ^= i;"])

    cases = "\n".join(f"case {k}: {action(2)} {'break;' * (random.random() < 0.9)}"
                      for k in range(states))
    return (f"""
KEPT long f(const uint8_t *text, int n, unsigned *seen, int first) {{
  {random.choice(['int', 'uint8_t'])} state = {random.choice(['0', '0', 'first'])};
  unsigned sum = 0;
  for (int i = 0; i < n; i++) {{
    int c = text[i];
    switch (state) {{ {cases} {random.choice(['', 'default: sum++, state = 1;'])} }}
    {random.choice(['', '', 'sum += state;'])}
  }}
  return sum * 16L + state;
}}""", """
  unsigned seen[8] = {};
  note(f(array<uint8_t>(0, n, 10), n, seen, shift)), noteAll(seen, 8);""")


def scanner(random: Random) -> _Case:
    kinds = random.sample(range(1, 14), 9)
    steps = [2, 3, 4, *[random.choice([1] * 9 + [2])] * 6]
    cases = " ".join(f"case {kind}: p += {step}; break;" for kind, step in zip(kinds, steps))
    return (f"""
KEPT long f(const uint8_t *kinds, const uint8_t *text) {{
  for (const uint8_t *p = text;;) switch (kinds[*p]) {{ {cases} default: return p - text; }}
}}""", """
  uint8_t *kinds = array<uint8_t>(1, 9, 14), *text = array<uint8_t>(0, n + 4, shift + 1);
  memset(text + n, 8, 4), kinds[8] = 0, note(f(kinds, text));""")


def characters(random: Random) -> _Case:
    names = ["tolower", "toupper", "tolower", *("!!is" + each for each in (
        "upper", "lower", "alpha", "xdigit", "space", "print", "graph", "punct", "alnum"))]
    calls = " + ".join(f"({random.choice(names)}(text[i]))" for _ in range(random.choice([1, 2])))
    return (f"""
KEPT void f(uint8_t *text, int n) {{ for (int i = 0; i < n; i++) text[i] = {calls}; }}""", """
  uint8_t *text = array<uint8_t>(0, n, 256);
  f(text, n), noteAll(text, n);""")


def remainders(random: Random) -> _Case:
    real, call, next_up = random.choice([("float", "fmodf", "nextafterf"),
                                         ("double", "fmod", "nextafter")])
    divisor = random.choice(["y", "y", "-y", "1", "360", "6.283185307179586"])
    return (f"""
KEPT {real} f({real} x, {real} y) {{ return {call}(x, {divisor}); }}""", f"""
  {real} y = ldexp(draw() + draw() / 16777216.0, int(draw() % 400) - 200), step = {divisor};
  for (int i = 0; i < n; i++) {{
    {real} x = step * (draw() * 16.0 / (1 << draw() % 28));
    if (shift % 3) x = step * round(x / step);
    noteReal(f(shift % 3 == 2 ? {next_up}(x, 0) : x, y));
  }}""")


def pairs(random: Random) -> _Case:
    sign = random.choice("+-")
    return (f"""
struct Pair {{ float x, y; }};
KEPT float f(Pair *speed, const Pair *arms, int n) {{
  Pair v = *speed;
  float along = 0;
  for (int i = 0; i < n; i++) {{
    along = (v.x * arms[i].x {sign} v.y * arms[i].y) * 0.01f;
    v.x = v.x * 0.5f {sign} along * arms[i].x, v.y = v.y * 0.5f {sign} along * arms[i].y;
  }}
  *speed = v;
  return along;
}}""", """
  float *speed = array<float>(1, 2, 9);
  noteReal(f((Pair *)speed, (Pair *)array<float>(0, 2 * n, 9), n)), noteAll(speed, 2);""")


def polyphase(random: Random) -> _Case:
    bits, taps = random.choice([2, 4, 4, 6]), random.choice([2, 4, 8])
    number = random.choice(["int", "int", "long", "unsigned"])
    rows, columns = "for (int y = 0; y < 3; y++)", "for (int x = 0; x < n; x++)"
    outer, inner, step, sample = random.choice([
        (rows, columns, "1", f"in[y * 200 + (at >> {bits}) + k]"),
        (columns, rows, "200", f"in[((at >> {bits}) + k) * 200 + x]")])
    return (f"""
KEPT {number} f(const uint8_t *in, const int16_t *bank, uint8_t *out, {number} first,
                {number} step, int n) {{
  {number} at = first;
  {outer} {{
    {random.choice(['at = first;', 'at = first;', 'at = first + (at & 1);'])}
    {inner} {{
      int sum = 0;
      for (int k = 0; k < {taps}; k++) sum += {sample} * bank[(at & {2**bits - 1}) * {taps} + k];
      out[y * 200 + x] = sum > 32767 ? 255 : sum >> 7;
      at += step;
    }}
  }}
  return {random.choice(['0', 'at'])};
}}""", f"""
  uint8_t *in = array<uint8_t>(0, 4000, 256);
  uint8_t *out = shift % 4 ? array<uint8_t>(1, 600, 9) : in + shift;
  int first = draw() % {3 * 2**bits} - {0 if number == 'unsigned' else 2**bits};
  note(f(in + {step}, array<int16_t>(2, {taps * 2**bits}, 60), out, first,
         shift < 6 ? {2**bits} : draw() % {2 * 2**bits}, n));
  noteAll(out, 600);""")


def block_totals(random: Random) -> _Case:
    kind = random.choice(["uint8_t", "uint8_t", "int16_t", "uint32_t"])
    width = random.choice(["4", "8", "16", "8 * (1 + (n & 1))", "4 * (n % 5)", "n % 17"])
    update = random.choice(["*total += d * d", "*total += d * d", "*total += d == 0", "*total ^= d",
                            "*total = *total > d ? *total : d", "*total = sum",
                            "if (d & 1) *total += d"])
    return (f"""
KEPT uint32_t f(const {kind} *a, const {kind} *b, int pitch, int n, uint32_t *total) {{
  uint32_t sum = n;
  for (int y = 0; y < {random.choice(['8', '16', 'n % 9'])}; y++, a += pitch, b += pitch)
    for (int x = 0; x < {width}; x++) {{
      uint32_t d = a[x] - b[x];
      sum += d;
      {update};
      {random.choice(['', '', 'if (d == 77) return sum;'])}
    }}
  return sum;
}}""", f"""
  {kind} *a = array<{kind}>(0, 400, 250), *b = array<{kind}>(1, 400, 250);
  uint32_t own = 5, *total = shift % 3 || {int(kind == 'int16_t')} ? &own : (uint32_t *)a + n % 40;
  int pitch = shift == 4 ? -20 : shift == 5 ? 1 : 20, first = pitch < 0 ? 340 : 0;
  note(f(a + first, b + first, pitch, n, total)), note(*total);""")


_KINDS: dict[Callable[[Random], _Case], int] = {
    stepped_sums: 5, called_sums: 2, pixels: 5, counts: 2, appends: 3, complex_products: 1,
    state_machine: 4, scanner: 1, characters: 1, packed_bits: 2, pairs: 1, polyphase: 2,
    block_totals: 3, remainders: 2}


def generate(random: Random) -> tuple[str, list[str]]:
    """Returns the program, and the kind behind each line that it prints."""
    kinds = [kind for kind, count in _KINDS.items() for _ in range(count)]
    parts = []
    for number, kind in enumerate(kinds):
        function, call = kind(random)
        parts.append(f"namespace case{number} {{{function}\n"
                     f"void run(int n, int shift) {{{call}\n}}\n}}\n")
    runs = ", ".join(f"case{number}::run" for number in range(len(kinds)))
    return ("".join([_PRELUDE, *parts, f"void (*runs[])(int, int) = {{{runs}}};\n", _MAIN]),
            [kind.__name__ for kind in kinds])
