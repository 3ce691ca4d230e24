"""Arrays of rows, and class hierarchies."""

from differential.sharing.program import Program
from differential.sharing.structures import holder

_ROWS = 24
_EACH = "for (int i = 0; i < n; ++i) for (int j = 0; j < WIDTH - zero; ++j)"
_BY_COLUMN = "for (int j = 0; j < WIDTH; ++j) for (int i = 0; i < n; ++i)"
_WORK = (
    f"{_BY_COLUMN} mix((uint64_t)a[i][j]);",
    f"{_BY_COLUMN} a[i][j] = FIT(a[i][j] + b[n - 1 - i][WIDTH - 1 - j]);",
    "for (int i = 0; i < n; ++i) for (int j = 0; j < n; ++j) a[j][i] = b[i][j];",
    "for (int i = 1; i < n - 1; ++i) for (int j = 1; j < WIDTH - 1; ++j) "
    "a[i][j] = FIT(b[i - 1][j] + b[i + 1][j] + b[i][j - 1] + b[i][j + 1]);",
    "for (int j = 0; j < n; ++j) a[0][j] = b[2][j];",
    "for (int i = 0; i < n; ++i) a[i][5] = b[i][WIDTH - 1];",
    "a[3][7] = b[n - 1][0]; mix((uint64_t)a[0][0]);",
    "memset(a[n / 2], 0, sizeof a[0]); memmove(a[1], b[2], sizeof b[2]);",
    "memmove(a + 1, b, (n - 1) * sizeof *a);",
    "for (T (*row)[WIDTH] = a; row != a + n; ++row) { (*row)[n] = FIT(row - a); }",
    "for (int i = 0; i < n; ++i) { T *row = a[i]; for (int j = 0; j < WIDTH; ++j) "
    "row[j] = FIT(row[j] + i); }",
    "for (int i = 0, w = WIDTH - zero; i < n; ++i) { T *row = a[i]; for (int j = 1; j < w; ++j) "
    "row[j] = FIT(row[j - 1] + b[i][j]); }",
    "for (int i = 0, w = WIDTH - zero; i < n; ++i) for (int j = i; j < w; ++j) a[i][j] = 0;",
    "for (int i = 0; i < n; ++i) for (int j = 0; j < WIDTH; ++j) "
    "a[i][(j * 5 + i) % WIDTH] = FIT(j ? b[i][j - 1] : 3);")
_INNER = "for (int i = 2, w = WIDTH + zero; i < n - 2; ++i)"
# Each goes from one row into the next.
FLAT_WALKS = (
    "T *p = &a[0][0]; for (int k = 0; k < n * WIDTH; ++k) mix((uint64_t)p[k]);",
    "T *p = (T *)a; for (int k = 0; k < 3 * WIDTH; ++k) p[k] = FIT(k);",
    "for (T *p = a[1]; p != a[3]; ++p) mix((uint64_t)*p);",
    "T *p = a[zero + 1]; for (int k = 0; k < 2 * WIDTH + zero; ++k) p[k] = FIT(k);",
    "for (int k = 0; k < n * WIDTH; ++k) mix((uint64_t)a[0][k]);",
    "for (int k = 0; k < WIDTH + zero; ++k) a[2][k - 9] = FIT(k);",
    "for (int k = 0; k < 2 * WIDTH; ++k) a[zero][k] = FIT(k);",
    f"{_INNER} for (int j = 0; j < w; ++j) a[i][j] = FIT(b[i][j - 1] + b[i][j + 1]);",
    f"{_INNER} for (int j = w + i; j > -i; --j) mix((uint64_t)a[i][j]);",
    f"{_INNER} for (int j = 0; j < w; ++j) if (j % 3) a[i][j + 9] = FIT(b[i][-j]);",
    f"{_INNER} {{ T *row = a[i]; for (int j = 0; j < w + 2; ++j) row[j] = FIT(j + i); }}",
    f"{_INNER} {{ for (int j = 0; j < w + i - 9; ++j) a[i][j] = 0; a[i][w - 1] = 5; }}",
    f"{_INNER} memmove(&a[i][w / 2], &b[i][w / 2 + i % 5 - 2], w / 4 * (i % 4) * sizeof(T));",
    "for (int j = -zero - 2; j < WIDTH + 2; ++j) for (int i = 1; i < n - 1; ++i) a[i][j] = FIT(i);",
    "mix((uint64_t)a[1][WIDTH + 3]);",
    "memset(a[1], 0, sizeof a[0] * (2 + zero));",
    "memset(&a[2][3], 0, sizeof a[0]);",
    "static T flat[4 * WIDTH]; memcpy(flat, a, sizeof flat); mix((uint64_t)flat[zero + WIDTH]);",
    "mix(&a[2][1] - &a[zero][0]);")


