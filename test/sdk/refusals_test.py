# RUN: %python %s
"""Each refusal names its cause and changes nothing."""

import fcntl
import os
import shutil
import unittest

from standin import BUILD, StandInTest, write


class Refusals(StandInTest):
    def refuses_install(self, message):
        self.refuses(message, "sdk", "install", self.sdk)

    def test_command_line(self):
        self.refuses("no command given")
        self.refuses("unknown command 'sdk instal'", "sdk", "instal")
        self.refuses("unknown option '--force'", "sdk", "install", "--force", self.sdk)
        self.refuses("quote a path with spaces", "sdk", "install", "my", "sdk")
        self.refuses("name the SDK's folder", "doctor", env={})
        self.assertIn("bisheng sdk install [--replace-llvm]", self.succeeds("sdk", "--help"))

    def test_not_an_sdk(self):
        (self.sdk / "default/notes").mkdir()
        for folder in (self.package, self.sdk / "default/notes", self.package / "bin/clang"):
            for command in (["sdk", "install"], ["sdk", "restore"], ["doctor"]):
                self.refuses("is not a HarmonyOS or OpenHarmony SDK", *command, folder)
        self.refuses("No such file", "sdk", "install", self.root / "absent")

    def test_damaged_sdk(self):
        shutil.rmtree(self.llvm)
        self.refuses_install("the SDK has no compiler")
        write(self.native, {"oh-uni-package.json": "{}"})
        self.refuses_install("gives no version")
        write(self.native, {"oh-uni-package.json": '\ufeff{"version": "5.0"}'})
        self.refuses_install("byte order mark")

    def test_other_hosts(self):
        elf = (BUILD / "bin/bisheng").read_bytes()[:64]
        write(self.llvm, {"bin/clang-15": elf[:18] + b"\xf3\0" + elf[20:]})
        self.refuses_install("SDK for another processor")
        mach_o = bytes.fromhex("cffaedfe 0c000001 00000000 02000000") + bytes(16)
        write(self.llvm, {"bin/clang-15": mach_o})
        self.refuses_install("SDK for macOS")
        write(self.llvm, {"bin/clang.exe": "MZ"})
        self.refuses_install("SDK for Windows")

    def test_other_release_of_llvm(self):
        (self.llvm / "lib/clang/15.0.4").rename(self.llvm / "lib/clang/19")
        for command in (["sdk", "install"], ["doctor"], ["env", "meson"]):
            self.refuses("has LLVM 19, .* ABI of LLVM 15", *command, self.sdk)

    def test_env(self):
        self.refuses("name a build system", "env")
        self.refuses("'bazel' is not autotools, cargo", "env", "bazel", self.sdk)
        self.refuses("'mips' is not arm64-v8a", "env", "meson", "--arch=mips", self.sdk)

    def test_second_run(self):
        descriptor = os.open(self.native, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        self.refuses_install("another bisheng is working")
        self.refuses("another bisheng is working", "sdk", "restore", self.hms)
        os.close(descriptor)
        self.install()

    def test_incomplete_package(self):
        (self.package / "bin/clang").unlink()
        self.refuses_install("cannot read .*bin/clang: No such file")
        write(self.package, {"share/bisheng/files.txt": "../sdk"})
        self.refuses_install("outside the package")
        shutil.rmtree(self.package / "share")
        self.refuses_install("a complete package")

    def test_record_that_we_cannot_understand(self):
        self.install()
        record = self.bisheng / "bisheng-install.json"
        text = record.read_text()
        for contents, message in (
            (text.replace('"format": 1', '"format": 2'), "format 2 needs a later release"),
            (text.replace('"BiSheng-bak"', '"../.."'), "not a folder's name"),
            (text[:40], "cannot understand .*bisheng-install.json"),
        ):
            record.write_text(contents)
            self.refuses_install(message)
            self.refuses(message, "sdk", "restore", self.sdk)


if __name__ == "__main__":
    unittest.main()
