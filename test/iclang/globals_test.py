# RUN: %python %s
"""Edits that could leave globals stale, or initialise them in another order."""

import unittest

from harness.targets import AARCH64, SSE2
from iclang.edits.case import GUARD, REUSES, WHOLE, EditCase


class Globals(EditCase):
    def test_a_static_that_no_code_refers_to(self):
        self.check("""
            static auto empty = [] { return 1; };
            template <class F> static int call(F f) { return f(); }
            static int user() { return call(empty); }
            int main() { return user() - 1; }""", ("- 1", "- 2", REUSES))
        for user in "int user() { return call(empty); }", "int global = call(empty);":
            self.check(f"""
                struct Empty {{ int get() {{ return 1; }} }};
                static Empty empty;
                int call(Empty) {{ return 0; }}
                int first() {{ return empty.get(); }}
                {user}
                int main() {{ return 0; }}""", ("empty.get()", "2", REUSES),
                       ("return 2", "return 3", REUSES), linker=None)

    def test_the_order_in_a_named_section(self):
        for used, mode in ("", WHOLE), (", used", REUSES):
            self.check(f"""
                __attribute__((section("table"){used})) static int a = 1, b = 2;
                static int early(void) {{ return b; }}
                int main(void) {{ return early() + a + 0; }}""", ("+ 0", "- 3", mode),
                       source="main.c")

    def test_initialisation_order(self):
        self.check("""
            static int first = printf("first ");
            static int copy = first + 1;
            int read() { return copy; }
            int a() { return 0; }
            int b() { return Id<char>::value + Id<long>::value; }
            int main() { printf("%d", read() + a() + b()); }""",
                   ("return 0;", "return Id<long>::value;", REUSES),
                   ("static int first", "int zeroth = printf(\"0 \");\nstatic int first", REUSES),
                   header="template <class T> struct Id { static int value; };\n"
                   "template <class T> int Id<T>::value = printf(\"%zu \", sizeof(T));\n")

    def test_initialisers_are_reused_together(self):
        text = """// Top.
            static int helper() { return 1; }
            struct Case { static int Id; }; int Case::Id = printf("%d ", __LINE__);
            static int line = note(__LINE__) + helper();
            Guard guards[2];
            inline int shared = note(7);
            const Box &box = Box();
            // End.
            int main() { printf("%d", line + box.size + shared + 1); }"""
        header = GUARD + 'int note(int L) { return printf("%d ", L); }\n'
        for target in SSE2, AARCH64:
            outcome = self.check(text, ("+ 1)", "+ 2)", REUSES), ("return 1", "return 2", REUSES),
                                 ("// End.", "\n// End.", REUSES), header=header, target=target)
            self.assertEqual(outcome.compiled, 0)
        self.check(text, ("// Top.", "\n// Top.", REUSES), ("note(7)", "note(8)", REUSES),
                   ("// End.", "Box late;\n// End.", REUSES), ("+ 1)", "+ 2)", REUSES),
                   ("Box late;", "", REUSES), ("+ 2)", "+ 3)", REUSES),
                   ("return 1", "static Guard local[2]; return 1", REUSES),
                   ("static Guard local[2];", "", REUSES), ("+ 3)", "+ 4)", REUSES),
                   ("Guard guards[2];", "", REUSES), ("// Top.", "Guard guards[2];", REUSES),
                   header=header)

    def test_initialisation_order_in_the_leading_headers(self):
        self.check("int late();\nint early = late();\nint late() { return copy; }\n"
                   'int main() { printf("%d", early); }', ("%d", "%i", REUSES),
                   header='namespace n { int a = printf("a"); }\nint b = printf("bb");\n'
                   'namespace n { int c = printf("c"); }\nstatic int copy = b + 1;\n',
                   flags=("-include", "forced.h"), files={"forced.h": "int forced = 1;\n"})

    def test_variables_with_side_effects_are_replayed(self):
        text = """
            int a() { return deep<int>() + Id<Id<long> *>::value; }
            int b() { return count<-2> + deep<char>() + 1; }
            int c() { return relay<char>(); }
            int main() { printf("%d", a() + b() + c()); }"""
        header = """template <class T> struct Id { static int value; };
            template <class T> int Id<T>::value = printf("%s ", __PRETTY_FUNCTION__) + sizeof(T);
            template <int N> static int count = printf("%d ", N);
            template <class T> int deeper() { return Id<const T>::value + count<sizeof(T)>; }
            template <class T> int deep() { return deeper<T>(); }
            template <class T> int relay() { return deeper<T>(); }
            """
        outcome = self.check(text, ("+ 1;", "+ 2;", REUSES), ("+ 2;", "+ 3;", REUSES),
                             header=header, flags=("-w",))
        self.assertEqual(outcome.compiled, 1)
        self.check(text, ("deep<int>()", "relay<char>() + deep<int>()", REUSES),
                   ("+ 1;", "+ 2;", REUSES), ("return relay<char>();", "return 0;", REUSES),
                   ("deep<char>()", "deep<short>()", REUSES), ("count<-2>", "0", WHOLE),
                   header=header, flags=("-w",))
        # The body in between becomes the first to ask, though the requests keep their order.
        asks = "int a() { return deep<char>() + deep<long>(); }\n"
        between = "int b() { return deep<long>(); }\n"
        self.check(asks + between + "int main() { return b() * 0; }",
                   (asks + between, between + asks, REUSES), header=header, flags=("-w",))

    def test_initialisers_that_are_not_analysed(self):
        self.check("""
            static int helper() { return 1; }
            struct Case { static int *const Info; };
            int *const Case::Info = enrol(new Factory<Case>, helper());
            namespace { int *const hidden = enrol(new Factory<int>, 2); }
            int first = printf("first "), second = printf("second ");
            void *opaque = (struct Later *)enrol(nullptr, 3);
            Later *later;
            int warned = printf("%s", 4) && outdated();
            const char *const format = (printf("format "), "%s");
            int main() { printf("main"); }""",
                   ('"main"', '"main."', REUSES), ("return 1", "return 2", REUSES),
                   ('"main."', "format, 5", REUSES), ("format, 5", "format, 6", REUSES),
                   (", helper()", ", 7", REUSES), flags=("-Wall",), linker=None,
                   header="struct Base { virtual int size() = 0; };\n"
                   "template <class T> struct Factory : Base { int size() { return sizeof(T); } };"
                   "\nint *enrol(Base *, int);\n[[deprecated]] int outdated();\n")

    def test_a_callee_of_an_initialiser_starts_and_stops_to_throw(self):
        for target in SSE2, AARCH64:
            self.check("""
                static int leaf() { return 1; }
                int early = leaf() + Box().size + other();
                int main() { return early - 2; }""",
                       ("return 1;", "if (armed) throw 1; return 1;", REUSES),
                       ("if (armed) throw 1;", "", REUSES), header=GUARD, target=target)


if __name__ == "__main__":
    unittest.main()
