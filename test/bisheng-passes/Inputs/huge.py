"""Writes a C file for each of some functions that are far past a limit of our passes."""

from pathlib import Path

DEPTH, ARRAYS = range(12), range(500)
LOOP = "for (long i = 0; i < n; i++)"

BODIES = {
    "statements": f"{LOOP} for (long j = 0; j < n; j++) {{ unsigned s = p[j];\n"
    + "".join(f"s = s * s ^ {k};\n" for k in range(10_000)) + "p[j + n] = s; }",
    "depth": "".join(f"for (long i{k} = 0; i{k} < n; i{k}++)\n" for k in DEPTH)
    + f"p[{' + '.join(f'i{k}' for k in DEPTH)}] += i0;",
    "arrays": "".join(f"unsigned *a{k} = rows[{k}];\n" for k in ARRAYS) + f"{LOOP} {{\n"
    + "".join(f"a{k}[i] += a{k - 1}[i];\n" for k in ARRAYS[1:]) + "}",
    "branches": "".join(f"if (other({k})) other(n);\n" for k in range(2_600)),
}

for name, body in BODIES.items():
    Path(f"{name}.c").write_text(
        f"int other(long);\nvoid {name}(unsigned *p, unsigned **rows, long n) {{\n{body}\n}}\n")
