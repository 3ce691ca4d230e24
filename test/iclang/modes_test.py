# RUN: %python %s
"""The modes, and what interrupts, damage and other programs do to the cache."""

import fcntl
import os
import resource
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from iclang.edits.project import EXPLANATION


class Modes(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache, self.object = self.folder / "a.o.iclang", self.folder / "a.o"
        self.header = self.folder / "second/a.h"
        self.header.parent.mkdir()
        self.header.write_text("#if __has_include(<extra.h>)\n#define BASE 50\n#else\n"
                               "#define BASE 10\n#endif\n")
        self.base, self.edits = 10, 0

    def edit(self):
        self.edits += 1
        (self.folder / "a.c").write_text(
            "#include <a.h>\nint base(void) { return BASE; }\n"
            f"int main(void) {{ return base() + {self.edits}; }}\n")

    def start(self, *flags, compiler=("clang",), variables=None, **more):
        return subprocess.Popen(
            [*compiler, "-iclang", "-g", "-Ifirst", "-Isecond", *flags, "-c", "a.c", "-o", "a.o"],
            cwd=self.folder, stderr=subprocess.PIPE, text=True,
            env={**os.environ, "ICLANG_EXPLAIN": "1", **(variables or {})}, **more)

    def assert_current(self):
        subprocess.run(["clang", "a.o", "-o", "a"], cwd=self.folder, check=True)
        self.assertEqual(subprocess.run(self.folder / "a").returncode, self.base + self.edits)

    def expect(self, mode, *flags, reason="", **more):
        """Edits and compiles, and returns what the compiler printed."""
        self.edit()
        with self.start(*flags, **more) as process:
            printed = process.communicate()[1]
        self.assertEqual(process.returncode, 0, printed)
        explained = EXPLANATION.search(printed)
        self.assertEqual(explained[1], mode, printed)
        self.assertIn(reason, explained[2])
        self.assert_current()
        return printed

    def warm_up(self, *flags, reason="", **more):
        self.expect("initial", *flags, reason=reason, **more)
        self.assertIn("headers", self.expect("incremental", *flags, **more))
        return self.expect("incremental", *flags, **more)

    def test_the_explanation(self):
        self.assertRegex(self.warm_up(), r"reused 1 of 2 functions; load [\d.]+ ms, .* merge ")
        with self.start(variables={"ICLANG_EXPLAIN": ""}) as process:
            self.assertEqual(process.communicate()[1], "")

    def test_the_headers_are_precompiled_once_the_source_changes(self):
        self.expect("initial")
        self.edits -= 1
        self.expect("incremental", reason="no code is affected")
        self.assertFalse((self.cache / "headers.pch").exists())
        self.expect("incremental")
        self.assertTrue((self.cache / "headers.pch").exists())

    def test_back_to_initial(self):
        self.warm_up()
        self.object.unlink()
        self.warm_up(reason="object is gone")
        self.warm_up("-DOTHER", reason="command changed")

    def test_another_compiler(self):
        copy = self.folder / "bin/clang"
        copy.parent.mkdir()
        shutil.copy(Path(shutil.which("clang")).resolve(), copy)
        self.warm_up(compiler=[copy])
        os.utime(copy, (0, 0))
        self.expect("initial", compiler=[copy], reason="compiler changed")

    def test_a_header_changes_with_the_same_size_and_time(self):
        self.warm_up()
        before = self.header.stat()
        self.header.write_text(self.header.read_text().replace("10", "20"))
        os.utime(self.header, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.base = 20
        self.expect("incremental")
        self.header.touch()
        self.expect("incremental")

    def test_a_header_appears(self):
        self.warm_up()
        (self.folder / "second/extra.h").touch()
        self.base = 50
        self.expect("incremental")
        self.expect("incremental")
        (self.folder / "first").mkdir()
        (self.folder / "first/a.h").write_text("#define BASE 70\n")
        self.base = 70
        self.expect("warm-up", reason="two files are named a.h")

    def test_recovery(self):
        self.warm_up()
        kept = self.folder / "a.o.iclangtmp"
        printed = self.expect("recovery", variables={"ICLANG_FORCE_CRASH": "1"})
        self.assertIn("[IClang Warning] Internal error (Aborted) in a.c", printed)
        self.assertIn('"-cc1"', (kept / "report.txt").read_text())
        self.assertEqual((kept / "source.c").read_text(), (self.folder / "a.c").read_text())
        self.expect("recovery", reason="a.o.iclangtmp exists")
        shutil.rmtree(kept)
        self.warm_up()

    def test_recovery_without_fork(self):
        self.warm_up()
        self.expect("incremental", variables={"ICLANG_NO_FORK": "1"})
        printed = self.expect("recovery",
                              variables={"ICLANG_FORCE_CRASH": "1", "ICLANG_NO_FORK": "1"})
        self.assertIn("[IClang Warning] Internal error (a crash) in a.c", printed)

    def test_damage(self):
        self.warm_up()
        for name, mode in (("headers.pch", "incremental"), ("summary", "warm-up"),
                           ("object-0", "warm-up"), ("state", "initial"), ("outline", "warm-up")):
            for damage in (lambda data: data[:len(data) // 2], lambda data: b"",
                           lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]):
                path = self.cache / name
                path.write_bytes(damage(path.read_bytes()))
                if name == "outline":
                    self.header.write_text(self.header.read_text() + "\n")
                self.expect(mode)
        self.expect("incremental")

    def test_no_place_for_the_cache(self):
        self.cache.touch()
        self.expect("plain", reason="cannot write")

    def test_a_full_disk(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

        self.expect("initial", preexec_fn=limit)
        self.expect("incremental", preexec_fn=limit)
        self.assertFalse((self.cache / "headers.pch").exists())
        self.expect("incremental")

    def test_the_least_recently_used_caches_go_first(self):
        def build(name, size):
            (self.folder / f"{name}.c").write_text(
                f"#include <big.h>\nint f() {{ return {size}; }}\n")
            subprocess.run(["clang", "-iclang", "-I.", "-c", f"{name}.c", "-o", f"{name}/a.o"],
                           cwd=self.folder, check=True, env={**os.environ, "ICLANG_CACHE_MB": "1"})
            caches, objects = (sum(each.stat().st_size for each in self.folder.glob(pattern))
                               for pattern in ("**/*.iclang/*", "*/a.o"))
            self.assertLess(caches, 1e6 + 2 * objects)

        def holders(name):
            files = self.folder.glob(f"*/*.iclang/{name}")
            return "".join(sorted(each.parts[-3] for each in files))

        # Its outline takes about 0.28 MB.
        (self.folder / "big.h").write_text("".join(f"int f{n}();\n" for n in range(2500)))
        for name in "pqrpst":
            (self.folder / name).mkdir(exist_ok=True)
            build(name, 1)
        self.assertEqual(holders("state"), "pst")
        build("s", 2)
        self.assertEqual((holders("state"), holders("headers.pch")), ("pst", ""))

    def test_two_compiles_at_once(self):
        self.warm_up()
        with (self.cache / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.expect("plain", reason="another compile")
        self.edit()
        for process in [self.start() for _ in range(4)]:
            process.communicate()
            self.assertEqual(process.returncode, 0)
        self.assert_current()
        self.expect("incremental")

    def test_interrupts_and_saves_during_a_compile(self):
        for delay in range(0, 60, 4):
            if delay % 12 == 0:
                shutil.rmtree(self.cache, ignore_errors=True)
                self.expect("initial")
            self.edit()
            with self.start() as process:
                time.sleep(delay / 1000)
                process.kill() if delay % 8 else self.edit()
                process.communicate()
            with self.start() as process:
                self.assertNotIn("recovery", process.communicate()[1])
            self.assert_current()

    def test_an_object_from_ccache(self):
        cached = {"compiler": ["ccache", "clang"],
                  "variables": {"CCACHE_DIR": f"{self.folder}/ccache"}}
        self.warm_up(**cached)
        self.edits = 0
        self.expect("initial", **cached)  # A hit, which repeats the first messages.
        self.edits = 5
        self.expect("incremental", **cached)


if __name__ == "__main__":
    unittest.main()