def grids(program: Program, leak: str) -> None:
    random = program.random
    element, size = random.choice([("uint8_t", 1), ("uint32_t", 4), ("float", 4), ("double", 8)])
    program.header += (f"typedef {element} T;\n#define FIT(x) (T)((uint64_t)(x) % 251)\n"
                       f"enum {{ WIDTH = {random.choice([256, 1024, 2048, 4096]) // size} }};\n")
    if leak.startswith(_INNER):
        program.traits.add("subscripts that leave their rows")
    kind = random.choice(["global", "cube", "heap", "member"])
    one, two, release = "one", "two", ""
    if kind == "global":
        program.variable(f"T one[{_ROWS}][WIDTH]",
                         value=random.choice(["", " = {{1, 2}, {0}, {0, 3}}"]))
        program.steps.append("mix((uint64_t)(one[zero][zero + 1] + one[zero + 2][1]));")
        program.variable(f"T two[{_ROWS}][WIDTH]")
    elif kind == "cube":
        program.variable(f"T cube[3][{_ROWS}][WIDTH]")
        one, two = "cube[zero]", "cube[2]"
    elif kind == "member":
        program.header += (f"struct Sheet {{ uint{random.choice([8, 32, 64])}_t before; "
                           f"T one[{_ROWS}][WIDTH], two[{_ROWS}][WIDTH]; uint32_t after; }};\n")
        release = holder(program, "Sheet")
        one, two = "whole->one", "whole->two"
    else:
        program.steps.append("T (*one)[WIDTH] = (T (*)[WIDTH])malloc(n * sizeof *one), "
                             "(*two)[WIDTH] = (T (*)[WIDTH])calloc(n, sizeof *two);")
        release = "free(one); free(two);"

    def call(body: str, first: str = one, second: str = two) -> str:
        return (program.function("void", "T (*a)[WIDTH], T (*b)[WIDTH], int n", body)
                + f"({first}, {second}, n);")

    steps = [call(random.choice(_WORK), *random.choice([(one, two), (two, one), (one, one)]))
             for _ in range(random.randint(2, 4))]
    steps.insert(random.randint(0, len(steps)), call(leak))
    program.steps[:0] = [f"n = {_ROWS} - n % 2;"]
    program.steps += [call(f"{_EACH} {{ a[i][j] = FIT(i * 7 + j); b[i][j] = FIT(i + j * 3); }}"),
                      *steps, call(f"{_BY_COLUMN} mix((uint64_t)(a[i][j] + b[i][j]));"), release]


def classes(program: Program, has_stranger: bool) -> None:
    """A stranger is a class that only a native object knows."""
    random = program.random
    program.header += ("struct Other { virtual int other() { return 1; } long filler = 3; };\n"
                       "struct Shape { virtual ~Shape() {} virtual int area(int) = 0;\n"
                       "  virtual int sides() { return 0; } };\n")
    makers = []
    for number in range(random.randint(1, 4) + has_stranger):
        file = "native" if has_stranger and not number else random.choice(["first", "second"])
        bases = random.choice(["Shape", "Other, Shape", "virtual Shape"])
        sides = f"int sides() override {{ return {number}; }}" * random.randint(0, 1)
        program.files[file] += (
            f"struct Shape{number} : {bases} {{ int scale = {number + 2}; {sides}\n"
            "  int area(int x) override { if (x == 7) throw scale; return x * scale; } };\n")
        makers.append(program.function("Shape *", "", f"return new Shape{number};", file) + "()")
    use = program.function("void", "Shape **all, int n", """\
        for (int i = 0; i < 9; ++i)
          try { mix(all[i % n]->area(i) + all[i % n]->sides()); } catch (int e) { mix(e); }""")
    program.steps.append(f"Shape *all[] = {{{', '.join(makers)}}}; {use}(all, {len(makers)}); "
                         "for (Shape *each : all) delete each;")
