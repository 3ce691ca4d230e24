# RUN: %python %s
"""Installing into an SDK, upgrading, and restoring it."""

import json
import os
import shutil
import unittest

from standin import StandInTest, snapshot, write

REPLACE = "--replace-llvm"


class Install(StandInTest):
    def test_sets_huaweis_folder_aside(self):
        huaweis, llvm = snapshot(self.bisheng), snapshot(self.llvm)
        self.assertRegex(self.install(), r"Copying \d+ MB: 100%")
        self.assert_installed(self.bisheng)
        self.assertEqual(snapshot(self.hms / "BiSheng-bak"), huaweis)
        self.assertEqual(snapshot(self.llvm), llvm)
        self.assert_restores()

    def test_where_there_was_no_bisheng(self):
        shutil.rmtree(self.bisheng)
        before = snapshot(self.sdk)
        self.install()
        self.assert_installed(self.bisheng)
        self.assert_restores(before)

    def test_openharmony(self):
        shutil.rmtree(self.hms.parent)
        before = snapshot(self.sdk)
        self.refuses("OpenHarmony SDK.*pass --replace-llvm", "sdk", "install", self.sdk)
        self.install(REPLACE)
        self.assert_installed(self.llvm)
        self.assert_restores(before)

    def test_leaves_an_existing_backup_alone(self):
        write(self.native, {"llvm-bak/mine": "precious"})
        before = snapshot(self.sdk)
        self.assertIn("llvm-bak-2", self.install(REPLACE))
        self.assertEqual(os.listdir(self.native / "llvm-bak"), ["mine"])
        self.assert_restores(before)

    def test_repeats_and_upgrades_everything_it_installed(self):
        for options in ([], [], [REPLACE], [REPLACE]):
            self.install(*options)
        self.package = self.make_package("2")
        self.install()
        self.assert_installed(self.bisheng, "2")
        self.assert_installed(self.llvm, "2")
        self.assert_restores()
        self.assertIn("Nothing to restore", self.restore())

    def test_runs_from_the_tree_that_it_replaces(self):
        self.install()
        shutil.rmtree(self.package)
        self.package = self.bisheng
        self.succeeds("sdk", "install", REPLACE)
        self.assert_installed(self.bisheng)
        self.assert_installed(self.llvm)
        self.succeeds("sdk", "restore")
        self.assertEqual(snapshot(self.sdk), self.original)

    def test_takes_only_the_packages_files_from_a_shared_prefix(self):
        write(self.package, {"bin/unrelated": ""})
        self.install()
        self.assertFalse((self.bisheng / "bin/unrelated").exists())

    def test_finds_the_sdk_by_each_variable(self):
        for variable in ("OHOS_SDK", "OHOS_NDK_HOME", "DEVECO_SDK_HOME"):
            self.assertIn(f"Installed {self.bisheng}",
                          self.succeeds("sdk", "install", env={variable: self.native.parent}))

    def test_takes_the_newest_api_level_of_openharmony(self):
        for level in ("9", "12"):
            shutil.copytree(self.native, self.root / "Sdk" / level / "native", symlinks=True)
        (self.root / "Sdk/20/toolchains").mkdir(parents=True)
        self.assertIn(f"Installed {self.root}/Sdk/12/native/llvm",
                      self.succeeds("sdk", "install", REPLACE, self.root / "Sdk"))

    def test_says_that_contraction_is_off(self):
        self.assertRegex(self.install(), "(?s)contraction is off.*-ffp-contract=on")

    def test_finds_the_sdk_from_any_of_its_folders(self):
        for folder in (self.root, self.sdk / "default", self.native.parent, self.native, self.hms):
            self.assertIn(f"Installed {self.bisheng}", self.succeeds("sdk", "install", folder))
        self.succeeds("sdk", "install", "sdk/", cwd=self.root)
        self.succeeds("sdk", "restore", env={"OHOS_SDK_NATIVE": self.native})
        self.assertEqual(snapshot(self.sdk), self.original)

    def test_links_do_not_lead_out_of_the_tree(self):
        write(self.native, {"NOTICE": "notice"})
        links = {
            "bin/absolute": f"-> {self.llvm}/bin/lldb",
            "bin/by-name": "-> ../../llvm/bin/lldb",
            "NOTICE": "-> ../NOTICE",
            "dangling": "-> nowhere",
            "share": "-> ../sysroot",
        }
        write(self.llvm, links)
        before = snapshot(self.sdk)
        self.install()
        self.assertEqual(os.readlink(self.bisheng / "bin/absolute"), "lldb")
        self.assertEqual(os.readlink(self.bisheng / "bin/by-name"), "lldb")
        self.assertEqual(os.readlink(self.bisheng / "dangling"), "nowhere")
        self.assertEqual((self.bisheng / "NOTICE").read_text(), "notice")
        self.assert_restores(before)

    def test_llvm_is_a_link(self):
        self.llvm.rename(self.native / "llvm-15")
        self.llvm.symlink_to("llvm-15")
        before = snapshot(self.sdk)
        self.install(REPLACE)
        self.assert_installed(self.llvm)
        self.assert_restores(before)

    def test_keeps_what_the_user_added_or_changed(self):
        self.install()
        changes = {"bin/mine": "my tool", "bin/lldb": "lldb of SDK 9.9"}
        write(self.bisheng, changes)
        self.assertIn("BiSheng-changes", self.restore())
        kept = self.hms / "BiSheng-changes"
        self.assertEqual({f"bin/{f.name}": f.read_text() for f in kept.glob("*/*")}, changes)
        shutil.rmtree(kept)
        self.assertEqual(snapshot(self.sdk), self.original)

    def test_restores_after_our_tree_was_deleted(self):
        self.install(REPLACE)
        shutil.rmtree(self.llvm)
        self.assertIn("only its backup is left", self.run_tool("doctor", self.sdk).stdout)
        self.assert_restores()

    def test_reads_format_1(self):
        self.llvm.rename(self.native / "llvm-bak-7")
        record = {
            "format": 1,
            "folder": "llvm",
            "backup": "llvm-bak-7",
            "sdkVersion": "5.0",
            "ourFiles": {"bin/clang": "file 3 78af5f94892f3950"},
            "sdkFiles": {"bin/cc": "link clang"},
        }
        files = {"bin/clang": "abc", "bin/cc": "-> clang"}
        write(self.llvm, files | {"bisheng-install.json": json.dumps(record)})
        self.assert_restores()


