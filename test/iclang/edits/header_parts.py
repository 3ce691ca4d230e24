"""The declarations that random headers are mostly made of.

Beside the marks of parts.py, `#(a|b)#` is a choice that an edit may change, `#S` an earlier
structure, which has a field `V`, and `#C` an earlier constant.
"""

from iclang.edits.parts import Kind

# Found through -isystem. Its templates use the project's declarations without naming them.
SYSTEM_HEADER = """\
#pragma once
typedef struct { unsigned V; } Plain;
#ifdef __cplusplus
namespace sys {
template <class T> unsigned rank(const T &) { return 1; }
template <class T> unsigned ranked(const T &V) { return rank(V); }
template <class T> auto length(const T &V, int) -> decltype(V.size()) { return V.size(); }
template <class T> unsigned length(const T &, ...) { return 0; }
template <class T> auto same(const T &V, int) -> decltype(V == V) { return V == V; }
template <class T> bool same(const T &, ...) { return false; }
template <class T> struct hash { unsigned operator()(const T &) const { return 7; } };
template <class T> unsigned hashed(const T &V) { return hash<T>()(V); }
inline unsigned scaled(unsigned x) { return x * 3; }
inline unsigned measured(unsigned x) { return x + hashed(x); }
inline unsigned wrapped(unsigned x) { return x ? scaled(x) : throw x; }
template <class T> struct vector {
  T Items[2];
  unsigned bytes() const { return sizeof(Items) + Items[1].V; }
};
}
#endif
"""

_USES = ("sizeof(@)", "@().V", "sys::vector<@>().bytes()", "Box<@>(@()).size()",
         "sys::length(@(), 0)", "sys::ranked(@())", "sys::hashed(@())", "sys::same(@(), 0)",
         "sys::measured(@().V)", "sys::wrapped(sizeof(@))")

C_KINDS = [
    Kind("static inline unsigned @(unsigned x) #B", ("@(x)",)),
    Kind("static inline #T @(#T x) #B", ("@(x)", "sizeof(@(x))")),
    Kind("unsigned @(#T x)#(| __attribute__((pure)))#;", ("sizeof(@(x))",)),
    Kind("#define @(x) ((x) * #N + #C)", ("@(x)",)),
    Kind("#define @_ON #(0|1)#\n#if @_ON\nstatic inline unsigned @(unsigned x) { return x + #N; }\n"
         "#else\n#define @(x) ((x) + #N)\n#endif", ("@(x)",)),
    Kind("#define @ (#C + #N)", ("@",), "#C"),
    Kind("enum {\n#(|  @_before,\n)#  @_first = #C,\n#(|  @_between,\n)#  @\n};", ("@",), "#C"),
    Kind("typedef struct {\n#(|  char Tag;\n)#  #S Inner;\n  #T V;\n  char Rest[#C % 7 + 1];\n} @;",
         ("sizeof(@)", "__builtin_offsetof(@, V)"), "#S"),
    Kind("typedef #S @;", ("sizeof(@)",), "#S"),
    Kind("static inline #S *@(void) {\n  static __typeof__(*@()) Kept;\n  return &Kept;\n}",
         ("@()->V++", "sizeof(*@())")),
    Kind("#(|__attribute__((deprecated)) |__attribute__((always_inline)) |__attribute__((cold)) )#"
         "static inline unsigned @(unsigned x) { return x + #C; }", ("@(x)",)),
    Kind("static inline unsigned @(unsigned x) {\n#(|\n)#  return CHECK(x) + #N;\n}", ("@(x)",)),
]

