"""Usage: generate_abi.py SEED. Prints a C++ program in two halves.

Compiled with -DCALLEE it defines functions over random structs, and instantiates
templates. Without, it calls them and prints where the halves disagree.
"""

import random
import sys

STRUCTS = 120
SCALARS = ["bool", "char", "short", "int", "long", "long long", "float", "double",
           "long double", "void *", "Wide", "_Complex float", "_Complex double", "Vector8",
           "Vector16", "Small", "int Empty::*", "float", "double", "Either<float, double>",
           "Either<float, float>", "Either<int, Wide>", "Either<long, long double>"]
SPECIAL_MEMBERS = ["", "", "", "@() = default;", "@() {}", "~@() {}", "~@() = default;",
                   "virtual int key() { return 1; }", "@ &operator=(const @ &) = default;",
                   "private: int hidden = 0;", "@() = default; @(const @ &) = default;",
                   "Empty none;", "Empty none[2];", "[[no_unique_address]] Empty none;",
                   "float none[0];", "char none[0];"]
ATTRIBUTES = ["", "", "", "", "__attribute__((packed))", "alignas(64)",
              "__attribute__((aligned(16)))", '_Pragma("pack(4)")']
UNPACK = '_Pragma("pack()")'

PRELUDE = """
extern "C" int printf(const char *, ...);
using Word = unsigned long long;
#ifdef __SIZEOF_INT128__
using Wide = __int128;
#else
using Wide = long long;
#endif
using Vector8 = short __attribute__((vector_size(8)));
using Vector16 = float __attribute__((vector_size(16)));
enum class Small : char {};
struct Empty {};
template <class A, class B> union Either {
  A a;
  B b;
  Either() = default;
  Either(int n) : b(n) {}
  explicit operator Word() { return b; }
};

template <class T> static T make(int n) { return T(n % 100); }
template <> void *make(int n) { return (char *)16 + n; }
template <> int Empty::*make(int) { return nullptr; }
template <> Vector8 make(int n) { return Vector8{1, 2, 3, short(n)}; }
template <> Vector16 make(int n) { return Vector16{1, 2, 3, float(n)}; }
template <> _Complex float make(int n) { return {1, float(n)}; }
template <> _Complex double make(int n) { return {1, double(n)}; }
template <class T> static Word word(T value) { return Word(value); }
static Word word(int Empty::*value) { return value == nullptr; }
static Word word(Vector8 value) { return value[0] + 7 * value[3]; }
static Word word(Vector16 value) { return value[0] + 7 * value[3]; }
static Word word(_Complex float value) { return __real__ value + 7 * __imag__ value; }
static Word word(_Complex double value) { return __real__ value + 7 * __imag__ value; }

template <class T> struct Box { using Type = T; static constexpr int size = sizeof(T); };
template <bool, class T = int> struct Enable {};
template <class T> struct Enable<true, T> { using Type = T; };
template <int> struct Number {};

// Only plain data may be passed for an ellipsis. An int stands in for the others.
template <class T> static auto listable(const T &value) {
  if constexpr (__is_pod(T)) return value; else return 7;
}
template <class T> static auto next(__builtin_va_list &list) {
  return __builtin_va_arg(list, decltype(listable(*(T *)0)));
}
static Word hash(int value) { return value; }
"""

# A declaration, and the template arguments and call arguments that use it for type @.
TEMPLATES = [
    ("template <class T> int #(typename Box<T>::Type *)", "<@>", "nullptr"),
    ("template <class T, typename Enable<(sizeof(T) > 0)>::Type> int #(T *)", "<@, 0>", "nullptr"),
    ("template <class T, T *> int #()", "<@, nullptr>", ""),
    ("template <auto, class> int #()", "<1u, @>", ""),
    ("template <template <class...> class B, class T> int #(B<T> *)", "<Box, @>", "nullptr"),
    ("template <class... T> int #(Number<(sizeof(T) + ...) * 0> *)", "<@, int>", "nullptr"),
    ("template <class T> int #(Number<Box<T>::size / alignof(T) * 0> *)", "<@>", "nullptr"),
    ("template <class T> auto #(T *p) -> decltype(p + 1, 0)", "<@>", "nullptr"),
    ("template <class T> auto #(T *p) -> decltype(int{sizeof(*p)})", "<@>", "nullptr"),
    ("template <class T> int #(void (T::*)() const & noexcept, T (*)[2])", "<Box<@>>",
     "nullptr, nullptr"),
]

rng = random.Random(int(sys.argv[1]))


