"""Arrays of structures and linked nodes, and the things that programs do with them."""

from collections.abc import Callable
from random import Random

from differential.sharing.program import Field, Program, Structure


class Work:
    """Each method returns a statement over the arrays a and b, of n elements each."""

    def __init__(self, program: Program, structure: Structure) -> None:
        self.program, self.structure, self.random = program, structure, program.random
        # Some fields are never read.
        every = structure.fields + structure.bit_fields
        self.read = self.random.sample(every, self.random.randint(2, len(every)))

    def pick(self) -> Field:
        return self.random.choice(self.read[:2] if self.random.random() < 0.6 else self.read)

    def update(self, target: str, source: str) -> str:
        written = self.pick()
        return (f"{written.at(target)} = "
                + written.fit(f"(uint64_t){self.pick().at(source, 'i + 1')} * 3 + i") + ";")

    def fill(self, element: str) -> str:
        text = self.structure.text
        return " ".join(
            [f"{each.at(element)} = {each.fit(f'i * {self.random.randint(1, 99)}')};"
             for each in self.structure.fields + self.structure.bit_fields]
            + ([f'strcpy({element}{text.path}, i % 2 ? "odd" : "even");'] if text else []))

    def observe(self, element: str) -> str:
        return " ".join(
            f"for (int j = 0; j < {each.length}; ++j) mix((uint64_t){element}{each.path}[j]);"
            if each.length else f"mix((uint64_t){each.at(element)});" for each in self.read)

    def on_element(self, pointer: str) -> str:
        """Something that needs no neighbours."""
        choices = [self._plain, self._by_value, self._field_address, self._either_field,
                   self._callback, self._maybe_local, self._kept, self._field_or_null,
                   self._any_subscript]
        choices += [self._text] * 2 * bool(self.structure.text)
        choices += [self._inner] * self.structure.has_inner
        return self.random.choice(choices)(pointer)

    def _plain(self, p: str) -> str:
        return self.update(f"{p}->", f"{p}->")

    def _any_subscript(self, p: str) -> str:
        """It stays in its member, but nothing proves that."""
        chosen = max(self.read, key=lambda each: each.length)
        place = chosen.at(f"{p}->").replace("]", " + zero]")
        return f"mix((uint64_t){place}); {place} = {chosen.fit('i')};"

    def _by_value(self, p: str) -> str:
        change = self.program.function("E", "E e, int i", self.update("e.", "e.") + " return e;")
        return f"*{p} = {change}(*{p}, i);"

    def _field_or_null(self, p: str) -> str:
        chosen = self.random.choice(self.structure.scalars)
        find = self.program.function(f"{chosen.type} *", "E *p, int i",
                                     f"return i % 3 ? &p->{chosen.path} : NULL;")
        show = self.program.function("void", f"{chosen.type} *p", "mix(p ? (uint64_t)*p : 7);",
                                     opaque=True)
        return f"{{ {chosen.type} own = 1; {show}(&own); {show}({find}({p}, i)); }}"

    def _field_address(self, p: str) -> str:
        chosen = self.random.choice(self.structure.fields)
        bump = self.program.function(
            "void", f"{chosen.type} *x", f"*x = {chosen.fit('*x + 1')}; mix((uint64_t)*x);")
        return f"{{ {chosen.type} local = 1; {bump}(&{chosen.at(p + '->')}); {bump}(&local); }}"

    def _either_field(self, p: str) -> str:
        first = self.random.choice(self.structure.scalars)
        second = self.random.choice([each for each in self.structure.scalars
                                     if each.type == first.type])
        return (f"{{ {first.type} *x = checksum & 4 ? &{p}->{first.path} : &{p}->{second.path}; "
                f"mix((uint64_t)*x); *x = {first.fit('i')}; }}")

    def _callback(self, p: str) -> str:
        first, second = (self.program.function("void", "E *e, int i", self.update("e->", "e->"))
                         for _ in range(2))
        return f"(zero + i % 3 ? {first} : {second})({p}, i);"

    def _maybe_local(self, p: str) -> str:
        peek = self.program.function(
            "void", "const E *e, const E *other, int i",
            f"mix(e == other); if (e) mix((uint64_t){self.pick().at('e->')});")
        return (f"{{ E local; memset(&local, 0, sizeof local); {peek}(&local, {p}, i); "
                f"{peek}(i % 3 ? {p} : NULL, {p}, i); }}")

    def _kept(self, p: str) -> str:
        kept = self.program.name("kept")
        self.program.variable(f"E *{kept}[3]")
        use = self.program.function("void", "int i", self._plain(f"{kept}[i % 3]"))
        return f"{kept}[i % 3] = {p}; {use}(i);"

    def _text(self, p: str) -> str:
        assert self.structure.text
        name = f"{p}->{self.structure.text.path}"
        return self.random.choice([
            f'snprintf({name}, sizeof {name}, "n%d", i); mix(strlen({name}));',
            f'mix(strcmp({name}, "odd") == 0);',
            f'sprintf({name}, "%c%.3s", 65 + i % 9, i % 2 ? "long" : "x"); mix({name}[1]);',
            f"{{ char *copy = strdup({name}); mix(strlen(copy)); free(copy); }}",
            f"for (const char *c = {name}; *c; ++c) mix((uint8_t)*c);",
            f'strncpy({name}, i % 2 ? "x" : "long", sizeof {name} - 1); mix({name}[i % 5]);',
            f'if (i == 1) printf("%s\\n", {name});'])

    def _inner(self, p: str) -> str:
        turn = self.program.function(
            "void", "Inner *v", "Inner old = *v; v->x = old.y; v->y = old.z; v->z = old.x;")
        return f"{turn}(&{p}->inner); mix((uint64_t){p}->inner.x);"

    def on_arrays(self) -> str:
        each = "for (int i = 0; i < n; ++i)"
        update: Callable[[str, str], str] = self.update
        choices: list[Callable[[], str]] = [
            lambda: f"{each} {{ {update('a[i].', 'b[i].')} {update('a[i].', 'a[i].')} }}",
            lambda: f"{each} {{ {update('a[i].', 'a[(i * 7 + 3) % n].')} }}",
            lambda: f"for (int i = 1; i < n - 1; i += 2) {update('b[i + 1].', 'a[i - 1].')}",
            lambda: f"{each} {{ E *p = a + i; {self.on_element('p')} }}",
            lambda: f"{each} {{ E *p = i % 2 ? a + i : b + i; {self.on_element('p')} }}",
            lambda: ("int i = 0; for (E *p = a, *end = a + n; p != end; ++p, ++i) "
                     f"{{ {self.on_element('p')} }}"),
            lambda: f"int i = 0; for (E *p = b + n; p-- > b + 1; ++i) {update('p->', 'p[-1].')}",
            lambda: f"int i = 2; {update('a[3].', 'b[5].')} {update('b[0].', 'a[n - 1].')}",
            lambda: f"{each} {{ E t = a[i]; a[i] = b[n - 1 - i]; b[n - 1 - i] = t; }}",
            lambda: f"{each} if (i % 5 == 0) {{ E t; memset(&t, 0, sizeof t); "
                    f"{self.fill('t.')} a[i] = t; }}",
            lambda: "memset(a + 2, 0, sizeof(E) * (n / 3)); memset(&b[n - 1], 0, sizeof *b);",
            lambda: f"memmove(a + 1, b, sizeof(E) * {self.random.choice(['(n - 1)', '2', '3'])});",
            lambda: "memmove(a, a + 2, sizeof(E) * (n - 2));",
            lambda: "E few[3]; memcpy(few, a + 4, sizeof few); b[1] = few[zero]; b[2] = few[2];",
            self._search, self._linked, self._sorted, self._rebased]
        return self.random.choice(choices)()

    def _search(self) -> str:
        key = self.pick()
        best = self.program.function("E *", "E *first, E *last", f"""\
            E *best = first;
            for (E *p = first; p < last; p++)
              if ({key.at('p->', '0')} > {key.at('best->', '0')}) best = p;
            return best;""")
        return (f"E *p = {best}(a, a + n); int i = (int)(p - a); mix(i); mix(a + n - p); "
                + self.on_element("p"))

    def _rebased(self) -> str:
        """The array is reached by a pointer far outside it, from a first index to match."""
        self.program.traits.add("a far lower bound")
        first = f"{self.random.choice([1, 5000, -70000, 2450000])} + zero"
        use = self.program.function(
            "void", "E *far, long first, int n",
            f"for (int i = 0; i < n; ++i) {self.update('far[first + i].', 'far[first + i].')}",
            opaque=True)
        return f"{use}(a - ({first}), {first}, n);"

    def _linked(self) -> str:
        if "struct E *peer" not in self.structure.members:
            return self._search()
        return ("for (int i = 0; i < n; ++i) a[i].peer = &b[(i * 5 + 1) % n];\n"
                "for (int i = 0; i < n; ++i) b[i].peer = &a[(i + 2) % n];\n"
                "E *p = a; for (int i = 0; i < n; ++i) "
                f"{{ {self.update('p->', 'p->peer->')} p = p->peer; }}")

    def _sorted(self) -> str:
        key = self.pick()
        return f"""for (int i = 1; i < n && i < 40; ++i) {{
            E t = a[i], *p = a + i;
            for (; p > a && {key.at('p[-1].', '0')} > {key.at('t.', '0')}; --p) *p = p[-1];
            *p = t; }}"""


