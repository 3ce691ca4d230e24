# RUN: %python %s
"""A signal dumps each library's counts since the last one."""

import errno
import os
import shutil
import signal
import subprocess
import time
import unittest
from functools import cache
from pathlib import Path

from harness.sdk import test_sdk
from harness.tools import run
from profiles import INPUTS, InFolder, read

SOURCES = INPUTS / "linux"
OUT = Path("out/new")
GENERATE = f"-fprofile-generate={OUT}"


@cache
def built(*arguments):
    """Returns the output of a compiler's run, which the tests share."""
    run(["clang", *arguments, "-o", "output"])
    return Path("output").read_bytes()


def build(output, *arguments):
    Path(output).unlink(missing_ok=True)
    Path(output).write_bytes(built(*arguments))
    Path(output).chmod(0o755)


def build_all(compile_flags=(GENERATE,), link_flags=(), target=(), host_flags=()):
    """The link is not told of the instrumentation, and the two libraries are alike."""
    Path("library.o").write_bytes(
        built(*target, *compile_flags, "-O2", "-fPIC", "-c", SOURCES / "library.c"))
    run(["clang", *target, *link_flags, "-shared", "-Wl,--no-undefined,--fatal-warnings",
         "library.o", "-o", "liba.so"])
    shutil.copy("liba.so", "libb.so")
    build("host", *target, *host_flags, "-rdynamic", SOURCES / "host.c")


