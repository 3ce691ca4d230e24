# RUN: %python %s
"""Builds an app by each of the four ways in, and runs it under QEMU.

Each way builds four variants that cover every architecture, and every pair of
build type and C++ library. With BISHENG_LONG_TESTS set, it builds all twelve.
"""

import itertools
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness.sdk import test_sdk
from standin import BUILD

APP = Path(__file__).parent / "Inputs/app"
OUTPUT = (APP / "output.txt").read_text()
CPUS = {"arm64-v8a": "aarch64", "armeabi-v7a": "armv7", "x86_64": "x86_64"}
SETTINGS = list(itertools.product(["Release", "Debug"], ["c++_shared", "c++_static"]))


def variants(way):
    if os.environ.get("BISHENG_LONG_TESTS"):
        return [(arch, *settings) for arch in CPUS for settings in SETTINGS]
    archs = ["arm64-v8a", *CPUS]
    return [(archs[(i + way) % 4], *settings) for i, settings in enumerate(SETTINGS)]


def stamps(root):
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns)
            for path in root.rglob("*") if not path.is_dir()}


class Ways(unittest.TestCase):
    """The tests share one SDK, and run in the order of their names."""

    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory(" 鸿蒙 sdk")))
        cls.sdk = cls.root / "sdk"
        cls.native = cls.sdk / "default/openharmony/native"
        cls.hms = cls.sdk / "default/hms/native"
        cls.sdk_toolchain_file = cls.native / "build/cmake/ohos.toolchain.cmake"
        shutil.copytree(test_sdk() / "sdk", cls.sdk, symlinks=True)
        cls.original = stamps(cls.sdk)

    def run_quietly(self, *command, status=0, **options):
        # The build folder must not be found by way of PATH.
        env = {"PATH": os.defpath, "LC_ALL": "C.UTF-8"} | options.pop("env", {})
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, env=env, **options)
        self.assertEqual(done.returncode, status, done.stdout)
        self.assertNotIn("warning", done.stdout.lower())
        return done.stdout

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.root))

    def run_app(self, folder):
        self.assertEqual(self.run_quietly(test_sdk() / "device/run", folder / "app"), OUTPUT)

    def check_app(self, folder, stl):
        for library in ("libentry.so", "libworkers.so"):
            self.assertIn(b"clang version 22", (folder / library).read_bytes())
        dynamic = self.run_quietly(self.native / "llvm/bin/llvm-readelf", "-d",
                                   folder / "libparser.so")
        self.assertEqual("[libc++_shared.so]" in dynamic, stl == "c++_shared")
        self.run_app(folder)

    def build_with_cmake(self, toolchain_file, arch, build_type, stl, *options):
        folder = self.new_folder()
        # Only our own toolchain file is for any CMake.
        is_sdks = toolchain_file.is_relative_to(self.sdk)
        cmake = self.native / "build-tools/cmake/bin/cmake" if is_sdks else "cmake"
        self.run_quietly(cmake, "-GNinja", "-S", APP, "-B", folder, "--no-warn-unused-cli",
                         f"-DCMAKE_TOOLCHAIN_FILE={toolchain_file}",
                         f"-DOHOS_SDK_NATIVE={self.native}", f"-DOHOS_ARCH={arch}",
                         f"-DCMAKE_BUILD_TYPE={build_type}", f"-DOHOS_STL={stl}", *options)
        self.run_quietly("ninja", "-j1", cwd=folder)
        return folder

    def check_toolchain_file(self, way, toolchain_file):
        for arch, build_type, stl in variants(way):
            with self.subTest(arch=arch, build_type=build_type, stl=stl):
                self.check_app(self.build_with_cmake(toolchain_file, arch, build_type, stl), stl)

    def test_0_our_toolchain_file(self):
        toolchain_file = BUILD / "share/bisheng/bisheng.toolchain.cmake"
        self.check_toolchain_file(0, toolchain_file)
        report = self.run_quietly(BUILD / "bin/bisheng", "doctor", self.sdk)
        self.assertIn("used from outside the SDK", report)
        self.assertEqual(stamps(self.sdk), self.original)

    def test_1_deveco(self):
        self.run_quietly(BUILD / "bin/bisheng", "sdk", "install", self.sdk)
        tree = self.hms / "BiSheng"
        self.assertEqual([p for p in tree.rglob("*") if not p.resolve().is_relative_to(tree)], [])
        self.check_toolchain_file(1, self.hms / "build/cmake/hmos.toolchain.bisheng.cmake")

    def test_2_command_replacement(self):
        bin_dir = self.hms / "BiSheng/bin"
        for arch, build_type, stl in variants(2):
            flags = "-O2" if build_type == "Release" else "-O0 -g"
            prefix = f"{CPUS[arch]}-unknown-linux-ohos-"
            if stl == "c++_static":
                prefix, flags = "", f"{flags} --target={CPUS[arch]}-linux-ohos"
            env = {"CC": bin_dir / f"{prefix}clang", "CXX": bin_dir / f"{prefix}clang++",
                   "FLAGS": flags,
                   "CXX_LINK_FLAGS": "-static-libstdc++" if stl == "c++_static" else ""}
            with self.subTest(**env):
                folder = self.new_folder()
                self.run_quietly(APP / "build.sh", cwd=folder, env=env)
                self.check_app(folder, stl)

    def test_3_libraries_load_beside_the_sdks(self):
        files = (self.sdk_toolchain_file, self.hms / "build/cmake/hmos.toolchain.bisheng.cmake")
        for arch in CPUS:
            theirs, ours = (self.build_with_cmake(f, arch, "Release", "c++_shared") for f in files)
            self.assertNotIn(b"clang version 22", (theirs / "libparser.so").read_bytes())
            (ours / "libparser.so").rename(self.root / "swap")
            (theirs / "libparser.so").rename(ours / "libparser.so")
            (self.root / "swap").rename(theirs / "libparser.so")
            self.run_app(ours)
            self.run_app(theirs)

    def test_4_doctor(self):
        doctor = (self.hms / "BiSheng/bin/bisheng", "doctor")
        self.assertEqual(self.run_quietly(*doctor).count("  ok: "), 6)
        for file, complaint in (
            (self.native / "sysroot/usr/lib/arm-linux-ohos/crti.o",
             r"C library for arm-linux-ohos:[^$]*crti.o is missing: install the SDK"),
            (self.hms / "BiSheng/lib/x86_64-linux-ohos/libc++_shared.so",
             r"lib/x86_64-linux-ohos/libc\+\+_shared.so\n  remedy: run `bisheng sdk install`"),
        ):
            file.rename(self.root / "hidden")
            try:
                self.assertRegex(self.run_quietly(*doctor, status=1), complaint)
            finally:
                (self.root / "hidden").rename(file)

    def test_5_directory_replacement(self):
        llvm = self.native / "llvm"
        llvm.rename(self.root / "deleted")
        (self.hms / "BiSheng").rename(self.root / "moved")
        self.run_quietly("cp", "-r", self.root / "moved", llvm)
        try:
            self.check_toolchain_file(3, self.sdk_toolchain_file)
            self.assertIn(f"{llvm}/bin/../lib/libLLVM-15.so",
                          self.run_quietly("ldd", llvm / "bin/clang-15"))
            self.assertIn("version 15", self.run_quietly(llvm / "bin/clang-15", "--version"))
            self.assertIn("version 22", self.run_quietly(llvm / "bin/clang-tidy", "--version"))
        finally:
            (self.root / "deleted").rename(self.native / "llvm-bak")
            (self.root / "moved").rename(self.hms / "BiSheng")

    def test_6_restore(self):
        self.run_quietly(self.native / "llvm/bin/bisheng", "sdk", "restore")
        self.assertEqual(stamps(self.sdk), self.original)

    def test_7_replace_llvm_of_openharmony(self):
        shutil.rmtree(self.hms.parent)
        self.run_quietly(BUILD / "bin/bisheng", "sdk", "install", "--replace-llvm", self.native)
        shutil.rmtree(self.native / "llvm-bak")
        self.run_quietly(self.native / "llvm/bin/bisheng", "doctor")
        variant = ("arm64-v8a", "Release", "c++_shared")
        lto = "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON"
        self.check_app(self.build_with_cmake(self.sdk_toolchain_file, *variant, lto), "c++_shared")


if __name__ == "__main__":
    unittest.main()
