# RUN: %python %s
"""Edits that could leave a stale object. Each is compared with a fresh compile."""

import unittest

from harness.targets import AARCH64, SSE2
from iclang.edits.case import GUARD, PLAIN, REUSES, WHOLE, EditCase


class Cases(EditCase):
    def test_every_kind_of_function_is_reused(self):
        for target, linker in (SSE2, "bfd"), (AARCH64, "bfd"):
            outcome = self.check("""
                namespace { struct Local { virtual int get() { return 1; } }; }
                struct Base { virtual ~Base(); Base(); }; Base::Base() {} Base::~Base() { }
                template <class T> int size() { return sizeof(T); }
                static int all() { return Local().get() + size<int[3]>() + size<int (*)()>(); }
                int other() { return all() + size<Local>(); }
                int main() {
                  printf("%d", other() + 1);
                }""", ("+ 1)", "+ 2)", REUSES), target=target, linker=linker)
            self.assertEqual(outcome.reused, 12)

    def test_two_declarations_name_one_symbol(self):
        for other in ('int other(void) __asm__("real");',
                      "#pragma redefine_extname other real\nint other(void);",
                      'static int other(void) __attribute__((weakref("real")));'):
            for place in "text", "header":
                self.check(f"""{other * (place == "text")}
                    int user(void) {{ return other(); }}
                    int real(void) {{ return 1; }}
                    int main(void) {{ printf("%d", user()); }}""",
                           ("return 1", "return 2", WHOLE), ("return 2", "return 3", WHOLE),
                           header=f"{other}\n" * (place == "header"), source="main.c")
        for text, source in (
                ('extern int other __asm__("real"); int user(void) { return other; }\n'
                 "int real = 1;", "main.c"),
                ('int real(void); int user(void) { return real(); }\n'
                 'int other(void) __asm__("real"); int other(void) { return 0 + 1; }', "main.c"),
                ('extern "C" int _Z4realv(); int user() { return _Z4realv(); }\n'
                 "int real() { return 1; }", "main.cpp")):
            self.check(text + '\nint main(void) { printf("%d", user()); }', (" 1;", " 2;", WHOLE),
                       source=source)

    def test_a_second_name_appears_beside_skipped_code(self):
        text = """int other(void) __asm__("real"); extern int number __asm__("value");
            int real(void) __attribute__((weak));
            int user(void) { return other() + number; }
            // More.
            int main(void) { return 0; }"""
        for old, new in (("// More.", "int real(void) { return 1; }"),
                         ("// More.", "static int value = 1;"),
                         ("return 0;", "return real();")):
            self.check(text, ("user(void) {", "user(void) { ", REUSES), (old, new, WHOLE),
                       source="main.c", linker=None)

    def test_names_that_share_a_symbol_harmlessly(self):
        self.check("""
            int find(int) __asm__("abs"), find(long) __asm__("abs");
            namespace a { extern "C" int real(); }
            int user() { return a::real() + find(-1) + find(-2L); }
            namespace b { extern "C" int real() { return 1; } }
            int twin() __attribute__((alias("real")));
            int named() __asm__("label");
            int named() { return 5; }
            int main() { printf("%d", user() + twin() + named()); }""",
                   ("return 1", "return 2", REUSES), ("return 5", "return 6", REUSES),
                   ("return 2", "return 3", REUSES))

    def test_a_callee_starts_to_throw(self):
        self.check("""
            struct Guard { ~Guard() { printf("cleaned"); } };
            int leaf() { return 1; }
            int middle() { return leaf(); }
            int caller() { Guard g; return middle(); }
            int main() { try { caller(); } catch (int) { printf("caught"); } }""",
                   ("return 1;", "if (sizeof(int)) throw 1; return 1;", REUSES))

    def test_a_callee_that_is_generated_later_starts_and_stops_to_throw(self):
        # The call has no landing pad either way, but it needs an entry in the table of call sites.
        for target in SSE2, AARCH64:
            self.check("""
                static int leaf() { return 1; }
                int caller() { leaf(); Guard g; return other(); }
                int early = caller() + Box().size;
                int main() { try { armed = 1; caller(); } catch (int) { printf("caught"); } }""",
                       ("return 1;", "if (armed) throw 1; return 1;", REUSES),
                       ("if (armed) throw 1;", "", REUSES), header=GUARD, target=target)

    def test_landing_pads_that_depend_on_the_order_of_generation(self):
        text = """
            static int leaf() { return 1; }
            inline __attribute__((always_inline)) int spliced() { Guard g; return leaf(); }
            static int first() { return spliced(); }
            static int second() { Guard g; return 2; }
            int main() { try { armed = 1; second(), first(); } catch (int) { printf("!"); } }"""
        pads = ("return 2;", "return leaf() + spliced();", REUSES)
        self.assertTrue(self.check(text, pads, header=GUARD, other_pads=True).has_other_pads)
        self.check(text, pads, ("return 1;", "if (armed) throw 1; return 1;", REUSES), header=GUARD,
                   other_pads=True)

    def test_a_static_function_starts_to_be_called_indirectly(self):
        for target, flag in (SSE2, "-fcf-protection"), (AARCH64, "-mbranch-protection=standard"):
            self.check("""
                static int leaf() { return 1; }
                int (*pointer())() { return nullptr; }
                int main() { return leaf(); }""",
                       ("nullptr", "&leaf", REUSES), ("return 1", "return 2", REUSES),
                       ("&leaf", "nullptr", REUSES), flags=(flag,), target=target, linker=None)

    def test_no_unwind_tables(self):
        text = "int leaf() { return 1; }\nint user() { return other(); }\nint main() { return 0; }"
        edits = ("return 1", "return 2", REUSES), ("return 0", "return leaf()", REUSES)
        flags = "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"
        self.check(text, *edits, ("other()", "3", WHOLE), header="int other();\n", flags=flags,
                   linker=None)
        for target in SSE2, AARCH64:
            self.check(text, *edits, header="int other() { return 3; }\n", target=target,
                       flags=(*flags, "-fno-exceptions"))

    def test_a_definition_says_more_than_its_declaration(self):
        self.check("""
            typedef int Aligned __attribute__((aligned(32)));
            extern int (*rows)[], loose;
            int (*rows)[3];
            int loose;
            int (*table(void))[], sum(int *);
            void stop(void);
            int (*table(void))[5] { return 0; }
            int sum(int values[static 2]) { return 0; }
            __attribute__((noreturn)) void stop(void) { for (;;); }
            int a(void) { return sizeof *rows; }
            int b(void) { return sizeof *table(); }
            int c(void) { __typeof__(loose) copy = 0; return copy; }
            int d(void) { int two[2]; return sum(two); }
            int e(void) { stop(); return 1; }""",
                   ("[3]", "[4]", REUSES), ("[5]", "[6]", REUSES),
                   ("int loose;", "Aligned loose;", REUSES), ("static 2", "static 3", REUSES),
                   ("__attribute__((noreturn)) ", "", REUSES), source="main.c", linker=None)

    def test_calls_without_the_plt(self):
        self.check("struct S { S(); };\nS::S() {}\nint main() { S s; return 0; }",
                   ("return 0", "return 1", REUSES), flags=("-fPIC", "-fno-plt"))

    def test_a_name_with_two_spellings(self):
        self.check("const int \u00e9 = 1;\nint main() { return \\u00e9; }", ("= 1", "= 2", REUSES))

    def test_a_file_that_an_edit_includes(self):
        self.check("int first;\n// Here.\nint main() { return 0; }",
                   ("// Here.", '#include "late.h"', REUSES), ("} int b()", "}\nint b()", WHOLE),
                   files={"late.h": "int a() { return 1; } int b() { return 2; }\n"})

    def test_lines_as_values(self):
        self.check("""// Top.
            int macro() { return __LINE__; }
            int builtin() { return here(); }
            int named() { return pretty([] {}); }
            constexpr int Line = __builtin_LINE();
            int constant() { return Line; }
            int first() { return 0; }
            int second() { return __COUNTER__; }
            int main() { printf("%d %d %d %d %d", macro(), builtin(), named(), constant(),
                                second()); }""",
                   ("// Top.", "\n\n", REUSES), ("return 0;", "return __COUNTER__;", REUSES),
                   header="inline int here(int L = __builtin_LINE()) { return L; }\n"
                   "template <class T> int pretty(T) { return printf(__PRETTY_FUNCTION__); }\n")

    def test_lines_that_are_only_passed_on_are_patched(self):
        for target in SSE2, AARCH64:
            outcome = self.check("""// Top.
                struct Guard { ~Guard() { printf("."); } };
                int twice(int x) { Guard g; if (x) LOG; else LOG; return x; }
                int lambda() { return [] { return LOG; }(); }
                struct Case { static int Id; int run(); }; int Case::Id = LOG;
                int Case::run() { return LOG; }
                template <class T> int typed() { return LOG + sizeof(T); }
                template <class T> struct Suite { int in() { return LOG; } int out(); };
                template <class T> int Suite<T>::out() { return LOG + typed<T>() + in(); }
                int all() { return Suite<int>().out() + Suite<char>().out(); }
                int main() { return twice(0) + lambda() + Case().run() + Case::Id + all(); }""",
                                 ("// Top.", "\n// Top.", REUSES), ("// Top.", "\n" * 300, REUSES),
                                 header='int note(unsigned L) { return printf("%u ", L); }\n'
                                 "#define LOG note(__LINE__)\n", target=target)
            self.assertEqual(outcome.compiled, 0)

    def test_lines_that_cannot_be_patched(self):
        for target in SSE2, AARCH64:
            self.check("""int first; // Top.
                int same() { return note(__LINE__) + note(3); }
                int dead() { if (0) note(__LINE__); return note(4); }
                int inlined() { return five() + note(__LINE__); }
                int folded() { return note(sizeof(char[half(__LINE__)])) + note(__LINE__); }
                int meets() { return note(__LINE__) + note(9); }
                int late() { return many(0, 0, 0, 0, 0, 0, 0, 0, __LINE__); }
                int narrow() { return tiny(__LINE__); }
                int wide() { return note(__LINE__); }
                template <class T> struct Sink { static int put(T L) { return note(L); }
                  static int run() { return put(__LINE__); } };
                int dependent() { return Sink<int>::run() + Sink<const int &>::run(); }
                int main() { same(), dead(), inlined(), folded(), meets(), late(), wide(); }""",
                       ("// Top.", "\n\n// Top.", REUSES), ("// Top.", "\n" * 70000, REUSES),
                       header='int note(int L) { return printf("%d ", L); }\n'
                       "int tiny(char C) { return C; }\n"
                       "int many(int, int, int, int, int, int, int, int, int L) { return L; }\n"
                       "constexpr int half(int L) { return L / 2; }\n"
                       "inline __attribute__((always_inline)) int five() { return note(5); }\n",
                       target=target)

    def test_the_line_of_a_closing_parenthesis(self):
        self.check('int f() {\nreturn SAME(here()\n)\n+ 1; }\nint main() { printf("%d", f()); }',
                   ("\n)\n", "\n\n)\n", REUSES), header="#define SAME(x) x\n"
                   "inline int here(int L = __builtin_LINE()) { return L; }\n")

    def test_earlier_edits_are_not_compiled_again(self):
        text = "".join(f"static int f{n}() {{ return {n} + 0; }}\n" for n in range(12))
        text += "int main() { return %s; }" % " + ".join(f"f{n}()" for n in range(12))
        edits = [(f" {n} + 0;", f" {n} +\n1;", REUSES) for n in range(12)]
        outcome = self.check(text, *edits, (" 11 +\n1;", " 11 + 2;", REUSES), linker=None)
        self.assertEqual(outcome.compiled, 1)

    def test_declarations_reach_their_users(self):
        self.check("""
            #define SCALE 2
            struct Pair { char a; int b; };
            struct Outer { Pair p; };
            Outer make() { return {}; }
            constexpr int twice(int x) { return 2 * x; }
            auto widen() { return 1; }
            int pick(long x = 3) { return x; }
            int a() { return SCALE; }
            int b() { return sizeof(make()); }
            int c() { char room[twice(2)]; return sizeof(room) + sizeof(widen()); }
            int d() { return pick() + pick(1); }
            int main() { printf("%d %d %d %d", a(), b(), c(), d()); }""",
                   ("SCALE 2", "SCALE 3", REUSES), ("int b;", "long b;", REUSES),
                   ("2 * x", "3 * x", REUSES), ("return 1;", "return 1L;", REUSES),
                   ("x = 3", "x = 4", REUSES),
                   ("int a()", "int pick(int) { return 9; }\n            int a()", REUSES),
                   ("struct Pair", "\n#pragma pack(1)\nstruct Pair", WHOLE))

    def test_templates_see_later_declarations(self):
        self.check("""
            struct S {};
            // Before.
            int use() { return weigh(S()) + size<S>(); }
            // After.
            int main() { printf("%d", use()); }""",
                   ("// After.", "int weight(S) { return 2; }", WHOLE),
                   ("// Before.", "template <> int size<S>() { return 7; }", WHOLE),
                   header="template <class T> int weight(T) { return 1; }\n"
                   "template <class T> int weigh(T t) { return weight(t); }\n"
                   "template <class T> int size() { return sizeof(T); }\n")

    def test_an_early_instantiation_changes_later_code(self):
        for trait, later in (
                ("template <class T, int = sizeof(T)> char test(int);\n"
                 "template <class T> long test(...);\n"
                 "template <class T> struct Trait { decltype(test<T>(0)) v; };", "struct S {};"),
                ("long test(...);\n"
                 "template <class T> struct Trait { decltype(test((T *)0)) v; };",
                 "char test(S *);"),
                ("template <class T, class = int> struct Trait { long v; };",
                 "template <class T> struct Trait<T, int> { char v; };")):
            self.check(f"""
                struct S;
                int early() {{ return sizeof(Trait<S>); }}
                {later}
                int late() {{ return sizeof(Trait<S>); }}
                int main() {{ printf("%d %d", early(), late()); }}""",
                       ("sizeof(Trait<S>)", "0", WHOLE),
                       ("return 0;", "return sizeof(Trait<S>);", WHOLE), header=trait)

    def test_lambdas_keep_their_numbers(self):
        self.check("""
            int before() { return 1; }
            static auto global = [] { static int calls; return ++calls; };
            int a() { return global(); }
            int b() { return global() + 1; }
            int main() { int first = a(); printf("%d %d", first, b() + before()); }""",
                   ("+ 1;", "+ 2;", REUSES), ("return 1;", "return [] { return 1; }();", REUSES))

    def test_a_class_is_described_with_its_vtable(self):
        self.check("struct Keyed { virtual void key(); char Field; };\nvoid Keyed::key() {}\n"
                   "int main() { return 0; }", ("char", "long", REUSES),
                   ("return 0", "return 1", REUSES), ("return 1", "return 2", REUSES))

    def test_warnings_that_the_leading_headers_bear_on(self):
        noisy = "template <class T> int noisy(T) { T idle; return 0; }\n"
        for header, text, flags in (
                ("#warning first\n" + noisy, "int f() { return noisy(1); }", ()),
                ("", "int f() { return noisy(1); }", ("-include", "forced.h")),
                ("#define A 1\n#define B 1\n#define C 1\n#pragma clang deprecated(A, \"why\")\n"
                 "#pragma clang restrict_expansion(B)\n#pragma clang final(C)\n",
                 "int f() { return A + B; }\n#undef C", ()),
                ("#pragma pack(push, 1)\n", "#pragma pack(pop)", ("-Wno-pragma-pack", "-Werror")),
                ("#pragma pack(push, 1)\n", "", ()),
                ("", "  int indented;", ("-Wnewline-eof",))):
            self.check(text + "\nint main() { return 0; }", ("{ return 0", "{ return 2", REUSES),
                       header=header, flags=("-Wall", *flags), files={"forced.h": noisy},
                       linker=None)
        self.check("int main(void) { return 0; }", ("return 0", "return 2", REUSES), linker=None,
                   files={"include/a.h": ""}, source="main.c", flags=("-pedantic-errors",))

    def test_warnings_that_an_edit_elsewhere_brings(self):
        self.check("""
            static int helper() { return 1; }
            template <class T> int user() { return helper(); }
            int idle() { return 0 ? user<int>() : 2; }
            int tabs(int x) {\n if (x)\n   x++;\n\t\t\tx--;\n return x; }
            int a() { return sizeof(Noisy<int>); }
            int b() { return sizeof(Noisy<int>) + 1; }
            int c() { return 3; }
            """, ("0 ? user<int>() : 2", "2", REUSES), ("\t\t\tx--", "   x--", REUSES),
                   ("sizeof(Noisy<int>); }\n            int b() { return sizeof(Noisy<int>) + 1; }"
                    "\n            int c() { return 3;",
                    "0; }\n            int b() { return sizeof(Noisy<int>) + 1; }"
                    "\n            int c() { return sizeof(Noisy<int>);", WHOLE),
                   flags=("-Wall",), linker=None,
                   header="template <class T> struct Noisy { T c : 99; };\n")

    def test_warnings(self):
        self.check("""
            static int helper() { return 1; }
            static const int Limit = 3;
            static int never() { int idle; return 0; }
            int a() { return helper() + Limit + noisy(1); }
            int Account::get() { return Balance; }
            int main() { return 0; }""",
                   ("main() { return 0", "main() { return 1", REUSES),
                   ("helper() + Limit + ", "", REUSES), ("return Balance", "return 2", REUSES),
                   ("#include", "// Heading.\n#include", WHOLE),
                   ("noisy(1)", "1", WHOLE), flags=("-Wall",),
                   header="#warning from a header\nstatic void unusedInHeader() {}\n"
                   "template <class T> int noisy(T) { T idle; return 0; }\n"
                   "class Account { int Balance, Spare; public: int get(); };\n")

    def test_an_error_keeps_the_cache(self):
        self.check("int other() { return 1; }\nint main() { return 0; }",
                   ("return 0", "return ERROR", REUSES), ("return ERROR", "return 2", REUSES),
                   ("return 2", "int ERROR; return 2", REUSES), ("int ERROR;", "", REUSES),
                   flags=("-Wall", "-Werror"))

    def test_headers_ask_for_instantiations(self):
        self.check("int other() { return 1; }\nint main() { return 0; }",
                   ("return 0", "return viaInline()", REUSES),
                   header="template <class T> struct B { virtual int f() { return 3; } };\n"
                   "template <class T> int deep();\n"
                   "inline int viaInline() { return deep<int>(); }\n"
                   "template <class T> int deep() { return B<T>().f(); }\n")

    def test_a_definition_comes_and_goes(self):
        self.check("""
            int (*address())() { return declared; }
            inline int only() { return 1; }
            int declared() { return only(); }
            Keyed *make() { return new Keyed; }
            // Here.
            """, ("int declared() { return only(); }", "", REUSES),
                   ("// Here.", "void Keyed::key() {}", REUSES), linker=None,
                   header="int declared();\nstruct Keyed { virtual void key(); };\n")

    def test_inlined_code(self):
        self.check("""
            inline __attribute__((always_inline)) int spliced() { return 1; }
            int small() { return 2; }
            __attribute__((flatten)) int flat() { return small(); }
            int user() { return spliced(); }
            int main() { printf("%d %d", flat(), user()); }""",
                   ("return 1", "return 3", REUSES), ("return 2", "return 4", REUSES))

    def test_the_order_of_inlining(self):
        # A frame's layout depends on which of its inlined functions the file mentions first.
        header = """#define SPLICE inline __attribute__((always_inline))
            SPLICE int one(int x) { return x + 1; }
            SPLICE int two(int x) { return x + 2; }
            struct Thin { int v; SPLICE Thin(int x) : v(x) {} };
            template <class T> int viaOne(T x) { return one(x); }
            template <class T> int viaTwo(T x) { return two(x); }
            struct Keyless { virtual int get() { return two(0); } };
            """
        text = """
            int early() { return %s; }
            static int both(int x) { return one(x) + two(x) + Thin(x).v + 0; }
            int main() { return both(1) - 6; }"""
        for first in "two(0)", "Thin(0).v":
            self.check(text % first, ("+ 0;", "- 0;", REUSES), (first, "7", REUSES),
                       ("7", first, REUSES), header=header, linker=None)
        self.check("""
            int early() { return viaTwo(viaOne(0)); }
            template <class T> int both(T x) { return one(x) + two(x) + 0; }
            int main() { return both(1) - 5; }""", ("+ 0;", "- 0;", REUSES),
                   ("viaTwo(viaOne(0))", "viaOne(viaTwo(0))", REUSES),
                   ("viaOne(viaTwo(0))", "viaOne(Keyless().get())", REUSES), header=header)

    def test_statics_have_one_copy(self):
        self.check("""
            static int count;
            static int *const list = (int[]){1, 2};
            static int next(void) { static int n; { static int n; ++n; } return ++n; }
            int a(void) { return ++count + ++list[0] + next(); }
            int b(void) { return ++count + ++list[0] + next() + 1; }
            int main(void) { int first = a(); printf("%d %d", first, b()); }""",
                   ("+ 1;", "+ 2;", REUSES), ("++n; }", "n += 2; }", REUSES), source="main.c")

    def test_files_that_the_source_reads(self):
        for reader in ('const char data[] = {\n#embed "data"\n};',
                       'asm(".pushsection .rodata\\ndata: .incbin \\"data\\"\\n.popsection");\n'
                       "extern const char data[];"):
            self.check(reader + '\nint main(void) { printf("%c", data[0]); }',
                       ("%c", "%c.", WHOLE), ("OLD", "NEW", None), ("%c.", "%c!", WHOLE),
                       source="main.c", files={"data": "OLD"}, flags=("-std=gnu23",))
        self.check('int f() {\n#include "middle.inc"\n}\nint main() { printf("%d", f()); }',
                   ("%d", "%i", REUSES), ("return 1", "return 2", WHOLE),
                   files={"middle.inc": "return 1;\n"})

    def test_what_a_precompiled_header_would_change(self):
        for header, text in (
                ("const char *base = __BASE_FILE__; int level = __INCLUDE_LEVEL__;", ""),
                ('#define M 1\n#pragma push_macro("M")\n#undef M', '#pragma pop_macro("M")\nM'),
                ("#pragma GCC visibility push(hidden)", "0"),
                ("int first = __COUNTER__;", "__COUNTER__"),
                ('[[gnu::section("table")]] int count = 1;', "count++"),
                ('extern "C" { int real() { return 1; } [[gnu::alias("real")]] int twin(); }', ""),
                ("#undef GIVEN\n#define GIVEN 2", "GIVEN")):
            self.check(f"int other() {{ return 0 +\n{text or 0}\n; }}\nint main() {{ return 0; }}",
                       ("main() { return 0", "main() { return other()", REUSES),
                       header=header + "\n", flags=("-DGIVEN=1",))

    def test_text_as_users_save_it(self):
        self.check("int other() {\r\n\treturn 1;\r\n}\r\nint main() {\r\n  return 0;\r\n}",
                   ("#include", "\ufeff// \u6807\u9898\r\n#include", REUSES),
                   ("int other", "\r\n" * 70000 + "int other", REUSES),
                   ("int main", "#line 7\nint main", WHOLE))

    def test_cxx20(self):
        self.check("""#include <coroutine>
            #include <source_location>
            // Top.
            struct Task { struct promise_type {
              Task get_return_object() { return {}; }
              std::suspend_never initial_suspend() { return {}; }
              std::suspend_never final_suspend() noexcept { return {}; }
              void return_value(int v) { printf("%d ", v); }
              void unhandled_exception() {} }; };
            Task task() { co_return 1; }
            int line(std::source_location l = std::source_location::current()) { return l.line(); }
            int where() { return line(); }
            int named() { return spell([] {}); }
            static int helper() { return 3; }
            int user() { return helper(); }
            int main() { task(); printf("%d", where() + named() + user() + 5); }""",
                   ("+ 5", "+ 6", REUSES), ("// Top.", "\n", REUSES),
                   ("co_return 1", "co_return 2", REUSES), ("return 3", "return 4", REUSES),
                   flags=("-std=c++20",), header="#include <source_location>\n"
                   "template <class T> int spell(T) {\n"
                   '  return printf("%s", std::source_location::current().function_name()); }\n')

    def test_private_constants_under_address_sanitizer(self):
        self.check("""
            struct Row { int cells[20]; int more; };
            int one(int i) { return Row{{1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3}, i}.cells[i]; }
            int two(int i) { return Row{{9, 8, 7, 6, 5, 4, 3, 2, 1, 9, 8, 7}, i}.cells[i] + 1; }
            int main() { printf("%d %d", one(1), two(1)); }""",
                   ("+ 1;", "+ 2;", REUSES), flags=("-fsanitize=address",))

    def test_options_that_rule_out_reuse(self):
        for flag in ("-fsanitize=thread", "-fdebug-macro", "-Wunused-macros", "-fcommon",
                     "-ffile-prefix-map=main=other", "-fPIC -fno-semantic-interposition"):
            self.check("int shared;\nint main(void) { return 0; }",
                       ("return 0", "return 1", WHOLE if flag == "-fcommon" else PLAIN),
                       flags=flag.split(), source="main.c", linker=None)


if __name__ == "__main__":
    unittest.main()
