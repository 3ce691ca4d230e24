"""The declarations and statements that random programs are made of.

In their text, `@` is the declaration's name, `#N` a number that an edit may change, `#T` a
type likewise, and `#B` a function body that computes `r` from `x`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    text: str
    # Expressions of type unsigned that use it; they may read `x`.
    uses: tuple[str, ...] = ()
    # The mark, if any, that later declarations may replace by its name.
    provides: str = ""


C_HEADER = """\
#ifndef LIB_H
#define LIB_H
#ifdef __cplusplus
#define EXTERN_C extern "C"
#else
#define EXTERN_C
#endif
EXTERN_C int printf(const char *, ...);
extern int fuel;
#define HERE(x) ((x) + __LINE__)
#define CHECK(x) ((x) & 1 ? report("odd", __LINE__) : report("even", __LINE__) + 1)
#define TWICE(x) ((x) + (x))
static inline unsigned hashText(const char *s) {
  unsigned h = 0;
  while (*s)
    h = h * 31 + (unsigned char)*s++;
  return h;
}
static inline unsigned report(const char *s, unsigned line) { return hashText(s) + line; }
static inline unsigned ticket(void) {
  static unsigned next;
  return ++next;
}
#define SPLICE inline __attribute__((always_inline))
static SPLICE unsigned spliced(unsigned x) { return x * 9; }
static SPLICE unsigned woven(unsigned x) { return x + 5; }
static SPLICE unsigned nested(unsigned x) { return woven(spliced(x)) + woven(x); }
__attribute__((deprecated)) static inline unsigned outdated(unsigned x) { return x; }
#endif
"""

CXX_HEADER = C_HEADER + """\
#ifndef LIB_CXX_H
#define LIB_CXX_H
inline unsigned trace(unsigned x) { return printf("%u\\n", x), x; }
struct Guard {
  unsigned Id;
  ~Guard() { trace(Id); }
};
struct Shape {
  virtual ~Shape() {}
  virtual unsigned area(unsigned x) const { return x; }
};
template <class T> struct Box {
  T Value;
  Box(T V);
  ~Box();
  unsigned size() const { return sizeof(T) + counted(); }
  static unsigned counted() {
    static unsigned Calls;
    return ++Calls;
  }
};
template <class T> Box<T>::Box(T V) : Value(V) {}
template <class T> Box<T>::~Box() {}
template <class T> struct Cell : Shape {
  unsigned area(unsigned x) const override { return x + Box<T>(T()).size(); }
};
template <class T> struct Registered { static unsigned Id; };
template <class T> unsigned Registered<T>::Id = trace(sizeof(T));
template <class T> unsigned registered() { return sizeof(Registered<T>::Id) + Registered<T>::Id; }
template <class F> unsigned apply(F f, unsigned x) { return f(x) + 1; }
template <class T> unsigned nameOf(T) { return hashText(__PRETTY_FUNCTION__); }
template <class T> unsigned noisy(T V) { unsigned Idle; return unsigned(V); }
template <class T> unsigned weight(const T &) { return 1; }
template <class T> unsigned weigh(const T &V) { return weight(V); }
template <class T, int = sizeof(T)> constexpr unsigned probe(int) { return 1; }
template <class T> constexpr unsigned probe(...) { return 2; }
template <class T> struct Trait { static constexpr unsigned Value = 1; };
template <class T> unsigned relay() { return registered<T>() + Registered<Box<T> *>::Id; }
inline unsigned viaHeader(unsigned x) { return Box<long long>(x).size(); }
#define CASE(name) struct name : Shape { unsigned run(unsigned x); }; \\
  unsigned name##_id = report(#name, __LINE__) + Box<name>(name()).size(); \\
  unsigned name::run(unsigned x)