CXX_KINDS = [
    Kind("inline unsigned @(unsigned x) #B", ("@(x)",)),
    Kind("inline unsigned @(unsigned x)#(| noexcept)# { return x + #C; }",
         ("@(x)", "noexcept(@(x))")),
    Kind("inline unsigned @(unsigned x = #C, #T y = #N) { return x + y; }", ("@()", "@(x)")),
    Kind("inline unsigned @(long) { return #N; }\n#(|inline unsigned @(unsigned) { return 0; }"
         "|template <class T> unsigned @(T) { return 1; })#", ("@(unsigned(x))",)),
    Kind("constexpr unsigned @_f(unsigned x) {\n  return x + #N;\n}\n"
         "constexpr unsigned @ = @_f(#C);", ("@", "@_f(x)"), "#C"),
    Kind("inline auto @() {\n  return #S();\n}", ("sizeof(@())", "@().V")),
    Kind("template <class T = #S> unsigned @() {\n  return sizeof(T) + #C;\n}\n"
         "#(|template <> inline unsigned @<char>() { return 0; })#", ("@()", "@<char>()")),
    Kind("template <class T> struct @_t { enum { V = #C }; };\n"
         "#(|template <class T> struct @_t<T *> { enum { V = 2 }; };"
         "|template <> struct @_t<int *> { enum { V = 3 }; };)#\n"
         "template <class T> unsigned @_f() { return @_t<T *>::V; }\n"
         "constexpr unsigned @ = @_t<char *>::V;", ("@_f<int>()", "@_t<#T *>::V", "@"), "#C"),
    Kind("struct #(|alignas(32) )#@#(| : Shape| : Plain)# {\n#(|  char Tag = 1;\n)#"
         "  #T V = #C;\n  #S Inner = {};\n#(|  unsigned added() const;\n)#"
         "  #(|virtual )#unsigned get(unsigned x) const #B\n"
         "#(|  unsigned size() const { return 5; }\n)#};",
         (*_USES, "@().get(x)", "@().get(x)", "@().Inner.V"), "#S"),
    Kind("class @ {\n#(|  int Spare = 0;\n)#public:\n  unsigned V;\n"
         "  @(unsigned x = #C) : V(x + #N) {\n    trace(#N);\n  }\n"
         "#(|  ~@() {}\n|  ~@() { trace(V); }\n)#"
         "#(|  @(const @ &Other) : V(Other.V + 1) {}\n)#"
         "  unsigned pick(long) const { return #N; }\n"
         "#(|  unsigned pick(unsigned) const { return 0; }\n)#"
         "#(|  bool operator==(const @ &) const { return true; }\n"
         "|  friend bool operator==(const @ &, const @ &) { return true; }\n)#"
         "  static constexpr unsigned Limit = #N;\n};",
         (*_USES, "@().pick(unsigned(x))", "@::Limit"), "#S"),
    Kind("struct @ { unsigned V = #N; };\n#(|inline unsigned rank(const @ &) { return 2; })#\n"
         "#(|inline bool operator==(const @ &, const @ &) { return true; })#\n"
         "#(|template <> struct sys::hash<@> { unsigned operator()(@) const { return 8; } };)#",
         _USES, "#S"),
    Kind("template <class T> struct @_t {\n  #T V = #N;\n#(|  T More = {};\n)#"
         "  unsigned get(unsigned x) const #B\n  struct Part { T V; };\n};\nusing @ = @_t<#S>;",
         (*_USES, "@().get(x)", "sizeof(@::Part)"), "#S"),
    Kind("struct @_a { unsigned V = #N; };\nstruct @_b {\n#(|  @_b(@_a) {}\n)#};\n"
         "inline unsigned @(...) { return 1; }\ninline unsigned @(@_b) { return 2; }",
         ("@(@_a())",)),
    Kind("struct @_b {\n  virtual unsigned get() const { return #N; }\n};\n"
         "struct @ : @_b {\n  unsigned V = #N;\n#(|  unsigned get() const { return 0; }\n)#};",
         ("static_cast<const @_b &>(@()).get()", "@().get()"), "#S"),
    Kind("namespace @_a { inline unsigned f(unsigned x) #B }\n"
         "namespace @_b { inline unsigned f(unsigned x) { return x; } }\nnamespace @ {\n"
         "#(using @_a::f|using @_b::f|using namespace @_a)#;\n}", ("@::f(x)",)),
    Kind("struct @ {\n  unsigned V = #N;\n  unsigned get(unsigned x);\n"
         "  template <class T> unsigned as(T x) #B\n};\ninline unsigned @::get(unsigned x) #B",
         ("@().get(x)", "@().as(x)"), "#S"),
    Kind("inline unsigned @(unsigned x) {\n#(|\n)#  return x + #(lineOf()|nameOf([] {})|1)#;\n}",
         ("@(x)",)),
    Kind("struct @_s;\n#(|struct @_s {};)#\ninline unsigned @() { return probe<@_s>(0); }",
         ("@()", "probe<@_s>(0)")),
    Kind("enum class @#(| : unsigned char)# {\n#(|  Zero,\n)#  One,\n  Two\n};\n"
         "inline @ @_f() { return @::Two; }", ("unsigned(@_f())", "sizeof(@)")),
    *C_KINDS[2:],
]
