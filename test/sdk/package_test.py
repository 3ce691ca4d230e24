# RUN: %python %s
"""`cmake --install` gives a stripped tree that can be moved, with its licences."""

import os
import re
import tempfile
import unittest
from pathlib import Path

from harness.tools import run
from standin import BUILD


def is_elf(path):
    with path.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run(["env", f"DESTDIR={cls.root}", "cmake", "--install", BUILD, "--prefix", "/first"])
        cls.tree = (cls.root / "first").rename(cls.root / "moved 毕昇")
        cls.files = [path for path in cls.tree.rglob("*") if path.is_symlink() or path.is_file()]
        cls.binaries = [path for path in cls.files
                        if not path.is_relative_to(cls.tree / "lib/clang")
                        and not path.is_symlink() and is_elf(path)]

    def test_has_the_users_tools_and_not_the_developers(self):
        left_out = set(os.listdir(BUILD / "bin")) - set(os.listdir(self.tree / "bin"))
        self.assertEqual(left_out, {"bisheng-opt", "lit"})

    def test_lists_its_files(self):
        listed = (self.tree / "share/bisheng/files.txt").read_text().splitlines()
        self.assertEqual({self.tree / name for name in listed}, set(self.files))

    def test_needs_only_the_hosts_c_and_cxx_libraries(self):
        for path in self.files:
            self.assertTrue(path.resolve(strict=True).is_relative_to(self.tree), path)
        found = re.findall(r"(\S+)\.so\S* => (.*)", run(["ldd", *self.binaries]))
        outside = {name for name, path in found if not path.startswith(str(self.tree))}
        self.assertEqual(outside - {"libresolv"}, {"libc", "libm", "libstdc++", "libgcc_s"})

    def test_is_stripped(self):
        self.assertIn(".symtab", run(["llvm-readelf", "-S", BUILD / "bin/clang"]))
        self.assertNotIn(".symtab", run(["llvm-readelf", "-S", *self.binaries]))

    def test_carries_licences(self):
        documents = self.tree / "share/doc/bisheng"
        (ours,) = documents.glob("LICENSE*")
        self.assertIn("LLVM Exceptions", ours.read_text())
        notices = " ".join(os.listdir(documents / "third-party"))
        for library in ("llvm", "jemalloc", "z3", "xml2", "zstd", "icu"):
            self.assertIn(library, notices)

    def test_profiles_a_program(self):
        (self.root / "app.c").write_text("#include <signal.h>\nint main() { raise(SIGUSR2); }\n")
        run([self.tree / "bin/clang", "-fprofile-generate", "-c", "app.c"], self.root)
        run([self.tree / "bin/clang", "app.o", "-o", "app"], self.root)
        run([self.root / "app"], self.root)
        (profile,) = self.root.glob("default_*_app-*.profraw")
        shown = run([self.tree / "bin/llvm-profdata", "show", profile])
        self.assertIn("Total functions: 1", shown)

    def test_builds_a_program(self):
        source = self.root / "main.cpp"
        source.write_text('#include <cstdio>\nint main() { std::puts("hello"); }\n')
        command = [self.tree / "bin/clang++", "-O2", "-flto=thin", "-fsanitize=undefined"]
        headers = run([*command, "-M", source])
        self.assertIn("毕昇/lib/clang/22/include/stddef.h", headers)
        run([*command, source, "-o", self.root / "main"])
        self.assertEqual(run([self.root / "main"]), "hello\n")


if __name__ == "__main__":
    unittest.main()