class ReplacedByHand(StandInTest):
    def setUp(self):
        super().setUp()
        self.install()
        self.llvm.rename(self.native / "llvm-bak")

    def copy_bisheng(self):
        shutil.copytree(self.bisheng, self.llvm, symlinks=True, copy_function=shutil.copy)

    def test_restores(self):
        self.copy_bisheng()
        self.assert_restores()

    def test_finishes_the_job(self):
        self.install(REPLACE)
        self.assert_installed(self.llvm)
        self.assert_restores()

    def test_upgrades_and_stays_when_the_backup_was_deleted(self):
        self.copy_bisheng()
        shutil.rmtree(self.native / "llvm-bak")
        self.package = self.make_package("2")
        self.install()
        result = self.run_tool("sdk", "restore", self.sdk)
        self.assertEqual(result.returncode, 1)
        self.assertIn("its backup llvm-bak is gone", result.stdout)
        self.assert_installed(self.llvm, "2")


class SdkUpdated(StandInTest):
    def check_update_of_llvm(self):
        updated = snapshot(self.sdk)
        self.assert_restores(updated)
        self.install(REPLACE)
        self.assert_installed(self.llvm, sdk_version="6.0")
        self.assert_restores(updated)

    def test_by_replacing_our_tree(self):
        self.install(REPLACE)
        shutil.rmtree(self.llvm)
        self.unpack_sdk("6.0")
        self.check_update_of_llvm()

    def test_by_unpacking_over_our_tree(self):
        self.install(REPLACE)
        self.unpack_sdk("6.0")
        self.assertIn("update has overwritten", self.run_tool("doctor", self.sdk).stdout)
        self.check_update_of_llvm()

    def test_beside_our_tree(self):
        self.install()
        self.unpack_sdk("6.0")
        self.assertIn("runtimes are from SDK 5.0", self.run_tool("doctor", self.sdk).stdout)
        self.install()
        self.assert_installed(self.bisheng, sdk_version="6.0")

    def test_around_our_tree(self):
        self.install(REPLACE)
        write(self.native, {"oh-uni-package.json": '{"version": "6.0"}\r\n'})
        self.install()
        self.assertIn("dates from SDK 5.0", self.restore())


if __name__ == "__main__":
    unittest.main()