def holder(program: Program, name: str) -> str:
    """Makes `whole`, a structure with members around its arrays. Returns what ends it."""
    random = program.random
    program.traits.add("a member array")
    end = "mix(whole->before); mix(whole->after);"
    kind = random.choice(["global", "heap", "copied"])
    if kind == "global":
        program.variable(f"struct {name} only", value=random.choice(["", " = {7}"]))
        make = "&only; mix(whole->before)"
    else:
        make = f"(struct {name} *)malloc(sizeof *whole); memset(whole, 0, sizeof *whole)"
    mark = program.function("void", f"struct {name} *whole",
                            "whole->before += 3 + zero; whole->after += 5;")
    if kind == "copied":
        end = (f"struct {name} *copy = (struct {name} *)malloc(sizeof *copy); *copy = *whole; "
               f"free(whole); whole = copy; {mark}(whole); {end}")
    program.steps.append(f"struct {name} *whole = {make}; {mark}(whole);")
    return f"{mark}(whole); {end}" + " free(whole);" * (kind != "global")


def _initial_value(random: Random, structure: Structure) -> str:
    def element() -> str:
        return "{" + ", ".join(
            "&two[2]" if "*" in member else '"first"' if member.startswith("char")
            else "{1, 2}" if "[" in member or "Inner" in member
            else "4, 5" if ":" in member else str(random.randint(0, 99))
            for member in structure.members) + "}"

    return " = {" + ", ".join(element() for _ in range(random.randint(1, 9))) + "}"


