# RUN: rm -rf %t && env WORK=%t %python %s
"""utils/patch, on a small checkout and a small upstream of its own."""

import os
import subprocess
import unittest
from pathlib import Path

from harness.tools import ROOT

FILE = "llvm/lib/Analysis/Count.cpp"
TEXT = """\
int first(int N) {
  int Sum = 0;
  return Sum;
}

int second(int N) {
  int Sum = 0;
  Sum += one();
  Sum += two();
  Sum += three();
  Sum += four();
  return Sum;
}
"""
HEADER = "Count from one\n\nTest: test/count.c\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class Patches(unittest.TestCase):
    def setUp(self):
        self.work = Path(os.environ["WORK"]) / self._testMethodName / "a folder"
        self.root, self.source = self.work / "checkout", self.work / "source"
        self.patched = self.root / "build/patched" / FILE
        write(self.root / "test/count.c", "")
        write(self.source / FILE, TEXT)
        self.set_versions(source=8, libraries=8)

    def set_versions(self, source, libraries):
        def numbers(form, last):
            return "".join(form.format(f"LLVM_VERSION_{part}", number) for part, number
                           in [("MAJOR", 22), ("MINOR", 1), ("PATCH", last)])

        write(self.source / "cmake/Modules/LLVMVersion.cmake", numbers("set({} {})\n", source))
        write(self.work / "llvm/include/llvm/Config/llvm-config.h",
              numbers("#define {} {}\n", libraries))

    def tool(self, *words, error=None):
        done = subprocess.run(
            [ROOT / "utils/patch", "--root", self.root, "--upstream", self.work / "llvm",
             "--source", self.source, *words],
            cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.assertEqual(done.returncode, 2 if error else 0, done.stderr)
        self.assertIn(error or "", done.stderr)
        return done

    def add(self, name, hunks, file=FILE, header=HEADER):
        path = self.root / f"llvm/patches/{name}.patch"
        write(path, f"{header}\n--- {file}\n{hunks}")
        return path

    def copy_of(self, patch, *files):
        return Path(self.tool("edit", patch, *files).stdout.strip())

    def test_a_new_patch_quotes_only_what_locates_it(self):
        patch = self.root / "llvm/patches/new.patch"
        wanted = TEXT.replace("0;\n  return", "1;\n  return")
        wanted = wanted[:wanted.index("  Sum += one")] + "  return Sum;\n}\n"
        self.copy_of(patch, FILE).write_text(wanted)
        self.tool("refresh", patch)
        self.assertRegex(patch.read_text(), r"@@ first\n int first\(int N\) {\n-  int Sum = 0;\n"
                         r"\+  int Sum = 1;\n@@ second\n-  Sum \+= one\(\);\n~ 3 lines, \w{8}\n\Z")
        self.tool("apply", error="the header must say why")
        patch.write_text(patch.read_text().replace("Test:\n", HEADER))
        self.tool("apply")
        self.assertEqual(self.patched.read_text(), wanted)

        write(self.source / FILE, TEXT.replace("three", "other"))
        self.tool("apply", error="matches nowhere")

    def test_refresh_keeps_the_header_and_leaves_other_patches_out(self):
        patch = self.add("a", "@@\n-  Sum += one();\n")
        self.add("b", "@@\n   Sum += one();\n+  other();\n")
        copy = self.copy_of(patch)
        self.assertEqual(copy.read_text(), TEXT.replace("  Sum += one();\n", ""))
        copy.write_text(TEXT.replace("one", "five"))
        self.tool("refresh", patch)
        self.assertEqual(patch.read_text(),
                         f"{HEADER}\n--- {FILE}\n@@ second\n-  Sum += one();\n+  Sum += five();\n")
        self.tool("apply")
        self.assertEqual(self.patched.read_text(), TEXT.replace("one();", "five();\n  other();"))

    def test_neither_edits_nor_a_newer_patch_are_lost(self):
        patch = self.add("a", "@@ second\n-  Sum += one();\n")
        copy = self.copy_of(patch)
        self.add("a", "@@ second\n-  Sum += two();\n")
        self.tool("refresh", patch, error="has changed since")
        self.assertNotIn("two", self.copy_of(patch).read_text())
        copy.write_text(TEXT + "// unsaved\n")
        self.add("a", "@@ second\n-  Sum += three();\n")
        self.tool("edit", patch, error="has changed since")
        self.assertIn("unsaved", copy.read_text())

    def test_an_unchanged_file_is_not_written_again(self):
        patch = self.add("a", "@@\n-  Sum += one();\n")
        self.tool("apply")
        os.utime(self.patched, (1, 1))
        patch.write_bytes(b"\xef\xbb\xbfMore\r\n" + patch.read_bytes().replace(b"\n", b"\r\n"))
        self.tool("apply")
        self.assertEqual(self.patched.stat().st_mtime, 1)

    def test_a_patch_that_does_not_apply(self):
        patch = self.add("a", "@@\n-  Sum += nine();\n@@\n-  Sum += one();\n")
        self.tool("apply", error=f"a.patch does not apply to {FILE}: this hunk matches nowhere")
        done = self.tool("edit", patch)
        self.assertIn("-  Sum += nine();", done.stderr)
        self.assertNotIn("one", Path(done.stdout.strip()).read_text())
        self.add("a", "@@\n-  int Sum = 0;\n")
        self.tool("apply", error="matches in 2 places")

    def test_two_patches_of_one_line(self):
        self.add("a", "@@\n-  Sum += one();\n")
        self.add("b", "@@\n-  Sum += one();\n+  Sum = 1;\n")
        self.tool("apply", error="a.patch and llvm/patches/b.patch both change line 8")

    def test_another_version(self):
        self.set_versions(source=7, libraries=8)
        done = self.tool("apply", error="is LLVM 22.1.7, but the libraries")
        self.assertIn("are 22.1.8", done.stderr)

    def test_what_a_patch_may_not_be(self):
        hunk = "@@\n-  Sum += one();\n"
        for arguments, error in [
                ((hunk, "llvm/lib/Analysis/Count.h"), "only .cpp files"),
                ((hunk, "clang/lib/AST/Decl.cpp"), "only files under llvm/lib/"),
                ((hunk, "llvm/lib/../../Count.cpp"), "only files under llvm/lib/"),
                ((hunk, "llvm/lib/Gone.cpp"), "source has no llvm/lib/Gone.cpp"),
                ((hunk, FILE, "Why\n\nTest: test/gone.c\n"), "test/gone.c does not exist"),
                (("@@\nSum\n",), "not a line of a hunk"),
                (("",), "changes no file")]:
            with self.subTest(error):
                self.add("a", *arguments)
                self.tool("apply", error=error)


if __name__ == "__main__":
    unittest.main()