template <class T> struct Thin {
  T Value;
  SPLICE Thin(T V) : Value(V) {}
  SPLICE unsigned get() const { return Value; }
};
template <class T> unsigned thinned(T V) { return Thin<T>(V).get() + woven(V); }
inline unsigned lineOf(unsigned L = __builtin_LINE()) { return L; }
#endif
"""

C_KINDS = [
    Kind("unsigned @(unsigned x) #B", ("@(x)",)),
    Kind("unsigned @(unsigned x) #B", ("@(x + 1)", "(&@)(x)")),
    Kind("static unsigned @(unsigned x) #B", ("@(x)",)),
    Kind("static unsigned @(unsigned x);\nstatic unsigned @(unsigned x) #B", ("@(x)",)),
    Kind("static inline unsigned @(#T x) #B", ("@(x)",)),
    Kind("__attribute__((weak)) unsigned @(unsigned x) #B", ("@(x)",)),
    Kind("static inline __attribute__((always_inline)) unsigned @(unsigned x) #B", ("@(x)",)),
    Kind("static unsigned @_f(unsigned x) #B\nstatic unsigned (*@[])(unsigned) = {@_f};",
         ("@[0](x)",)),
    Kind("static #T @ = #N;", ("@++",)),
    Kind("static unsigned @;", ("(@ += x)",)),
    Kind("unsigned @ = #N;", ("@++",)),
    Kind("extern unsigned @;\nunsigned @ = #N;", ("@++",)),
    Kind("static const unsigned @ = #N;", ("@", "sizeof(@)")),
    Kind("static const char *const @ = \"text #N\";", ("hashText(@)",)),
    Kind("static __thread unsigned @ = #N;", ("@++",)),
    Kind("__attribute__((section(\"table\"))) static unsigned @ = #N;", ("@++",)),
    Kind("#define @ #Nu", ("@",)),
    Kind("enum { @ = #N };", ("@",)),
    Kind("static const unsigned @ = __LINE__ + __COUNTER__;", ("@",)),
    Kind("struct @ {\n  char Tag;\n  #T Value;\n};\nstatic struct @ @_v;",
         ("sizeof(struct @)", "@_v.Value++")),
    Kind("#pragma pack(push, 2)\ntypedef struct { char C; #T V; } @;\n#pragma pack(pop)",
         ("sizeof(@)",)),
    Kind("__attribute__((constructor)) static void @(void) { printf(\"#N\\n\"); }"),
    Kind("#define ROW(n) n + #N,\nstatic const unsigned @[] = {\n#include \"rows.def\"\n};\n"
         "#undef ROW", ("@[x % 3]",)),
    Kind("EXTERN_C unsigned @_f(unsigned x) #B\n"
         "unsigned @(unsigned x) __attribute__((alias(\"@_f\")));", ("@(x)", "@_f(x)")),
    Kind("unsigned @_v = #N;\nextern unsigned @ __attribute__((weak, alias(\"@_v\")));",
         ("@++", "@_v++")),
    Kind("unsigned @(unsigned x) __asm__(\"@_s\");\nunsigned @(unsigned x) #B", ("@(x)",)),
]

# Two declarations name one symbol. Most of these end all reuse, so they come seldom.
SYNONYMS = [
    Kind("unsigned @(unsigned x) __asm__(\"@_f\");\nunsigned @_user(unsigned x) { return @(x); }\n"
         "EXTERN_C unsigned @_f(unsigned x) #B", ("@(x)", "@_user(x)", "@_f(x)")),
    Kind("extern unsigned @ __asm__(\"@_v\");\nunsigned @_user(void) { return @; }\n"
         "unsigned @_v = #N;", ("@++", "@_user()", "@_v++")),
    Kind("#pragma redefine_extname @ @_f\nEXTERN_C unsigned @(unsigned x);\n"
         "EXTERN_C unsigned @_f(unsigned x) #B", ("@(x)", "@_f(x)")),
    Kind("static unsigned @(unsigned x) __attribute__((weakref(\"@_f\")));\n"
         "EXTERN_C unsigned @_f(unsigned x) #B", ("@(x)", "@_f(x)")),
]

CXX_KINDS = C_KINDS + [
    Kind("inline unsigned @(unsigned x) #B", ("@(x)",)),
    Kind("namespace {\nunsigned @(unsigned x) #B\n}", ("@(x)",)),
    Kind("namespace @ {\nunsigned run(unsigned x) #B\n}", ("@::run(x)",)),
    Kind("namespace @ { EXTERN_C unsigned @_f(unsigned x); }\n"
         "unsigned @_user(unsigned x) { return @::@_f(x); }\n"
         "namespace @_n { EXTERN_C unsigned @_f(unsigned x) #B }", ("@_user(x)", "@_n::@_f(x)")),
    Kind("unsigned @(unsigned x = #N) #B", ("@()", "@(x)")),
    Kind("unsigned @(#T x) #B\nunsigned @(double x) { return unsigned(x) + #N; }", ("@(0.5)",)),
    Kind("constexpr unsigned @(unsigned x) { return x + #N; }",
         ("@(x)", "sizeof(char[@(1)])")),
    Kind("auto @(unsigned x) { return (#T)(x * #N); }", ("sizeof(@(x))", "@(x)")),
    Kind("static auto @() { auto a = [] { return #Nu; }; return [a] { return a() + 1; }; }",
         ("@()()",)),
    Kind("template <class T> unsigned @(T x) #B", ("@(x)", "@((#T)x)")),
    Kind("template <class T> struct @ {\n  T V;\n  unsigned get(unsigned x) #B\n};",
         ("@<#T>().get(x)",)),
    Kind("struct @ {\n  #T Field = #N;\n  unsigned in(unsigned x) #B\n"
         "  unsigned out(unsigned x);\n};\nunsigned @::out(unsigned x) #B",
         ("@().in(x)", "@().out(x)", "Box<@>(@()).size()", "@().Field", "weigh(@())")),
    Kind("class @ : public Shape {\n  unsigned Secret;\npublic:\n  @();\n  ~@() override;\n"
         "  unsigned area(unsigned x) const override;\n};\n"
         "@::@() : Secret(#N) { trace(#N); }\n@::~@() { trace(Secret + #N); }\n"
         "unsigned @::area(unsigned x) const #B",
         ("static_cast<const Shape &>(@()).area(x)",)),
    Kind("namespace {\nstruct @_b { virtual unsigned g(unsigned x) #B };\n"
         "struct @ : Shape, virtual @_b {\n  @() { trace(#N); }\n"
         "  unsigned g(unsigned x) override #B\n};\n}", ("@().g(x)",)),
    Kind("static unsigned @ = trace(#N);", ("@++",)),
    Kind("static const unsigned @ = trace(Cell<#T>().area(#N));", ("x", "@")),
    Kind("CASE(@) #B", ("@_id", "@().run(x)")),
    Kind("inline unsigned @ = trace(#N);", ("@++",)),
    Kind("static unsigned @ = fuel + #N;", ("@++",)),
    Kind("static Guard @[2] = {{#N}, {2}};", ("@[1].Id",)),
    Kind("static thread_local unsigned @ = trace(#N);", ("@++",)),
    Kind("static auto @ = [](unsigned x) #B;", ("@(x)", "apply(@, x)")),
    Kind("static const unsigned @ = __builtin_LINE();", ("@",)),
    Kind("struct @ {};\nunsigned @_early(unsigned x) { return x + weigh(@()); }\n"
         "inline unsigned weight(const @ &) { return #N; }", ("weigh(@())", "@_early(x)")),
    Kind("struct @ {};\ntemplate <> struct Trait<@> { static constexpr unsigned Value = #N; };",
         ("Trait<@>::Value",)),
    Kind("struct @;\ntemplate <class T> struct @_t { enum { V = probe<T>(0) }; };\n"
         "unsigned @_a(unsigned x) { return x + sizeof(@_t<#P>); }\nstruct @ {};\n"
         "unsigned @_b(unsigned x) { return x + #N + @_t<@>::V; }", ("@_b(x)",)),
    Kind("struct @ { unsigned V; };\nunsigned operator+(@ a, unsigned x) { return a.V + x + #N; }",
         ("(@{1} + x)",)),
]

C_STATEMENTS = [
    "r += #E;", "r += #E;", "r += #E;", "r = r * #N + #E;", "r ^= TWICE(\n      #E);",
    "if (x & 1)\n    r += #E;", "for (#T i = 0; i < 2; ++i)\n    r += i + #E;",
    "{ static unsigned kept = #N; r += kept++; }", "{ #T local[] = {#N, 2}; r += local[x & 1]; }",
    "switch (x % 5) { case 0: r += #N; break; case 1: r ^= 3; break; case 2: r -= 1; break;\n"
    "  case 3: r += #E; }",
    "// note #N", "r += (unsigned)(x % 100 * #N.5);",
    "{\n#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Wunused-variable\"\n"
    "  int hushed;\n#pragma clang diagnostic pop\n  }",
]

CXX_STATEMENTS = C_STATEMENTS + [
    "r += #E;", "r += #E;", "r += #E;", "{ Guard g{#N}; r += #E; }",
    "try { Guard g{#N}; r += #E; } catch (unsigned e) { r += e; }",
    "if (x % 7 == 3)\n    throw #Nu;", "r += apply([&](unsigned y) { return y + #E; }, r);",
    "{ static unsigned once = trace(#N); r += once; }",
    "{ struct Local { #T V; unsigned f() { return #N; } };\n"
    "    r += Box<Local>(Local()).size() + Local().f(); }",
]

C_EXPRESSIONS = ["#N", "x", "ticket()", "spliced(x)", "woven(x)", "nested(x)",
                 "hashText(\"word #N\")", "hashText(__func__)", "CHECK(x)",
                 "report(\"\", __LINE__)"]
CXX_EXPRESSIONS = C_EXPRESSIONS + ["Box<#T>(x).size()", "Cell<#T>().area(x)", "viaHeader(x)",
                                   "Thin<#T>(x).get()", "thinned((#T)x)"]

# These make more of the file depend on an edit, so they come less often.
C_RARE = ["HERE(x)", "__COUNTER__", "outdated(x)", "({ int idle; x; })",
          "({ extern int outside; (unsigned)sizeof(outside); })"]
CXX_RARE = C_RARE + ["lineOf()", "nameOf([] {})", "noisy((#T)x)", "registered<#T>()", "relay<#T>()",
                     "(0 ? Box<#T *>(nullptr).size() : x)"]

TYPES = ["unsigned char", "unsigned short", "unsigned", "unsigned long"]