def _storage(program: Program, structure: Structure, count: int,
             attributes: str) -> tuple[str, str, str, str]:
    """Returns how to make two arrays, what they are called, and how to free them."""
    random = program.random
    kinds = ["global", "local", "mixed", "preset", *["vector", "counted"] * 3 * program.is_cxx,
             *["halves", "member", "grown", "one grown"] * 2, *["two", "factory"] * 3]
    kind = "global" if attributes else random.choice(kinds)
    aligned = program.function(
        "void *", "size_t bytes",
        "void *block; return posix_memalign(&block, 32, bytes) ? NULL : block;")
    allocate, release = random.choice(
        [("(E *)malloc({0} * sizeof(E))", "free({0});"),
         ("(E *)calloc({0}, sizeof(E))", "free({0});"),
         ("(E *)aligned_alloc(8, sizeof(E) * {0})", "free({0});"),
         ("(E *)aligned_alloc(64, (sizeof(E) * {0} + 63) / 64 * 64)", "free({0});"),
         (f"(E *){aligned}(sizeof(E) * {{0}})", "free({0});")]
        + [("new E[{0}]", "delete[] {0};"), ("new E[{0}]()", "delete[] {0};")] * program.is_cxx)
    if kind in ("global", "mixed"):
        program.variable(f"E one[{count}]", attributes)
        if kind == "mixed":
            return f"E *two = {allocate.format('n')};", "one", "two", release.format("two")
        program.variable(f"E two[{count + random.randint(0, 3)}]")
        return "", "one", "two", ""
    if aligned in allocate and kind in ("halves", "two", "factory"):
        program.traits.add("posix_memalign")
    if kind == "preset":
        program.traits.add("an initial value")
        program.variable(f"E two[{count}]")
        program.variable(f"E one[{count}]", value=_initial_value(random, structure))
        return "", "one", "two", ""
    if kind == "member":
        program.header += (f"struct World {{ uint{random.choice([8, 32, 64])}_t before; "
                           f"E one[{count}], two[{count}]; uint16_t after; }};\n")
        return "", "whole->one", "whole->two", holder(program, "World")
    if kind == "counted":
        program.traits.add("new[] with a count")
        # The destructor makes new[] keep a count before the array.
        program.header += "struct Counted : E { ~Counted() { mix(1); } };\n"
        return ("Counted *one = new Counted[n], *two = new Counted[n + 1]();", "one", "two",
                "delete[] one; delete[] two;")
    if kind == "local":
        return f"E one[{count}], two[{count}];", "one", "two", ""
    if kind == "vector":
        program.header += "#include <vector>\n"
        return ("std::vector<E> one(n), two; for (int i = 0; i < n; ++i) two.push_back(E()); "
                "two.insert(two.begin() + 1, one[0]); two.erase(two.begin());",
                "one.data()", "&two[0]", "mix(one.size() + two.size());")
    program.header += "struct Holder { int tag; E *one; char note[12]; E *two; };\n"
    program.variable("struct Holder held")
    if kind == "halves":
        return (f"held.one = {allocate.format('(2 * n)')}; held.two = held.one + n;",
                "held.one", "held.two", release.format("held.one"))
    if kind == "one grown":
        append = program.function("void", "int i", """\
            E *grown = (E *)realloc(held.one, (i + 1) * sizeof(E));
            if (!grown) abort();
            held.one = grown;
            memset(grown + i, 0, sizeof(E));""")
        return (f"for (int i = 0; i < 2 * n; ++i) {append}(i);",
                "held.one", "held.one + n", "free(held.one);")
    if kind == "grown":
        grow = program.function("E *", "E *old, int i", """\
            E *grown = (E *)realloc(old, (i + 1) * sizeof(E));
            memset(grown + i, 0, sizeof(E));
            return grown;""")
        first = program.random.choice(["0", "i"])
        return (f"for (int i = 0; i < n + 9; ++i) {{ held.one = {grow}(held.one, i); "
                f"held.two = {grow}(held.two, i); held.two[i] = held.one[{first}]; }} "
                "held.one = (E *)realloc(held.one, n * sizeof(E));",
                "held.one", "held.two", "free(held.one); free(held.two);")
    make = allocate.format("n")
    if kind == "factory":
        make = program.function("E *", "int n", f"return {make};") + "(n)"
    return (f"held.one = {make}; held.two = {make};", "held.one", "held.two",
            release.format("held.one") + release.format("held.two"))


