"""The ways in which a program can see the layout of a structure.

Each reads or writes a field at its declared place, so that it gives another
result if the layout has changed. Most pass through `void *`, which the front
end lets by, to leave the proof to the passes.
"""

from collections.abc import Callable

from differential.sharing.program import Program, Structure


class Escapes:
    """Each statement is over the array a, of n elements."""

    def __init__(self, program: Program, structure: Structure) -> None:
        self._program, self._structure = program, structure
        self._field = program.random.choice(structure.scalars)
        self._type = self._field.type
        self._place = f"((n - 1) * {structure.size} + {self._field.offset})"

    def _poke(self, base: str, place: str = "") -> str:
        address = f"({self._type} *)(void *)((char *)(void *)({base}) + {place or self._place})"
        return f"mix((uint64_t)*{address}); *{address} = {self._field.fit('checksum')};"

    def _poker(self, parameters: str, base: str, file: str = "") -> str:
        return self._program.function(
            "void", f"{parameters}, int n", self._poke(base, f"zero + {self._place}"), file, True)

    def _other_type(self) -> str:
        self._program.flags.append("-fno-strict-aliasing")
        width = self._structure.size
        self._program.header += f"typedef struct {{ uint8_t bytes[{width}]; }} View;\n"
        cast = self._program.random.choice(["(View *)a", "(View *)(void *)a"])
        return f"mix(({cast})[n - 1].bytes[{self._field.offset} + zero]);"

    def _union(self) -> str:
        return self._program.random.choice([
            "union { E *e; char *bytes; } u; u.e = a; " + self._poke("u.bytes + zero"),
            "union { E *e; uintptr_t bits; } u; u.e = a; u.bits += zero; " + self._poke("u.e"),
            f"union {{ E e; uint8_t bytes[sizeof(E)]; }} u; u.e = a[n - 1]; "
            f"mix(u.bytes[{self._field.offset} + zero]);"])

    def _container_of(self) -> str:
        offset = self._program.random.choice([f"offsetof(E, {self._field.path})",
                                              str(self._field.offset)])
        other = self._program.random.choice(self._structure.scalars)
        owner = self._program.function(
            "void", f"{self._type} *member",
            f"mix((uint64_t)((E *)(void *)((char *)member - {offset}))->{other.path});")
        return f"{owner}(&a[n - 1].{self._field.path});"

    def _past_member(self) -> str:
        """From an inner array, by a pointer, to a field that is elsewhere."""
        inner = [each for each in self._structure.fields if each.length]
        inner += [self._structure.text] if self._structure.text else []
        start = self._program.random.choice(inner or self._structure.scalars)
        address = f"{'' if start.length else '&'}a[n - 1].{start.path}"
        distance = self._field.offset - start.offset
        return self._program.random.choice([
            self._poke(address, str(distance)),
            self._poke(address, f"zero + {distance}"),
            f"const uint8_t *p = (const uint8_t *)(void *){address} + {distance}; "
            f"for (unsigned k = 0; k < sizeof({self._type}) + zero; ++k) mix(p[k]);",
            f"{self._type} x; memcpy(&x, (char *)(void *){address} + {distance}, sizeof x + zero); "
            "mix((uint64_t)x);"])

    def _stray_subscript(self) -> str:
        """A subscript that only the run knows leads to other members and elements."""
        random, structure = self._program.random, self._structure
        arrays = [each for each in [*structure.fields, structure.text]
                  if each and each.length and each.type not in ("float", "double")]
        if not arrays:
            return self._past_member()
        self._program.flags.append("-fno-strict-aliasing")
        self._program.traits.add("subscripts that leave their member")
        array = random.choice(arrays)
        offset = random.choice([each for each in range(0, structure.size, array.width)
                                if each not in structure.link_bytes
                                and each + array.width - 1 not in structure.link_bytes])
        index = f"zero + {(offset - array.offset) // array.width}"
        before = f"{index} - (n > 1) * {structure.size // array.width}"
        place = f"a[n - 1].{array.path}[{random.choice([index, before])}]"
        read, write = f"mix((uint64_t){place});", f"{place} = b[0].{array.path}[{index}];"
        return random.choice([read, write, f"{read} {place} = 0;"])

    def _stray_pointer(self) -> str:
        self._program.flags.append("-fno-strict-aliasing")
        self._program.header += "struct Links { E *near[2], *far; };\n"
        follow = self._program.function(
            "void", "struct Links *links",
            f"mix((uint64_t)links->near[zero + 2]->{self._field.path});", opaque=True)
        return ("struct Links *links = (struct Links *)calloc(1, sizeof *links); "
                f"links->far = a + n - 1; {follow}(links); free(links);")

    def _long_string(self) -> str:
        """A string function is given a whole record, or a member that is full."""
        text, size = self._structure.text, self._structure.size
        if self._structure.link_bytes:
            return self._past_member()
        record = "(const char *)(void *)(a + n - 1)"
        limit = self._program.random.choice([str(size), f"{size // 2} + zero"])
        ways = [f"mix(strnlen({record}, {limit}));",
                f"mix(!strncmp({record}, (const char *)(void *)b, {limit}));"]
        if text:
            name = f"a[0].{text.path}"
            # The last element's text ends the string, if nothing does before.
            read = self._program.random.choice([
                f"mix(strlen({name}));",
                f"for (const char *c = {name}; *c; ++c) mix((uint8_t)*c);"])
            ways += [f"memset({name}, 'x', sizeof {name}); {read} {name}[5] = 0; "
                     f"{name}[sizeof {name} - 1] = 0;"] * 3
        return self._program.random.choice(ways)

    def _flexible(self) -> str:
        self._structure.members.append("uint8_t tail[0]")
        return f"mix(a[n - 1].tail[zero - {self._structure.size - self._field.offset}]);"

    def _packed(self) -> str:
        self._structure.attributes = "__attribute__((packed))"
        return self._poke("a")

    def _file(self) -> str:
        return ("FILE *file = tmpfile(); fwrite(a, sizeof(E), n, file); "
                f"fseek(file, {self._place}, SEEK_SET); mix(fgetc(file)); "
                "rewind(file); mix(fread(a, sizeof(E), n, file)); fclose(file);")

    def _variadic(self) -> str:
        self._program.header += "#include <stdarg.h>\n"
        poke = self._program.function("void", "int n, ...", (
            "va_list list; va_start(list, n); void *p = va_arg(list, void *); va_end(list); "
            + self._poke("p")))
        return f"{poke}(n, (void *)a);"

    def _qsort(self) -> str:
        compare = self._program.function(
            "int", "const void *x, const void *y",
            f"{self._type} p = ((const E *)x)->{self._field.path}, "
            f"q = ((const E *)y)->{self._field.path}; return (p > q) - (p < q);")
        return f"qsort(a, n, sizeof *a, {compare});"

    def _native_global(self) -> str:
        self._program.variable("void *published")
        poke = self._program.function("void", "int n", self._poke("published"), "native")
        return f"published = a; {poke}(n);"

    def _native_callback(self) -> str:
        self._program.variable("E *hidden")
        getter = self._program.function("void *", "void", "return hidden;")
        poke = self._program.function("void", "void *(*get)(void), int n",
                                      "void *p = get(); " + self._poke("p"), "native")
        return f"hidden = a; {poke}({getter}, n);"

    def _boxed(self) -> str:
        self._program.header += "struct Box { long tag; void *inside; };\n"
        poke = self._poker("struct Box *box", "box->inside", "native")
        return ("struct Box first = {1, a}, *box = (struct Box *)malloc(2 * sizeof *box); "
                f"box[zero] = first; {poke}(box, n); free(box);")

    def table(self) -> dict[str, Callable[[], str]]:
        field = f"a[n - 1].{self._field.path}"
        return {
            "cast": self._other_type,
            "union": self._union,
            "bytes": lambda: self._poker("void *p", "p") + "(a, n);",
            "fixed bytes": lambda: self._poke("a"),
            "part of a field": lambda: f"mix(((uint8_t *)(void *)&{field})[zero]);",
            "offsetof": lambda: self._poke("a + n - 1", f"offsetof(E, {self._field.path})"),
            "sizeof": lambda: ('printf("%zu\\n", sizeof(E)); '
                               + self._poke("a", f"(n - 1) * sizeof(E) + {self._field.offset}")),
            "distance": lambda: (f"mix((char *)(void *)&{field} - (char *)(void *)a); "
                                 "mix((uintptr_t)(a + n) - (uintptr_t)a);"),
            "order": lambda: "".join(
                f"mix((void *)&a[zero].{each.path} < (void *)&{field});"
                for each in self._structure.scalars),
            "container_of": self._container_of,
            "past a member": self._past_member,
            "stray subscript": self._stray_subscript,
            "stray pointer": self._stray_pointer,
            "long string": self._long_string,
            "flexible array": self._flexible,
            "packed": self._packed,
            "file": self._file,
            "volatile": lambda: f"mix((uint64_t)*(volatile {self._type} *)&{field});",
            "atomic": lambda: (f"mix(__atomic_load_n((uint8_t *)(void *)&{field}, "
                               "__ATOMIC_SEQ_CST));"),
            "assembly": lambda: 'void *p = a; __asm__("" : "+r"(p)); ' + self._poke("p"),
            "number": lambda: "uintptr_t bits = (uintptr_t)a ^ zero; " + self._poke("bits"),
            "pointer's bytes": lambda: (
                "void *p; for (unsigned k = 0; k < sizeof p + zero; ++k) "
                "((char *)&p)[k] = ((char *)&a)[k]; " + self._poke("p")),
            "printed pointer": lambda: (
                'char text[40]; void *p; sprintf(text, "%p", (void *)a); sscanf(text, "%p", &p); '
                + self._poke("p")),
            "memcpy": lambda: (
                "char *copy = (char *)malloc(n * sizeof(E)); memcpy(copy, a, n * sizeof(E)); "
                + self._poke("copy + zero") + " memcpy(a, copy, n * sizeof(E)); free(copy);"),
            "memset": lambda: (f"memset((char *)(void *)a + {self._place}, 0, "
                               f"sizeof({self._type}) + zero);"),
            "memcmp": lambda: f"mix(!memcmp(&{field}, &b[0].{self._field.path}, 1 + zero));",
            "qsort": self._qsort,
            "variadic": self._variadic,
            "native call": lambda: self._poker("void *p", "p", "native") + "(a, n);",
            "native global": self._native_global,
            "native callback": self._native_callback,
            "native box": self._boxed,
        }

    def by_symbol(self) -> dict[str, tuple[str, Callable[[], str]]]:
        """These need the global array `one`. Each has its attributes."""
        def through(symbol: str) -> str:
            self._program.header += f"extern char {symbol}[];\n"
            return self._program.function("void", "int n", self._poke(symbol), "native") + "(n);"

        def by_script() -> str:
            self._program.script = "alias_of_one = one;\n"
            return through("alias_of_one")

        def by_assembly() -> str:
            self._program.files["native"] += (
                '__asm__(".data\\n.globl address_of_one\\n.balign 8\\n'
                'address_of_one: .dc.a one\\n.text");\n')
            self._program.header += "extern char *address_of_one;\n"
            return self._poke("address_of_one")

        return {
            "section": ('__attribute__((section("records")))', lambda: through("__start_records")),
            "used": ("__attribute__((used))", by_assembly),
            "linker script": (" ", by_script),
            "native symbol": (" ", lambda: self._program.function(
                "void", "int n", self._poke("one"), "native") + "(n);"),
        }
