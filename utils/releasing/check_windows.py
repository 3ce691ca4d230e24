"""Tests a finished package for Windows, under Wine."""

import filecmp
import shutil
import stat
import subprocess
import zipfile
from pathlib import Path

from harness.sdk import test_sdk
from harness.tools import ROOT, Command, note, quote, run
from releasing.checks import (OHOS_TARGETS, compare_objects, expect, needed_libraries, sdk_flags,
                              unpacked)
from releasing.steps import show
from releasing.wine import Machine, machine_with, write_script

SYSTEM_LIBRARIES = {f"{name}.dll" for name in (
    "advapi32", "kernel32", "msvcrt", "ntdll", "ole32", "oleaut32", "psapi", "shell32", "shlwapi",
    "version", "ws2_32")}
APP = ROOT / "test/sdk/Inputs/app"
BUSY = Path(__file__).with_name("busy.c")
LONGEST_COMMAND = 32_768


def _run_on_device(program: Path, *settings: str) -> str:
    return run(["env", *settings, test_sdk() / "device/run", program])


def _expect_equal(one: Path, other: Path) -> None:
    expect(filecmp.cmp(one, other, shallow=False), f"{one} differs from {other}")


def _contents(tree: Path) -> dict[Path, bytes]:
    return {file: file.read_bytes() if file.is_file() else b"" for file in tree.rglob("*")}