def arrays(program: Program, structure: Structure, count: int, attributes: str,
           leak: Callable[[], str]) -> None:
    work, random = Work(program, structure), program.random
    make, one, two, release = _storage(program, structure, count, attributes)

    def call(body: str, first: str = one, second: str = two) -> str:
        return program.function("void", "E *a, E *b, int n", body) + f"({first}, {second}, n);"

    each = "for (int i = 0; i < n; ++i)"
    start = call(f"memset(a, 0, n * sizeof *a); memset(b, 0, n * sizeof *b);\n"
                 f"{each} {{ {work.fill('a[i].')} {work.fill('b[i].')} }}")
    if one == "one" and not make:
        text = structure.text
        make = call(f"{each} {{ {work.observe('a[i].')} "
                    + (f"mix(strlen(a[i].{text.path}));" if text else "")
                    + "if (a[i].peer) mix(a[i].peer - b);" * ("struct E *peer" in structure.members)
                    + "}")
    steps = [call(work.on_arrays(), *random.choice([(one, two), (two, one), (one, one)]))
             for _ in range(random.randint(2, 5))]
    steps.insert(random.randint(0, len(steps)), call(leak()))
    # The last step of a growth shows whether it kept what was there.
    if "realloc" in make or two == "held.one + n":
        steps.append(f"{one} = (E *)realloc({one}, (2 * n + 500 * round) * sizeof(E));")
    program.steps += [make, start, "for (int round = 0; round < 3 + zero; ++round) {", *steps, "}",
                      call(f"{each} {{ {work.observe('a[i].')} {work.observe('b[i].')} }}"),
                      release]


