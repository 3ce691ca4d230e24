"""Prints a C program whose main loop calls so many handlers in turn, as an event loop does."""

import sys
from random import Random

_STEPS = 8


def program(handlers: int) -> str:
    random = Random(handlers)
    lines = ['int printf(const char *, ...);', "static volatile unsigned state[64];",
             "#define APART __attribute__((noinline))",
             "APART unsigned common(unsigned v) { return state[v % 64] += v; }"]
    for number in range(handlers):
        steps = "".join(
            f"v = v * {random.randrange(3, 999, 2)} + state[{random.randrange(64)}];"
            f"if (v >> {random.randrange(8, 24)} & 3) state[{random.randrange(64)}] ^= v >> 3;"
            for _ in range(_STEPS))
        lines.append(f"APART unsigned handle{number}(unsigned v) {{ {steps} return common(v); }}")
    calls = "".join(f"v = handle{number}(v) + 1;" for number in range(handlers))
    return "\n".join([*lines, "int main(void) { unsigned v = 1;",
                      f"for (int i = 0; i < 200; i++) {{ {calls} }}", 'printf("%u\\n", v); }\n'])


if __name__ == "__main__":
    print(program(int(sys.argv[1])))