class Tests:
    def __init__(self, machine: Machine, everyday: Path) -> None:
        self.machine, self.everyday = machine, everyday
        self.here, self.on_linux = machine.drive / "我的 项目", machine.drive / "on-linux"
        for folder in (self.here, self.on_linux):
            folder.mkdir()
            shutil.copy(BUSY, folder)
        self.ohos = [*OHOS_TARGETS[0], *sdk_flags(machine.native), "-O2"]

    def says(self, text: str, program: str, *arguments: str | Path, status: int = 0) -> None:
        done = self.machine.attempt([*self.machine.program(program), *arguments], self.here)
        expect(done.returncode == status and text in done.stdout,
               f"{program} should exit with {status} and say '{text}':\n{done.stdout}")

    def on_both(self, program: str, arguments: Command, output: str) -> Path:
        self.says("", program, *arguments, "-o", output)
        run([self.everyday / "bin" / program, *arguments, "-o", output], self.on_linux)
        _expect_equal(self.here / output, self.on_linux / output)
        (self.here / output).chmod(0o755)
        return self.here / output

    def objects(self) -> None:
        compare_objects(self.machine.program("clang"), self.everyday, self.here)

    def cmake(self) -> None:
        front = self.machine.front()
        for arch, *options in (
                ("arm64-v8a", "-DOHOS_STL_LATEST=ON"),
                ("armeabi-v7a", "-DCMAKE_C_FLAGS=-flto", "-DCMAKE_CXX_FLAGS=-flto"),
                ("x86_64", "-DCMAKE_C_FLAGS=-flto=thin", "-DCMAKE_CXX_FLAGS=-flto=thin")):
            for folder, toolchain in ((self.here, front), (self.on_linux, self.everyday)):
                run(["cmake", "-GNinja", "-S", APP, "-B", folder / arch, f"-DOHOS_ARCH={arch}",
                     f"-DCMAKE_TOOLCHAIN_FILE={toolchain}/share/bisheng/bisheng.toolchain.cmake",
                     f"-DOHOS_SDK_NATIVE={self.machine.native}", "-DCMAKE_BUILD_TYPE=Release",
                     "-DCMAKE_SKIP_RPATH=ON", *options])
                run(["ninja", "-C", folder / arch])
            for name in ("app", "libchecksum.a", "libentry.so", "libparser.so", "libworkers.so"):
                _expect_equal(self.here / arch / name, self.on_linux / arch / name)
            (self.here / arch / "app").chmod(0o755)
            expect(_run_on_device(self.here / arch / "app") == (APP / "output.txt").read_text(),
                   f"the app for {arch} printed something else")

    def profiles(self) -> None:
        root = "-fprofile-root=."
        counting = self.on_both("clang", [*self.ohos, root, "-fprofile-generate", "busy.c"],
                                "count")
        raw = self.machine.drive / "busy.profraw"
        _run_on_device(counting, f"LLVM_PROFILE_FILE={raw}")
        self.on_both("llvm-profdata", ["merge", raw], "busy.profdata")
        self.on_both("clang", [*self.ohos, root, "-fprofile-use=busy.profdata", "-flto=thin",
                               "-Wl,--thinlto-cache-dir=cache", "busy.c"], "guided")
        self.on_both("clang", [*self.ohos, "-ipo", "busy.c"], "whole")

    def layouts(self) -> None:
        labelled, samples = self.machine.drive / "labelled", self.machine.drive / "perf.data"
        run([self.everyday / "bin/clang", "-O2", "-fpropeller-label", "busy.c", "-o", labelled],
            self.on_linux)
        run(["perf", "record", "-N", "-e", "cpu-clock:u", "-F", "10000", "-o", samples, labelled,
             "300000000"])
        self.on_both("bisheng", ["propeller", "--binary", labelled, "--profile", samples], "layout")
        self.on_both("clang", ["-O2", "-fpropeller-optimize=layout", "-c", "busy.c"], "laid-out.o")

    def paths_and_long_commands(self) -> None:
        spelled = self.machine.spelled
        flags = [*OHOS_TARGETS[0], *sdk_flags(spelled(self.machine.native))]
        self.says("", "clang", *flags, "-c", spelled(self.here / "busy.c"), "-o", "忙 碌.o")
        folders = [f"-L{spelled(self.here)}\\没有 {number}" for number in range(2000)]
        words = [*flags, "-fno-bisheng", *folders, spelled(self.here / "忙 碌.o"), "-o", "程 序"]
        text = "".join('"' + word.replace("\\", "\\\\") + '"\r\n' for word in words)
        assert len(text) > LONGEST_COMMAND
        (self.here / "参 数.rsp").write_bytes(text.encode())
        self.says("", "clang++", "@" + spelled(self.here / "参 数.rsp"))
        (self.here / "程 序").chmod(0o755)
        expect(_run_on_device(self.here / "程 序").strip().isdecimal(), "the program did not run")

    def other_tools(self) -> None:
        ohos = [*OHOS_TARGETS[0], *sdk_flags(self.machine.spelled(self.machine.native)), "-O2"]
        command = ["clang", *ohos, "-c", "busy.c"]
        self.says("stdio.h", "clang-scan-deps", "--", *command)
        rule = "readability-magic-numbers"
        self.says(rule, "clang-tidy", f"--checks=-*,{rule}", "busy.c", "--", *ohos)
        (self.here / "compile_flags.txt").write_text("\n".join(ohos))
        self.says("0 errors", "clangd", "--check=busy.c", "--check-locations=false")
        self.says("", "clang", *ohos, "-g", "busy.c", "-o", "full")
        shutil.copy(self.here / "full", self.on_linux)
        self.on_both("llvm-strip", ["full"], "stripped")
        self.says("not available on Windows", "clang", *ohos, "-flto=thin",
                  "-flto-hosts=other", "busy.c", "-o", "local")
        self.says("which Windows cannot", "bisheng", "optimize", status=1)
        build = subprocess.list2cmdline([*command, "-o", "suspect.o"])
        self.says("also fails with -fno-bisheng", "bisheng", "bisect", "--build",
                  build.replace("busy.c", f"-I{ROOT} {ROOT}/test/benchmarks/kernels/Pixels.cpp"
                                " -std=c++17"),
                  "--test", "if exist suspect.o exit 1", status=1)

    def install(self) -> None:
        machine, sdk = self.machine, self.machine.spelled(self.machine.sdk)
        slot = machine.sdk / "default/hms/native/BiSheng"
        before = _contents(machine.sdk)
        self.says("Installed", "bisheng", "sdk", "install", machine.spelled(machine.sdk.parent))
        inside = machine.attempt([*machine.program("bisheng", slot), "sdk", "restore"], self.here)
        expect("use the bisheng of the package" in inside.stdout, inside.stdout)
        self.says("No problems found", "bisheng", "doctor", sdk)
        self.says("Restored", "bisheng", "sdk", "restore", sdk)
        expect(_contents(machine.sdk) == before, "the SDK is not as it was")

        # It waits for its input, and so keeps its file in use.
        self.says("Installed", "bisheng", "sdk", "install", sdk)
        with subprocess.Popen([*machine.program("llvm-cxxfilt", slot)], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as user:
            assert user.stdin and user.stdout
            user.stdin.write(b"_Z1fv\n")
            user.stdin.flush()
            user.stdout.readline()
            self.says("Close the programs", "bisheng", "sdk", "restore", sdk, status=1)
            self.says("", "clang", *self.ohos, "busy.c", "-o", "meanwhile")
            expect((slot / "bin/clang.exe").exists(), "the SDK was left with no compiler")
        self.says("", "bisheng", "sdk", "restore", sdk)
        expect(_contents(machine.sdk) == before, "the SDK is not as it was after a file in use")

    def iclang(self) -> None:
        # The edits' programs are linked for Linux, and by GNU ld too.
        script = (f'case " $* " in *" -c "*) exec {quote(self.machine.program("clang"))} "$@";; '
                  f'esac\nexec {quote([self.everyday / "bin/clang"])} "$@"')
        show([ROOT / "test/iclang/run-edits", "--edits", "100", "--compiler",
              write_script(self.machine.drive / "edits/clang", script)])


TESTS = [Tests.objects, Tests.cmake, Tests.profiles, Tests.layouts, Tests.paths_and_long_commands,
         Tests.other_tools, Tests.install, Tests.iclang]


def check(archive: Path, everyday: Path) -> None:
    with zipfile.ZipFile(archive) as packed:
        expect(not any(stat.S_ISLNK(each.external_attr >> 16) for each in packed.infolist()),
               "the archive has a symbolic link")
    with unpacked(archive) as top, machine_with(top) as machine:
        for program in top.rglob("*.exe"):
            others = needed_libraries(program) - SYSTEM_LIBRARIES
            expect(not others, f"{program.name} needs {', '.join(others)}")
        tests = Tests(machine, everyday)
        for test in TESTS:
            note(f"Testing {test.__name__.replace('_', ' ')}")
            test(tests)
