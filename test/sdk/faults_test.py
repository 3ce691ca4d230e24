# RUN: %python %s
"""Kills bisheng, or fills its disk, at each system call that changes the SDK."""

import collections
import re
import shutil
import subprocess
import unittest

from standin import StandInTest, snapshot, write

REPLACE = "--replace-llvm"
CHANGES = "/^(mkdir|symlink|rename|unlink|rmdir|write$|syncfs)"


class Faults(StandInTest):
    def each_fault(self, prepare, command, fault):
        """Yields the result of one run for each call, with the fault at that call."""
        log = self.root / "log"

        def attempt(*options):
            self.make_sdk(self.sdk)
            prepare()
            tracer = ["strace", "-o", log, "-e", f"trace={CHANGES}", *options]
            return self.run_tool("sdk", *command, self.sdk, under=tracer)

        self.assertEqual(attempt().returncode, 0)
        calls = re.findall(r"^(\w+)\((\d*)", log.read_text(), re.MULTILINE)
        self.assertGreater(len(calls), 10)
        seen = collections.Counter()
        for name, descriptor in calls:
            seen[name] += 1
            if (name, descriptor) not in (("write", "1"), ("write", "2")):
                yield attempt("-e", f"inject={name}:{fault}:when={seen[name]}")

    def check(self, prepare, *command):
        for fault in ("signal=KILL", "error=ENOSPC"):
            for result in self.each_fault(prepare, command, fault):
                if fault == "signal=KILL":
                    self.assertEqual(result.returncode, -9)
                else:
                    # The error path leaves a working SDK, and says why it stopped.
                    self.assertTrue((self.llvm / "bin/clang").exists())
                    if result.returncode:
                        self.assertIn("No space left on device", result.stdout)
                self.check_both_ways_out()

    def check_both_ways_out(self):
        interrupted = self.root / "interrupted"
        shutil.copytree(self.sdk, interrupted, symlinks=True)
        self.assert_restores()
        shutil.rmtree(self.sdk)
        interrupted.rename(self.sdk)
        self.install(REPLACE)
        self.assert_installed(self.llvm)
        self.assert_restores()

    def test_install(self):
        self.check(lambda: None, "install", REPLACE)

    def test_upgrade(self):
        self.check(lambda: self.install(REPLACE), "install", REPLACE)

    def test_restore(self):
        self.check(lambda: self.install(REPLACE), "restore")

    def test_interrupt_waits_until_the_slot_is_filled(self):
        for _ in self.each_fault(lambda: None, ["install", REPLACE], "signal=INT"):
            self.assertTrue((self.llvm / "bin/clang").exists())

    def test_update_after_a_kill_between_renames(self):
        tracer = ["strace", "-e", "inject=/^rename:signal=KILL:when=3"]
        self.run_tool("sdk", "install", REPLACE, self.sdk, under=tracer)
        self.assertFalse(self.llvm.exists())
        self.assertIn("was interrupted", self.run_tool("doctor", self.sdk).stdout)
        self.unpack_sdk("6.0")
        updated = snapshot(self.llvm)
        self.install(REPLACE)
        self.assert_installed(self.llvm, sdk_version="6.0")
        self.restore()
        self.assertEqual(snapshot(self.llvm), updated)
        self.assertEqual((self.native / "llvm-bak/bin/clang").read_text(), "clang of SDK 5.0")

    def test_file_size_limit(self):
        self.refuses("File too large", "sdk", "install", self.sdk, under=["prlimit", "--fsize=999"])

    def test_too_little_space(self):
        disk = self.root / "disk"
        disk.mkdir()
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1M", "none", disk]).returncode:
            self.skipTest("only root can mount a small disk")
        self.addCleanup(subprocess.run, ["umount", disk], check=True)
        self.make_sdk(disk)
        write(self.package, {"bin/clang": bytes(2_000_000)})
        self.refuses(r"has \d+ MB free, and the install needs", "sdk", "install", self.sdk)


if __name__ == "__main__":
    unittest.main()
