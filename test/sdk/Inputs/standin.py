"""A tiny SDK and a tiny package around the real bisheng, for tests of installing."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BISHENG_BUILD_DIR"])


def write(root, files):
    """Creates files, and links for contents such as "-> target"."""
    for name, contents in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(contents, str) and contents.startswith("-> "):
            path.symlink_to(contents[3:])
        else:
            path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
            path.chmod(0o755 if path.parent.name == "bin" else 0o644)


def snapshot(root):
    """All that "exactly what was there" covers."""

    def describe(path):
        if path.is_symlink():
            return os.readlink(path)
        status = path.stat()
        if path.is_dir():
            return status.st_mode
        return status.st_mode, status.st_mtime_ns, path.read_bytes()

    return {str(path.relative_to(root)): describe(path) for path in root.rglob("*")}


def sdk_toolchain(version):
    return {
        "bin/clang-15": f"clang of SDK {version}",
        "bin/clang": "-> clang-15",
        "bin/lldb": f"lldb of SDK {version}",
        "lib/clang/15.0.4/lib/aarch64-linux-ohos/clang_rt.crtbegin.o": f"crt of SDK {version}",
    }


class StandInTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(" 鸿蒙 sdk")))
        self.package = self.make_package("1")
        self.make_sdk(self.root / "sdk")

    def make_sdk(self, folder):
        shutil.rmtree(folder / "default", ignore_errors=True)
        self.sdk = folder
        self.native = folder / "default/openharmony/native"
        self.llvm = self.native / "llvm"
        self.hms = folder / "default/hms/native"
        self.bisheng = self.hms / "BiSheng"
        write(self.native, {"sysroot/usr/include/stdio.h": ""})
        write(self.bisheng, {"bin/clang": "Huawei's clang"})
        self.unpack_sdk("5.0")
        self.original = snapshot(self.sdk)

    def unpack_sdk(self, version):
        write(self.native, {"oh-uni-package.json": json.dumps({"version": version})})
        write(self.llvm, sdk_toolchain(version))

    def make_package(self, release):
        package = self.root / f"package {release}"
        files = {
            "bin/clang": f"our clang {release}",
            "bin/clang++": "-> clang",
            f"lib/clang/22/only-in-{release}": "",
        }
        names = [*files, "bin/bisheng", "share/bisheng/files.txt"]
        write(package, files | {"share/bisheng/files.txt": "\n".join(names) + "\n"})
        shutil.copy(BUILD / "bin/bisheng", package / "bin")
        return package

    def run_tool(self, *arguments, under=(), **options):
        return subprocess.run(
            [*under, self.package / "bin/bisheng", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
            **options,
        )

    def succeeds(self, *arguments, **options):
        result = self.run_tool(*arguments, **options)
        self.assertEqual(result.returncode, 0, result.stdout)
        return result.stdout

    def install(self, *options):
        return self.succeeds("sdk", "install", *options, self.sdk)

    def restore(self):
        return self.succeeds("sdk", "restore", self.sdk)

    def refuses(self, message, *arguments, **options):
        before = snapshot(self.sdk)
        result = self.run_tool(*arguments, **options)
        self.assertEqual(result.returncode, 1, result.stdout)
        self.assertRegex(result.stdout, message)
        self.assertEqual(snapshot(self.sdk), before)

    def assert_installed(self, tree, release="1", sdk_version="5.0"):
        self.assertEqual((tree / "bin/clang++").read_text(), f"our clang {release}")
        self.assertEqual(os.listdir(tree / "lib/clang/22"), [f"only-in-{release}"])
        for name, contents in sdk_toolchain(sdk_version).items():
            if name != "bin/clang":
                self.assertEqual((tree / name).read_text(), contents)
        self.assertTrue(os.access(tree / "bin/lldb", os.X_OK))
        self.assertEqual(list(self.sdk.rglob(".*")), [])

    def assert_restores(self, expected=None):
        self.restore()
        self.assertEqual(snapshot(self.sdk), expected or self.original)