class Host:
    def __init__(self, test, emulator=(), **environment):
        self.process = test.enterContext(subprocess.Popen(
            [*emulator, "./host"], env=os.environ | environment, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        test.addCleanup(self.process.kill)
        self.pid = self("pid")

    def __call__(self, *commands):
        """Returns the answer to the last, or None if the host has ended."""
        for command in commands:
            print(command, file=self.process.stdin, flush=True)
            answer = self.process.stdout.readline()
        return int(answer) if answer else None

    def interrupt(self, pid=None, number=signal.SIGUSR2):
        pid = pid or self.pid
        while Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "SZ":
            time.sleep(0.001)
        os.kill(pid, number)

    def signal(self, pid=None, number=signal.SIGUSR2):
        self.interrupt(pid, number)
        assert self("pid") == (pid or self.pid), "the host has ended"

    def finish(self):
        errors = self.process.communicate()[1]
        return self.process.returncode, errors


class Signals(InFolder):
    def profile(self, library, pid="*", kind="default", folder=OUT):
        (file,) = folder.glob(f"{kind}_2*-{pid}_{library}-*.profraw")
        return read(file)

    def steps(self, library, **which):
        return self.profile(f"lib{library}.so", **which)["one_step"].counts[0]

    def check_windows(self, emulator=()):
        host = Host(self, emulator)
        host("open a", "open b", "work a 100 11", "work a 20 12", "work b 3 13")
        host.signal()
        first = self.profile("liba.so")["one_step"]
        self.assertEqual((first.counts, self.steps("b")), ([120], 3))
        self.assertEqual(first.sites, [{"target11": 100, "target12": 20}, {"3": 100, "4": 20}])

        host("work a 7 12", "work a 1 14")
        child = host("fork")
        host("work a 5 15")
        host.signal(child)
        self.assertEqual(self.profile("liba.so", child)["one_step"].sites[0], {"target15": 5})
        self.assertEqual(host("work a 2 15", "exit"), 0)
        self.assertEqual(self.steps("a", pid=child, kind="remainder_default"), 2)

        host.signal()
        self.assertEqual(host("work a 9 11") and host.finish(), (0, ""))
        second = self.profile("liba.so", host.pid)["one_step"]
        self.assertEqual((second.counts, self.steps("b", pid=host.pid)), ([8], 0))
        self.assertEqual(second.sites, [{"target12": 7, "target14": 1}, {"4": 7, "6": 1}])
        self.assertEqual(self.steps("a", pid=host.pid, kind="remainder_default"), 9)
        self.assertEqual(len(list(OUT.glob("default_*.profraw"))), 4)
        self.assertEqual(len(os.listdir(OUT)), 8)
        shutil.rmtree(OUT)

    def test_windows(self):
        for flags in ((), ("-flto=thin",), ("-flto",), ("-fprofile-update=atomic",)):
            with self.subTest(flags):
                build_all((GENERATE, *flags))
                self.check_windows()

    def test_windows_on_arm_linux(self):
        for cpu, triple in (("aarch64", "aarch64-linux-gnu"), ("arm", "arm-linux-gnueabihf")):
            with self.subTest(cpu):
                build_all(target=(f"--target={triple}",))
                self.check_windows([f"qemu-{cpu}", "-L", f"/usr/{triple}"])

    def test_windows_on_ohos(self):
        sysroot = f"--sysroot={test_sdk()}/sdk/default/openharmony/native/sysroot"
        for target in ("aarch64-linux-ohos", "x86_64-linux-ohos", "arm-linux-ohos -march=armv7a",
                       "armv7-linux-ohos -mfloat-abi=softfp -mthumb"):
            with self.subTest(target):
                build_all(target=(*f"--target={target}".split(), sysroot))
                self.check_windows([test_sdk() / "device/run"])

    def test_other_kinds_of_instrumentation(self):
        for flags in (("-fprofile-instr-generate",), ("-fcs-profile-generate",),
                      ("-fcs-profile-generate", "-flto=thin")):
            with self.subTest(flags):
                build_all(flags)
                host = Host(self)
                for times in (5, 8):
                    host("open a", f"work a {times} 11")
                    host.signal()
                    self.assertEqual(self.steps("a", pid=host.pid, folder=Path()), times)

    def test_an_instrumented_host_dumps_too_and_launches_differ(self):
        build_all(host_flags=(GENERATE,))
        for times in (1, 2):
            host = Host(self)
            host("open a", f"work a {times} 11")
            host.signal()
            self.assertEqual(self.steps("a", pid=host.pid), times)
            self.assertGreater(sum(self.profile("host", host.pid)["obey"].counts), 0)
        launch = next(OUT.glob(f"*-{host.pid}_host*")).name.split("_")[1]
        self.assertEqual(len(list(OUT.glob(f"default_{launch}_*"))), 2)
        started = time.mktime(time.strptime(launch[:15], "%Y%m%d-%H%M%S")) - time.timezone
        self.assertLess(abs(started - time.time()), 7200)

    def test_a_window_is_not_crowded_by_the_values_of_the_last(self):
        build_all()
        host = Host(self)
        host("open a")
        for first, times in ((10, 1000), (34, 2)):
            numbers = range(first, first + 24)
            host(*(f"work a {times} {number}" for number in numbers))
            host.signal()
            self.assertEqual(self.profile("liba.so")["one_step"].sites[0],
                             {f"target{number}": times for number in numbers})

    def test_libraries_come_and_go(self):
        build_all()
        host = Host(self)
        host("open a", "open b", "work a 1 11", "work b 2 11")
        host.signal()
        self.assertEqual(host("work a 10 11", "work b 20 11", "close a", "loaded a"), 0)
        host.signal()
        self.assertEqual((self.steps("a"), self.steps("b")), (1, 20))
        host("close b")
        host.signal()
        host("open a", "work a 100 11", "close a", "open a", "work a 1000 11")
        host.signal()
        self.assertEqual(self.steps("a"), 1110)
        self.assertEqual(list(OUT.glob("remainder_*liba*")), [])

    def test_a_library_may_go_without_its_atexit_functions_running(self):
        Path("ohos.c").write_text("int atexit(void (*forgotten)(void)) { return 0; }")
        build_all(link_flags=("ohos.c", "-fvisibility=hidden"))
        host = Host(self)
        host("open a", "open b", "work a 1 11", "work b 2 11", "close a")
        host.signal()
        self.assertEqual(self.steps("b"), 2)
        self.assertEqual(read(*OUT.glob("default_*_0.profraw"))["one_step"].counts, [1])

    def test_the_first_library_stays_where_code_cannot_be_made(self):
        build_all()
        host = Host(self, NO_NEW_CODE="1")
        host("open a", "open b", "work a 4 11", "close a", "close b", "open b", "work b 5 11")
        host.signal()
        self.assertEqual((self.steps("a"), self.steps("b")), (4, 5))
        self.assertEqual((host("close b", "loaded b"), host("loaded a")), (0, 1))

    def test_without_a_signal_the_files_are_upstreams(self):
        def files(**environment):
            for _ in range(2):
                host = Host(self, **environment)
                host("open a", "work a 3 11", "close a", "open a", "work a 4 12", "fork", "exit")
                self.assertEqual(host.finish(), (0, ""))
            found = {file: read(file)["one_step"].counts for file in OUT.iterdir()}
            shutil.rmtree(OUT)
            return found

        for environment in ({}, {"LLVM_PROFILE_FILE": f"{OUT}/%h.raw"}):
            build_all()
            ours = files(**environment)
            run(["clang", GENERATE, "-fuse-ld=bfd", "-shared", "library.o", "-o", "liba.so"])
            self.assertEqual(ours, files(**environment))
            self.assertEqual(len(ours), 1)

    def test_the_programs_handler_runs(self):
        build_all()
        for commands, counter in ((["handler", "open a"], "handled"),
                                  (["open a", "handler"], "handled"),
                                  (["open a", "handler", "open b"], "handled"),
                                  (["open a", "open b", "handle b 1"], "times_handled b"),
                                  (["open a", "handle a 0 268435456"], "times_handled a")):
            with self.subTest(commands):
                host = Host(self)
                self.assertEqual(host(*commands), int(counter != "handled"))
                for times in (1, 2):
                    host(f"work a {times} 11")
                    host.signal()
                    self.assertEqual((host(counter), self.steps("a", pid=host.pid)), (times, times))

    def test_a_handler_that_interrupts_calls_still_does(self):
        build_all()
        host = Host(self)
        host("open a", "handle a 0 0")
        host.interrupt()
        self.assertEqual(host.process.wait(), 100 + errno.EINTR)

    def test_a_handler_in_strict_c_runs_once(self):
        build_all((GENERATE, "-std=c11", "-D_POSIX_C_SOURCE=200809"))
        self.assertIn("__sysv_signal", run(["llvm-nm", "library.o"]))
        host = Host(self)
        host("open a", "handle a 1", "work a 6 11")
        host.interrupt()
        host.process.wait()
        self.assertEqual(self.steps("a"), 6)

    def test_choice_of_signal(self):
        coverage = (f"-fprofile-instr-generate={OUT}/default.profraw", "-fcoverage-mapping")
        for flags, option, variable, expected in (
                ((GENERATE,), "SIGUSR1", "", signal.SIGUSR1),
                ((GENERATE,), "USR1", "40", 40),
                ((GENERATE,), "none", "", None),
                ((GENERATE,), "", "none", None),
                ((GENERATE,), "none", "HUP", signal.SIGHUP),
                ((GENERATE,), "", "SEGV", signal.SIGUSR2),
                (coverage, "", "", None),
                ((*coverage, "-flto"), "", "", None),
                (coverage, "12", "", signal.SIGUSR2)):
            with self.subTest((flags, option, variable)):
                build_all(flags, [f"-Wl,--profile-signal={option}"] if option else [])
                host = Host(self, BISHENG_PROFILE_SIGNAL=variable)
                host("open a", "work a 3 11")
                if expected:
                    host.signal(number=expected)
                    self.assertEqual(self.steps("a", pid=host.pid), 3)
                if expected != signal.SIGUSR2:
                    host.interrupt()
                status, errors = host.finish()
                self.assertEqual(status, 0 if expected == signal.SIGUSR2 else -signal.SIGUSR2)
                self.assertEqual("BISHENG_PROFILE_SIGNAL=SEGV" in errors, variable == "SEGV")

    def test_a_failed_write_keeps_the_counts(self):
        build_all()
        host = Host(self)
        host("open a", "work a 3 11")
        host.signal()
        (file,) = OUT.iterdir()
        file.unlink()
        file.mkdir()
        host("work a 4 12")
        host.signal()
        file.rmdir()
        self.assertEqual(os.listdir(OUT), [])
        host("work a 5 12")
        host.signal()
        step = self.profile("liba.so")["one_step"]
        self.assertEqual((step.counts, step.sites[0]), ([9], {"target12": 9}))
        self.assertIn(f'Failed to write file "{file}": Is a directory', host.finish()[1])

    def test_upstreams_functions_have_their_effect(self):
        build_all()
        host = Host(self)
        host("open a", "work a 30 11")
        host.signal()
        host("work a 5 11", "reset a", "move a", "work a 40 11")
        host.signal()
        self.assertEqual(self.steps("a", kind="scene", folder=Path("moved")), 40)

    def test_storm(self):
        build_all()
        build("storm", "-O1", SOURCES / "storm.c")
        seen = set()
        with subprocess.Popen(["./storm"], stdout=subprocess.PIPE, text=True) as storm:
            self.addCleanup(storm.kill)
            while storm.poll() is None:
                for file in OUT.glob(f"default_*-{storm.pid}_*"):
                    seen.add(file.read_bytes())
                time.sleep(0.005)
            self.assertEqual(storm.returncode, 0)
            self.assertGreater(int(storm.stdout.read()), 20)
        self.assertGreater(len(seen), 10)
        for number, content in enumerate(seen):
            (OUT / f"seen{number}").write_bytes(content)
        self.assertNotIn(b"", seen)
        files = list(OUT.iterdir())
        self.assertGreater(read(*files)["one_step"].counts[0], 0)


if __name__ == "__main__":
    unittest.main()
