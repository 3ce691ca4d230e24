"""Writes loops as C: the tested copy, and the traced one with its tables."""

from differential.generator.model import (END, ITERATION, LOAD, STORE, UNSIGNED,
                                          Array, Loop)

_TYPES = "".join(
    f"typedef {name} loose_{name} __attribute__((aligned(1), may_alias));\n"
    for kind in UNSIGNED.values() for name in (kind.name, kind.name[1:]))

_PRELUDE = f"""\
#include <stddef.h>
#include <stdint.h>
{_TYPES}\
extern int64_t LiveIntegers[];
extern double LiveReals[];
static volatile int32_t Port;
void observe(int64_t);
_Noreturn void leave(void);
void *rowsOf(int, void *, ptrdiff_t, int);
#ifndef LOAD
#define setBytes __builtin_memset
#define copyBytes __builtin_memcpy
#define moveBytes __builtin_memmove
#endif
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))
#define sqrt __builtin_sqrt
#define sqrtf __builtin_sqrtf
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
static inline int32_t to_int(double x) {{ return fabs(x) < 1e6 ? x : 0; }}
"""

# On 32-bit Arm the result for a NaN depends on its sign, which arithmetic need not keep.
_NO_ROUNDING_OF_NAN = """\
#ifdef __arm__
static double number(double x) { if (x != x) __builtin_trap(); return x; }
#define __builtin_llrint(x) __builtin_llrint(number(x))
#define __builtin_llrintf(x) __builtin_llrintf(number(x))
#endif
"""

_PLAIN = str.maketrans({LOAD: "", STORE: "", END: "", ITERATION: ""})
_TRACED = str.maketrans({LOAD: "LOAD(", STORE: "STORE(", END: ")",
                         ITERATION: "traceIteration();"})
# Room in a global array for most of the trip counts that the checker tries.
_USUAL_COUNT = 350


def _global_name(loop: Loop, array: Array) -> str:
    return f"{array.name}{loop.number}"


def _global(loop: Loop, array: Array) -> str:
    length = (loop.fixed_count or _USUAL_COUNT) * array.scale + array.extra
    return f"{array.element} {_global_name(loop, array)}[{length}];\n"


def _context(loop: Loop) -> str:
    """Returns the definition of the loop's struct, if it needs one."""
    members = [f"{each.element} *{each.name};" for each in loop.arrays
               if each.is_member]
    members += [f"{each.type} {each.name};" for each in loop.scalars
                if each.is_member]
    if not members:
        return ""
    return f"struct context{loop.number} {{ {' '.join(members)} }};\n"


def _parameters(loop: Loop) -> list[tuple[str, str]]:
    """Returns each parameter, and the checker's argument for it."""
    found = [
        (f"{each.element} *{'restrict ' * each.is_restrict}{each.name}",
         f"Pointers[{index}]")
        for index, each in enumerate(loop.arrays) if not each.is_member]
    if _context(loop):
        found.append((f"struct context{loop.number} *ctx",
                      f"Pointers[{len(loop.arrays)}]"))
    return found + [
        (f"{each.type} {each.name}",
         f"Scalars[{index}].{'Real' if each.type.is_real else 'Integer'}")
        for index, each in enumerate(loop.scalars) if not each.is_member]


def _signature(loop: Loop, prefix: str) -> str:
    parameters = ", ".join(text for text, _ in _parameters(loop))
    return f"void {prefix}{loop.number}({parameters})"


def _function(head: str, lines: list[str]) -> str:
    text, depth = head + " {\n", 1
    for line in filter(None, lines):
        depth -= line.startswith("}")
        text += "  " * depth + line + "\n"
        depth += line.endswith("{")
    return text + "}\n"


def _tested(loop: Loop) -> str:
    globals_ = [each for each in loop.arrays if each.is_global]
    lines = [f"{each.name} = {_global_name(loop, each)};" for each in globals_]
    lines += [line.translate(_PLAIN) for line in loop.lines]
    return (f"\n// {', '.join(loop.parts)}\n" + _context(loop)
            + "".join(_global(loop, each) for each in globals_)
            + _function(_signature(loop, "loop"), lines))


def _array_rows(loop: Loop) -> list[str]:
    rows = []
    for each in loop.arrays:
        needles = ", ".join(map(str, ((each.needles or [0]) * 3)[:3]))
        name = _global_name(loop, each)
        rows.append(f'{{"{each.name}", TYPE({each.element}), {each.holds}, '
                    f"{each.is_restrict:d}, {each.is_written:d}, {{{needles}}}"
                    + (f", {name}, sizeof {name}}}" if each.is_global else "}"))
    if _context(loop):
        rows.append('{"ctx", TYPE(uint64_t), Context, 0, 1, {0}, 0, '
                    f"sizeof(struct context{loop.number})}}")
    return rows


def _scalar_rows(loop: Loop) -> list[str]:
    def offset(name: str) -> str:
        return f"offsetof(struct context{loop.number}, {name})"

    return [f'{{"{each.name}", TYPE({each.type}), {each.role}, '
            f"{offset(each.name) if each.is_member else -1}, {each.target}}}"
            for each in loop.scalars] + [
        f'{{"{each.name}", TYPE(uintptr_t), Address, {offset(each.name)}, '
        f"{index}}}" for index, each in enumerate(loop.arrays) if each.is_member]


def _traced(loop: Loop, has_strict_aliasing: bool) -> str:
    number = loop.number
    arrays, scalars = _array_rows(loop), _scalar_rows(loop)
    arguments = ", ".join(argument for _, argument in _parameters(loop))
    return "".join([
        "\n", _context(loop),
        *("extern " + _global(loop, each) for each in loop.arrays
          if each.is_global),
        _signature(loop, "loop") + ";\n",
        _function("static " + _signature(loop, "traced"),
                  [line.translate(_TRACED) for line in loop.lines]),
        _function(f"static void call{number}(Function Copy, "
                  "void *const *Pointers, const Value *Scalars)",
                  [f"((__typeof__(&loop{number}))Copy)({arguments});"]),
        f"static const Loop Loop{number} = {{{number}, (Function)loop{number}, "
        f"(Function)traced{number}, call{number},\n"
        f"  (const Array[]){{{', '.join(arrays)}}},\n"
        f"  (const Scalar[]){{{', '.join(scalars) or '{0}'}}},\n"
        f"  {len(arrays)}, {len(scalars)}, {loop.fixed_count}, "
        f"{loop.fixed_work}, "
        f"{loop.has_exit:d}, {loop.has_bound:d}, {has_strict_aliasing:d}}};\n"])


def tested_file(loops: list[Loop]) -> tuple[str, list[int]]:
    """Returns the text, and the line at which each loop's begins."""
    text, starts = _PRELUDE, []
    for loop in loops:
        starts.append(text.count("\n") + 1)
        text += _tested(loop)
    return text, starts


def traced_file(loops: list[Loop], has_strict_aliasing: bool) -> str:
    table = "".join(f"&Loop{loop.number}, " for loop in loops)
    return ('#include "Loop.h"\n' + _PRELUDE + _NO_ROUNDING_OF_NAN
            + "".join(_traced(loop, has_strict_aliasing) for loop in loops)
            + f"\nconst Loop *const Loops[] = {{{table}0}};\n")