def generate_struct(index, leaves_of, texts):
    """Returns a struct's definition and, for each scalar in it, its path and type."""
    name, leaves, members = f"S{index}", [], []
    attribute = rng.choice(ATTRIBUTES)
    # Code that goes through a vtable cannot cope with a packed, misaligned object.
    small = [other for other in range(index) if len(leaves_of[other]) <= 4
             and not ("pack" in attribute and "virtual" in texts[other])]
    used = []
    base = ""
    if small and rng.random() < 0.35:
        parent = rng.choice(small)
        virtual = rng.random() < 0.25 and "pack" not in attribute
        base = f": {'virtual ' * virtual}S{parent}"
        leaves += leaves_of[parent]
        used.append(parent)
    favourite = rng.choice(SCALARS)
    for number in range(rng.choice([0, 1, 1, 2, 2, 3, 4, 6])):
        field, kind = f"f{index}_{number}", rng.random()
        scalar = favourite if rng.random() < 0.5 else rng.choice(SCALARS)
        if kind < 0.2 and small:
            inner = rng.choice(small)
            used.append(inner)
            members.append(f"{rng.choice(['', '', '[[no_unique_address]] '])}S{inner} {field};")
            leaves += [(f"{field}.{path}", of) for path, of in leaves_of[inner]]
        elif kind < 0.3:
            members.append(f"{rng.choice(['int', 'long long'])} {field} : {rng.randint(8, 31)};")
            leaves.append((field, "int"))
        elif kind < 0.35:
            members.append("int : 0;")
        elif kind < 0.45:
            members.append(f"Box<{scalar}>::Type {field}[2];")
            leaves += [(f"{field}[{at}]", scalar) for at in range(2)]
        else:
            members.append(f"{scalar} {field};")
            leaves.append((field, scalar))
    members.append(rng.choice(SPECIAL_MEMBERS).replace("@", name))
    if attribute.startswith("_Pragma"):
        definition = f"{attribute} struct {name} {base} {{ {' '.join(members)} }}; {UNPACK}"
    else:
        definition = f"struct {attribute} {name} {base} {{ {' '.join(members)} }};"
    texts.append(definition + "".join(texts[other] for other in used))
    return definition, leaves


def generate_checks(name, leaves):
    """Returns the code that both halves have, the callee's, and the caller's statements."""
    fill = " ".join(f"s.{path} = make<{of}>(n + {at});" for at, (path, of) in enumerate(leaves))
    mix = " ".join(f"h = h * 31 + word(s.{path});" for path, _ in leaves)
    # Scalars in front push the struct over the last registers and onto the stack.
    front = ["long"] * rng.randint(0, 8) + ["double"] * rng.choice([0, 0, 5, 7, 8])
    tail = rng.choice(SCALARS)
    types = ", ".join([*front, f"{name} s", f"Box<{tail}>::Type tail", f"{name} t", "double end"])
    values = ", ".join([*["1"] * len(front), "s", f"make<{tail}>(5)", "t", "6"])
    fixed = ", ".join([*front, "int last"])
    # Clang 15 disagrees with itself about an empty class that is passed for an ellipsis.
    listed, first, second = (name, "listable(s)", "listable(t)") if leaves else ("int", "1", "2")
    expected = f"hash(s) + 3 * hash(t) + 6 * word(make<{tail}>(5))"
    both = f"""
static {name} make{name}(int n) {{ {name} s; {fill} return s; }}
static Word hash(const {name} &s) {{ Word h = 1; {mix} return h; }}
static Word layout({name} *) {{ return sizeof({name}) * 1000 + alignof({name}); }}
Word layout{name}(), byAddress(const {name} &), byValue({types});
Word listed{name}({fixed}, ...);
{name} returned{name}(int);"""
    callee = f"""
Word layout{name}() {{ return layout(({name} *)0); }}
Word byAddress(const {name} &s) {{ return hash(s); }}
Word byValue({types}) {{ return hash(s) + 3 * hash(t) + word(tail) * Word(end); }}
Word listed{name}({fixed}, ...) {{
  __builtin_va_list list;
  __builtin_va_start(list, last);
  Word first = hash(next<{listed}>(list)), factor = next<int>(list);
  return first + factor * hash(next<{listed}>(list));
}}
{name} returned{name}(int n) {{ return make{name}(n); }}"""
    caller = f"""
  {{ {name} s = make{name}(1), t = make{name}(20);
    check(layout{name}() == layout(&s), "size of {name}");
    check(byAddress(s) == hash(s), "fields of {name}");
    check(byValue({values}) == {expected}, "passing {name}");
    check(listed{name}({"1, " * len(front)}1, {first}, 3, {second})
          == hash({first}) + 3 * hash({second}), "listing {name}");
    check(hash(returned{name}(1)) == hash(s), "returning {name}"); }}"""
    return both, callee, caller


def generate_template(index, name):
    declaration, arguments, values = rng.choice(TEMPLATES)
    declaration = declaration.replace("#", f"template{index}")
    instance = f"template{index}{arguments.replace('@', name)}"
    return (f"\n{declaration};",
            f"\n{declaration} {{ return {index}; }}\nauto *keep{index} = {instance};",
            f'\n  check({instance}({values}) == {index}, "template{index}");')


def main():
    leaves_of, texts, parts = [], [], []
    for index in range(STRUCTS):
        definition, leaves = generate_struct(index, leaves_of, texts)
        leaves_of.append(leaves)
        parts += [("\n" + definition, "", ""), generate_checks(f"S{index}", leaves),
                  generate_template(index, f"S{index}")]
    both, callee, caller = map("".join, zip(*parts))
    print(f"""{PRELUDE}{both}
#ifdef CALLEE{callee}
#else
static int agreed;
static void check(bool same, const char *what) {{
  same ? ++agreed : printf("disagree: %s\\n", what);
}}
int main() {{{caller}
  printf("%d of {STRUCTS * 6} agree\\n", agreed);
}}
#endif""")


main()
