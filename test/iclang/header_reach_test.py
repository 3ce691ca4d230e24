# RUN: %python %s
"""Edits to headers that affect code which spells nothing near them."""

import unittest

from iclang.edits.case import REUSES, WHOLE, EditCase

LIBRARY = """namespace sys {
    template <class T> int count(T);
    template <class T> int distance(T, T);
    template <class> struct function {};
    }"""


class Reach(EditCase):
    def edit(self, header, value, *edits, source="main.cpp", before="", library=LIBRARY):
        """The program prints `value`, which is a constant expression unless it is a block."""
        body = value if value[0] == "{" else f"{{ enum {{ value = {value} }}; return value; }}"
        flags = ("-isystem", "system", *(("-std=c++20",) if source == "main.cpp" else ()))
        with self.subTest(header=header):
            self.check(f'{before}\nint user(void) {body}\n'
                       'int main(void) { printf("%d", user()); }',
                       *edits, header=header + "\n", source=source, flags=flags,
                       files={"system/library.h": library})

    def test_enumerators_inside_a_struct_in_c(self):
        for header in ("struct tok {\n enum {\n NUM,\n STR\n } kind;\n int v;\n};",
                       "struct tok {\n enum { NUM, STR } kind;\n int v;\n};",
                       "struct tok {\n union {\n enum { NUM, STR } kind;\n };\n};"):
            self.edit(header, "STR", ("NUM,", "NONE, NUM,", REUSES), source="main.c")
        self.edit("enum { BASE = 1 };\nstruct tok {\n int v;\n enum { NUM = BASE, STR } kind;\n};",
                  "STR", ("BASE = 1", "BASE = 5", REUSES), source="main.c")

    def test_a_class_with_parentheses_in_its_head(self):
        derived = ("#include <library.h>\n"
                   "struct S : sys::function<void(int)> {\n %s\n void f() {}\n};")
        self.edit(derived % "enum { A = 1 };", "S::A", ("A = 1", "A = 2", REUSES))
        self.edit(derived % "int g(int x = 1);", "{ S s; return s.g(); }",
                  ("x = 1", "x = 2", REUSES), before="int S::g(int x) { return x; }")
        self.edit(derived % "virtual int a();\n virtual int b();", "{ S s; return call(&s); }",
                  ("int a();\n virtual int b();", "int b();\n virtual int a();", REUSES),
                  before="int S::a() { return 1; }\nint S::b() { return 2; }\n"
                  "int call(S *s) { return s->a(); }")
        self.edit('struct [[nodiscard("check it")]] S {\n enum Code { Ok, Bad };\n'
                  " static bool f() { return 1; }\n};", "S::Bad", ("Ok,", "Ok, Retry,", REUSES))

    def test_attributes_after_such_a_class(self):
        self.edit("template <class> struct B {};\nstruct S : B<void(int)> { char c; }\n"
                  "__attribute__((aligned(8))); int other();", "sizeof(S)",
                  ("aligned(8)", "aligned(16)", REUSES))

    def test_constraints_after_a_requires_expression(self):
        self.edit("constexpr int f(...) { return 1; }\n"
                  "template <class T> char f(T) requires requires { T(); }\n"
                  " && (sizeof(T) > 1); int other();", "sizeof(f(0))", ("> 1", "> 8", REUSES))

    def test_callers_that_do_not_spell_a_parameters_class(self):
        start = "#include <library.h>\nstruct W { int a; };\nconstexpr int K = 1;\n"
        for declaration, value in (
                ("constexpr int distance(W w) { return w.a * K; }", "distance({3})"),
                ("int count(const W &, int k = K);\nint count(const W &, int k) { return k; }",
                 "{ return count({3}); }"),
                ("template <class T> struct V { T a; };\n"
                 "template <class T = int> constexpr int count(V<T>) { return K; }", "count({3})"),
                ("struct Any { template <class T> constexpr operator T() const { return {}; } };\n"
                 "constexpr int operator+(W, W) { return K; }", "Any() + Any()")):
            self.edit(start + declaration, value, ("K = 1", "K = 2", WHOLE))
        self.edit(start + "constexpr int count(W w) { return sizeof w; }", "count({3})",
                  ("int a;", "long a;", WHOLE))

    def test_a_friend_sees_the_members_of_its_class(self):
        self.edit("constexpr int f();\nstruct S {\n static constexpr int K = 1;\n"
                  " friend constexpr int f() { return K; }\n};", "f()", ("K = 1", "K = 2", REUSES))
        self.edit("constexpr int f();\nstruct A { enum { K = 1 }; };\n"
                  "struct B { enum { K = 2 }; };\nstruct Outer {\n struct Inner : A {\n"
                  "  friend constexpr int f() { return K; }\n };\n};",
                  "f()", ("Inner : A", "Inner : B", REUSES))

    def test_a_template_defines_an_operator_of_another_class(self):
        self.edit("struct Tag {};\nconstexpr int operator+(Tag);\ntemplate <int N> struct Sets {\n"
                  " friend constexpr int operator+(Tag) { return N + 1; }\n};\n"
                  "static_assert(sizeof(Sets<1>));", "+Tag()", ("N + 1", "N + 2", WHOLE))

    def test_a_system_header_reaches_a_namespace_that_it_does_not_spell(self):
        self.edit("namespace ours {\nconstexpr int limit = 1;\n}\nnamespace config = ours;\n"
                  "#include <library.h>", "library()", ("limit = 1", "limit = 2", WHOLE),
                  library="constexpr int library() { return config::limit; }")
        self.edit("namespace ours {\nstruct Item {};\nconstexpr int pick(Item) { return 1; }\n}\n"
                  "using Chosen = ours::Item;\n#include <library.h>",
                  "library()", ("return 1", "return 2", WHOLE),
                  library="constexpr int library() { return pick(Chosen()); }")

    def test_affected_code_instantiates_a_template_earlier(self):
        self.edit("""template <class T, int = sizeof(T)> constexpr int probe(int) { return 1; }
            template <class T> constexpr int probe(...) { return 2; }
            template <class T> struct Early { enum { value = probe<T>(0) }; };
            struct Late;
            template <bool> struct Choice { using Type = int; };
            template <> struct Choice<true> { using Type = Late; };
            constexpr bool Asks = false;
            inline int asks() { return Early<Choice<Asks>::Type>::value; }
            struct Late {};""", "Early<Late>::value", ("= false", "= true", WHOLE))

    def test_functions_that_the_language_looks_up(self):
        self.edit("struct R { int all[2] = {1, 2}; };\n"
                  "inline const int *begin(const R &r) { return r.all; }\n"
                  "inline const int *end(const R &r) { return r.all + 2; }\n// Here.",
                  "{ int sum = 0; for (int each : R()) sum += each; return sum; }",
                  ("// Here.", "inline const int *begin(R &r) { return r.all + 1; }", WHOLE))


if __name__ == "__main__":
    unittest.main()