def nodes(program: Program, structure: Structure, leak: Callable[[], str]) -> None:
    work, random = Work(program, structure), program.random
    allocate, release = random.choice(
        [("(E *)malloc(sizeof(E)); memset(e, 0, sizeof *e)", "free({0});"),
         ("(E *)calloc(1, sizeof *e)", "free({0});")]
        + [("new E()", "delete {0};")] * 2 * program.is_cxx)
    make = program.function("E *", "int i", f"E *e = {allocate}; {work.fill('e->')} return e;")
    key = work.pick().at("p->", "0")
    program.variable("E *head")
    walk = "int i = 0; for (E *p = head; p; p = p->next, ++i)"
    choices: list[Callable[[], str]] = [
        lambda: f"{walk} {{ {work.update('p->', 'p->')} }}",
        lambda: f"{walk} if (p->next) {{ {work.update('p->next->', 'p->')} }}",
        lambda: (f"{walk} {{ E *after = p->next; {work.on_element('p')} p->next = after; }}"),
        lambda: ("E *done = NULL; while (head) { E *p = head; head = p->next; p->next = done; "
                 "done = p; } head = done;"),
        lambda: ("for (E **link = &head->next; *link;) { E *p = *link; "
                 f"if ((uint64_t){key} % 5 == 1) {{ *link = p->next; {release.format('p')} }} "
                 "else link = &p->next; }"),
        lambda: (f"{walk} if (i % 4 == 0) {{ E *copy = {make}(i); *copy = *p; p->next = copy; }}"),
        lambda: (f"E low{random.choice(['', ' = {0}'])}, high, *lows = &low, *highs = &high;\n"
                 f"{walk} if ((uint64_t){key} % 2) lows = lows->next = p; "
                 "else highs = highs->next = p;\n"
                 "highs->next = NULL; lows->next = high.next; head = low.next;"),
        lambda: (f"E *root = NULL; {walk} {{ p->peer = p->other = NULL; E **link = &root; "
                 "for (unsigned path = i * 2654435761u; *link; path >>= 1) "
                 "link = path & 1 ? &(*link)->peer : &(*link)->other; *link = p; }\n"
                 f"for (E *p = root; p; p = checksum & 8 ? p->peer : p->other) "
                 f"mix((uint64_t){key});"),
    ]
    steps = [program.function("void", "void", random.choice(choices)()) + "();"
             for _ in range(random.randint(2, 5))]
    steps.insert(random.randint(0, len(steps)),
                 program.function("void", "E *a, E *b, int n", leak()) + "(head, head, 1);")
    program.steps += [
        "for (int round = 0; round < 2 + zero; ++round) {",
        f"for (int i = 0; i < n; ++i) {{ E *e = {make}(i); e->next = head; head = e; }}", *steps,
        program.function("void", "void", "while (head) { E *p = head; head = p->next; "
                         f"{work.observe('p->')} {release.format('p')} }}") + "();", "}"]
