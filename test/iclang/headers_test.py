# RUN: %python %s
"""Edits to headers. Each is compared with a fresh compile."""

import unittest

from iclang.edits.case import REUSES, WHOLE, EditCase
from iclang.edits.header_parts import SYSTEM_HEADER

SYSTEM = {"flags": ("-isystem", "system"), "files": {"system/library.h": SYSTEM_HEADER}}
CLASS = """
    // Top.
    struct Counter {
      int count = 1;
      int next() { return ++count; }
      int spare() { return 5; }
      // More members.
    };
    inline int twice(int x) { return x * 2; }
    // More functions.
    """
USER = """int counted() { return Counter().next(); }
    int doubled() { return twice(4); }
    int main() { printf("%d", counted() + doubled()); }"""


class Headers(EditCase):
    def test_edits_that_need_no_compile(self):
        for old, new in (("// Top.", "// Top.\n\n"), ("return 5", "return 6"),
                         ("// More members.", "int added() const;"),
                         ("// More functions.", "struct Added { int a; };\nint added(Added);")):
            outcome = self.check(USER, (old, new, REUSES), header=CLASS)
            self.assertEqual(outcome.reason, "no code is affected")

    def test_only_what_is_affected_is_compiled(self):
        for old, new in ("x * 2", "x * 3"), ("int count", "long first = 0; int count"):
            self.assertEqual(self.check(USER, (old, new, REUSES), header=CLASS).compiled, 2)

    def test_errors_and_warnings_in_code_that_nothing_uses(self):
        self.check(USER, ("return 5", "return ERROR", REUSES), ("return ERROR", "return 7", REUSES),
                   ("return 7", "int idle; return 7", REUSES), ("// Top.", "\n", REUSES),
                   header=CLASS, flags=("-Wall",))

    def test_a_header_means_something_else_after_another(self):
        self.check('#include "b.h"\nint main() {}',
                   ("return 1", "return pick(1); // ERROR\n", REUSES),
                   header="int pick(long);\n", files={"include/b.h": """int pick(double);
                       inline int user() { return 1; }"""})

    def test_an_added_include(self):
        self.check(USER, ('#include "a.h"', '#include "a.h"\n#include "b.h"', REUSES),
                   ('#include "b.h"', '#include "b.h"\n#include <stddef.h>', WHOLE),
                   header=CLASS, files={"include/b.h": "int added();\n"})

    def test_uses_that_spell_no_name(self):
        self.check("""int ranked() { return sys::ranked(Item()) + sys::hashed(Item()); }
            int sized() { return sys::length(Item(), 0) + sys::same(Item(), 0); }
            int summed() { int sum = 0; for (int each : made()) sum += each; return sum; }
            int main() { printf("%d %d %d", ranked(), sized(), summed()); }""",
                   ("// A.", "int size() const { return 9; }", REUSES),
                   ("return all;", "return all + 1;", REUSES),
                   ("int *begin()", "char *begin(int); const int *begin()", REUSES),
                   ("// B.", "inline unsigned rank(const Item &) { return 20; }", WHOLE),
                   ("// C.", "inline bool operator==(Item, Item) { return true; }", WHOLE),
                   ("// D.", "template <> struct sys::hash<Item> {\n"
                    "  int operator()(Item) const { return 30; } };", WHOLE),
                   header="""#include <library.h>
            struct Item {
              int all[2] = {1, 2};
              int *begin() { return all; }
              int *end() { return all + 2; }
              // A.
            };
            inline Item made() { return {}; }
            // B.
            // C.
            // D.
            """, **SYSTEM)

    def test_a_system_header_sees_through_a_using_directive(self):
        self.check('int main() { printf("%d", library()); }',
                   ("// Here.", "inline int pick(int) { return 2; }", WHOLE),
                   header="namespace ours {\n// Here.\n}\nusing namespace ours;\n"
                   "#include <late.h>\n",
                   flags=("-isystem", "system"), files={"system/late.h": """
                       inline int pick(long) { return 1; }
                       inline int library() { return pick(0); }"""})

    def test_bodies_in_system_headers(self):
        # Each edit needs one that was unused. The last three leave traces, and are always parsed.
        self.check('int main() { printf("%zu", user() + Early<Late>::value + sizeof(Packed)); }',
                   ("+ 1", "+ 2", REUSES), ("+ 2", "+ plain()", REUSES),
                   ("+ plain()", "+ generic(1)", REUSES), ("+ generic(1)", "+ 3", REUSES),
                   header="""#include <bodies.h>
                       struct Late {};
                       struct Packed { char c; int i; };
                       inline int user() { return 0 + 1; }""",
                   flags=("-isystem", "system"), files={"system/bodies.h": """
                       inline int plain() { return 10; }
                       template <class T> T generic(T x) { return x + 20; }
                       template <class T> struct Id { static inline int value = printf("id"); };
                       inline int registers() { return Id<int>::value; }
                       template <class T, int = sizeof(T)> constexpr int probe(int) { return 100; }
                       template <class T> constexpr int probe(...) { return 200; }
                       template <class T> struct Early { enum { value = probe<T>(0) }; };
                       struct Late;
                       inline int asks() { return Early<Late>::value; }
                       inline void packs() {
                       #pragma pack(1)
                       }"""})

    def test_a_unity_build(self):
        outcome = self.check(
            '#include "one.cpp"\n#include "two.cpp"', ("return 1", "\nreturn 2", REUSES),
            header=CLASS, files={"one.cpp": "int one() { return 1; }\n", "two.cpp": USER})
        self.assertEqual(outcome.compiled, 1)


if __name__ == "__main__":
    unittest.main()
