# RUN: %python %s
# REQUIRES: ohos-symbols
"""Whatever our code and runtimes leave undefined, a real device defines.

The test SDK's libraries are Debian's and export other names than a device's, so
this compares with lists taken from the real AArch64 libc and libc++_shared.
"""

import os
import re
import tempfile
import unittest
from pathlib import Path

from harness.sdk import test_sdk
from harness.tools import run
from standin import BUILD

INPUTS = Path(__file__).parent / "Inputs"
NATIVE = test_sdk() / "sdk/default/openharmony/native"
SYSROOT = NATIVE / "sysroot"


def exports(library):
    return set(Path(os.environ["OHOS_SYMBOLS"], f"{library}.txt").read_text().split())


class Symbols(unittest.TestCase):
    def check(self, driver, *arguments, also=frozenset()):
        with self.subTest(arguments), tempfile.NamedTemporaryFile() as library:
            run([driver, "--target=aarch64-linux-ohos", f"--sysroot={SYSROOT}", "-fPIC", "-shared",
                 "-fstack-protector-strong", *arguments, "-o", library.name])
            needed = set(run(["llvm-nm", "-Duj", "--no-weak", library.name]).split())
            available = exports("libc") | also
            if driver == "clang++":
                available |= exports("libc++_shared")
            self.assertEqual(needed - available, set())
            return needed

    def test_c(self):
        for flags in ("-O0", "-O2", "-Oz", "-O3 -ffast-math", "-O2 -flto=thin", "-O2 -ftrapv",
                      "-O2 -moutline-atomics", "-O2 -march=armv9-a", "-O2 -fprofile-generate",
                      "--coverage"):
            self.assertIn("fmod", self.check("clang", INPUTS / "calls/calls.c", *flags.split()))

    def test_every_member_of_our_runtimes(self):
        archives = sorted((BUILD / "lib/clang/22/ohos/aarch64-linux-ohos").glob("*.a"))
        self.assertTrue(archives)
        # An app that uses OpenMP ships the SDK's libomp.
        libomp = NATIVE / "llvm/lib/aarch64-linux-ohos/libomp.so"
        openmp = set(re.findall(r"__kmpc_\w+", run(["llvm-nm", "-DUj", libomp])))
        for archive in archives:
            whole = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"]
            self.check("clang++" if "c++" in archive.name else "clang", *whole, also=openmp)

    def test_cxx(self):
        sources = [INPUTS / "calls/Calls.cpp", *INPUTS.glob("app/*.cpp")]
        for flags in (["-O0"], ["-O2", "-std=c++20"]):
            self.assertIn("__cxa_throw", self.check("clang++", *sources, *flags))

    def test_latest_library(self):
        tests = INPUTS.parents[1] / "libcxx"
        for source in ("Inputs/features.cpp", "Inputs/vocabulary.cpp", "runtime-differences.cpp"):
            self.assertIn("__cxa_begin_catch", self.check(
                "clang++", tests / source, "-std=c++23", "-stdlib=libc++-latest", "-DSIDE=side"))

    def test_test_sdk_has_no_more_than_a_device(self):
        runtime = NATIVE / "llvm/lib/aarch64-linux-ohos/libc++_shared.so"
        self.assertEqual(set(run(["llvm-nm", "-DUj", runtime]).split()) - exports("libc++_shared"),
                         set())


if __name__ == "__main__":
    unittest.main()
