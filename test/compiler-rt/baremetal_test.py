# RUN: %python %s
"""A program with no operating system prints its profile, and is the faster for it."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from boards import AARCH64, BOARDS, CORTEX_M3, RV32, RV64, cortex_m, picolibc_prefix, riscv
from harness.tools import HarnessError, run
from profiles import INPUTS, InFolder, read

PROGRAM, START, SCRIPT = (INPUTS / "board" / name for name in ("program.c", "start.c", "flash.ld"))
FRONT_END, IR = "-fprofile-instr-generate", "-fprofile-generate"
BEGIN = "====LLVMProfilingData:begin===="

# The lines of the ZCC manual.
PLACED = "".join(f". = ALIGN(8); __start___llvm_prf_{part} = .; *(__llvm_prf_{part})\n"
                 f". = ALIGN(8); __stop___llvm_prf_{part} = .;\n"
                 for part in ("cnts", "names", "data"))


def build_bare(board, *arguments, script=SCRIPT):
    run(["clang", *board.flags.split(), "-O2", "-ffreestanding", "-nostdlib", "-Wl,--gc-sections",
         f"-DSTACK={board.ram + 60000}", START, *arguments, "-Wl,--fatal-warnings",
         f"-Wl,--defsym=__flash={board.flash},--defsym=__ram={board.ram}",
         *(["-T", script] if script else [])])


def build_with_picolibc(board, *arguments):
    run(["zcc", *board.flags.split(), "-O2", "-ffreestanding", *arguments])


def translated():
    run(["llvm-profdata", "translate", "log.txt", "--output=a.bin"])
    return read("a.bin")


def write(name, text):
    Path(name).write_text(text)
    return name


class BareMetal(InFolder):
    hosted = {}

    @classmethod
    def setUpClass(cls):
        os.environ["PATH"] = f"{picolibc_prefix()}/bin:{os.environ['PATH']}"

    def check_counts(self, kind):
        """Compares the log with what the same program counts on Linux."""
        if kind not in self.hosted:
            run(["clang", "-O2", "-ffreestanding", kind, PROGRAM, "-o", "hosted"])
            run(["env", "LLVM_PROFILE_FILE=hosted.profraw", "./hosted"])
            self.hosted[kind] = read("hosted.profraw")
            del self.hosted[kind]["never_called"]  # Link-time optimization drops it.
            self.assertIn(300, self.hosted[kind]["main"].counts)
        counted = translated()
        self.assertEqual({name: counted.get(name) for name in self.hosted[kind]},
                         self.hosted[kind])

    def test_the_whole_loop(self):
        for board in BOARDS:
            for build in (build_bare, build_with_picolibc):
                with self.subTest((board.flags, build.__name__)):
                    build(board, PROGRAM)
                    before = board.instructions("a.out")
                    for kind in (IR, FRONT_END):
                        build(board, PROGRAM, kind)
                        self.assertEqual(board.run("a.out").count(BEGIN), 1)
                        self.check_counts(kind)
                    run(["llvm-profdata", "merge", "-output=a.profdata", "a.bin"])
                    build(board, PROGRAM, "-fprofile-instr-use=a.profdata", "-Werror")
                    after = board.instructions("a.out")
                    print(board.flags, build.__name__, before, after)
                    self.assertLess(after, before)

    def test_zcc_needs_no_options(self):
        write("hello.c", '#include <stdio.h>\n_Thread_local _Alignas(64) char text[] = "Hello";\n'
                         'int main() { printf("%s\\n", text); }\n')
        run(["zcc", "hello.c", FRONT_END, "-o", "a.out"])
        for as_elf in (True, False):
            self.assertTrue(RV64.run("a.out", as_elf=as_elf).startswith(f"Hello\n\n{BEGIN}\n"))
            self.assertEqual(translated()["main"].counts, [1])

    def test_weak_symbols_far_from_address_zero(self):
        write("far.c", """#include <stdio.h>
            #include <stdlib.h>
            __asm__(".text\\n.globl padding\\npadding: ret\\n.fill 150000");
            void padding(void);
            static void last(void) { puts("last"); }
            int main(void) { padding(); AT_EXIT; printf("%f\\n", 1.5); }""")
        # picolibc's exit() calls its handlers through a weak symbol.
        for flags, ending in ((("-DAT_EXIT=(void)last", "-s"), ""),
                              (("-DAT_EXIT=atexit(last)", "-O2", "-flto"), "last\n")):
            run(["zcc", "far.c", *flags])
            self.assertEqual(RV64.run("a.out"), "1.500000\n" + ending)

    def test_zeroed_thread_local_data_has_room(self):
        write("local.c", """#include <errno.h>
            #include <stdio.h>
            #include <string.h>
            _Thread_local _Alignas(64) char local[70];
            KIND char first = 1;
            char zeros[200];
            int main(void) {
              int sum = errno + first + (size_t)local % 64;
              for (int i = 0; i < 70; ++i) sum += local[i];
              memset(local, 1, 70), errno = -1;
              for (int i = 0; i < 200; ++i) sum += zeros[i];
              printf("%d", sum);
            }""")
        for board in BOARDS:
            for kind in "", "_Thread_local":
                with self.subTest((board.flags, kind)):
                    run(["zcc", *board.flags.split(), f"-DKIND={kind}", "local.c"])
                    self.assertEqual(board.run("a.out"), "1")

    def test_zcc_takes_the_users_memory(self):
        run(["zcc", "-ffreestanding", PROGRAM, IR, "-Wl,--defsym=__ram=0x80500000"])
        self.assertRegex(run(["llvm-nm", "a.out"]), "80500000 . __data_start")
        RV64.run("a.out", as_elf=True)
        self.assertIn(300, translated()["main"].counts)

    def test_zcc_picks_libraries_that_the_core_can_run(self):
        for flags, multilib in (("-march=rv32imc", "rv32im/ilp32"),
                                ("-march=rv32imac_zba", "rv32imac/ilp32"),
                                ("-march=rv64gc", "rv64imafdc/lp64d"),
                                ("-march=rv32ic", "rv32i/ilp32"),
                                ("--target=arm-none-eabi -mcpu=cortex-m4 -mfloat-abi=hard",
                                 "thumb/v7e-m+fp/hard")):
            traced = run(["zcc", *flags.split(), PROGRAM, "-Wl,--trace"])
            self.assertIn(f"/{multilib}/crt0-hosted.o", traced)
        with self.assertRaisesRegex(HarnessError, "has no libraries for this processor and ABI"):
            run(["zcc", "-march=rv32e", "-mabi=ilp32e", PROGRAM])

    def test_each_abi_has_a_small_runtime(self):
        boards = [riscv(32, f"-march=rv32{arch} -mabi=ilp32{abi}")
                  for arch, abi in (("e", "e"), ("emc", "e"), ("i", ""), ("ifc", "f"), ("g", "d"))]
        boards += [riscv(64, "-march=rv64i -mabi=lp64"), riscv(64, "-march=rv64gc -mabi=lp64d"),
                   cortex_m("m0", "mps2-an385"), cortex_m("m4", "mps2-an386", "-mfloat-abi=hard"),
                   AARCH64]
        for board in boards:
            with self.subTest(board.flags):
                build_bare(board, PROGRAM, IR, "-Wl,-Map=map")
                board.run("a.out")
                self.check_counts(IR)
                sizes = re.findall(r"(\w+) +\d+ +\S*libprofile\.a\S*:\(\.text",
                                   Path("map").read_text())
                code = sum(int(size, 16) for size in sizes)
                print(board.flags, "code:", code)
                self.assertTrue(500 < code <= 2048, code)

    def test_the_dump_needs_little_stack(self):
        source = write("deep.c", """
            void __zcc_baremetal_profile_dump(void), power_off(void);
            int putchar(int);
            static char *volatile top, *volatile bottom;
            void __bisheng_profile_putchar(int c) {
              char *here = __builtin_dwarf_cfa();
              if (!bottom || here < bottom)
                bottom = here;
            }
            void (*volatile dump)(void) = __zcc_baremetal_profile_dump;
            int main(void) {
              top = __builtin_dwarf_cfa();
              dump();
              for (long depth = top - bottom; depth > 0; --depth)
                putchar('.');
              power_off();
            }""")
        for board in BOARDS:
            build_bare(board, source, IR)
            depth = len(board.run("a.out"))
            print(board.flags, "stack:", depth)
            self.assertTrue(32 < depth <= 256, depth)

    def test_scripts(self):
        ordinary = SCRIPT.read_text()
        write("data.ld", "*(.data .data.* .sdata*)")
        for name, text in {
            "placed": ordinary.replace("/* PROFILE */", PLACED),
            "among the code": ordinary.replace("  } > flash", re.sub(
                r".*_(cnts|data)\b.*", "", PLACED) + "} > flash"),
            "included": ordinary.replace("*(.data .data.* .sdata*)", "INCLUDE data.ld"),
            "sorted": ordinary.replace("*(.data .data.* ", "KEEP(*(SORT(.data*))) *("),
            "after the code": ordinary.replace(".data : {", ".data : AT(data_source) {")
            .replace(" AT > flash", "").replace("data_source = LOADADDR(.data);", "")
            .replace("  } > flash", "data_source = .; } > flash").replace("\n", "\r\n"),
        }.items():
            for board, kind in ((RV32, IR), (CORTEX_M3, FRONT_END)):
                with self.subTest((name, board.flags)):
                    build_bare(board, PROGRAM, kind, script=write("script.ld", text))
                    board.run("a.out")
                    self.check_counts(kind)

    def test_no_script(self):
        for board in (RV32, RV64, AARCH64):
            with self.subTest(board.flags):
                # The RISC-V board starts at the first byte of RAM.
                build_bare(board, PROGRAM, IR, "-DLOADED_INTO_RAM",
                           f"-Wl,-N,--section-start=.entry={board.flash:x}", script=None)
                board.run("a.out", as_elf=True)
                self.check_counts(IR)

    def test_a_script_that_cannot_be_helped_is_told_what_to_add(self):
        text = SCRIPT.read_text().replace("*(.data .data.* .sdata*)", "*.o(.data*) *.a:*(.data)")
        with self.assertRaisesRegex(HarnessError, "script.ld: nothing would initialize") as caught:
            build_bare(RV32, PROGRAM, IR, script=write("script.ld", text))
        lines = "\n".join(re.findall(r"^    \. = ALIGN.*", str(caught.exception), re.MULTILINE))
        text = text.replace("/* PROFILE */", lines)
        build_bare(RV32, PROGRAM, IR, script=write("script.ld", text))
        RV32.run("a.out")
        self.check_counts(IR)

        guessing = SCRIPT.read_text().replace("LOADADDR(.data)", "ADDR(.text) + SIZEOF(.text)")
        with self.assertRaisesRegex(HarnessError, "copy from that section's LOADADDR"):
            build_bare(RV32, PROGRAM, IR, script=write("script.ld", guessing))

    def test_counters_that_start_up_skips_give_no_profile(self):
        text = SCRIPT.read_text().replace("data_end = .;", f"data_end = .; {PLACED}")
        build_bare(RV32, PROGRAM, FRONT_END, script=write("script.ld", text))
        RV32.run("a.out")
        with self.assertRaisesRegex(HarnessError, "did not initialize the counters"):
            translated()

    def test_other_ways_to_build(self):
        for flags in (["-flto"], ["-flto=thin"], ["-DHOOK"], ["-Wl,--no-gc-sections"]):
            for board in (RV32, CORTEX_M3):
                with self.subTest((flags, board.flags)):
                    run(["clang", *board.flags.split(), "-O2", "-ffreestanding", IR, "-c", PROGRAM,
                         *(flag for flag in flags if not flag.startswith("-Wl"))])
                    Path("libprogram.a").unlink(missing_ok=True)
                    run(["llvm-ar", "rc", "libprogram.a", "program.o"])
                    build_bare(board, "-L.", "-lprogram", *(set(flags) - {"-flto", "-flto=thin"}))
                    board.run("a.out")
                    self.check_counts(IR)

    def test_a_program_that_never_returns(self):
        source = write("forever.c", """
            void __zcc_baremetal_profile_dump(void), power_off(void);
            int putchar(int);
            static void tick(void) { putchar('.'); }
            int main(void) {
              for (int i = 1;; ++i) {
                tick();
                if (i % 4 == 0)
                  __zcc_baremetal_profile_dump();
                if (i == 14)
                  power_off();
              }
            }""")
        build_bare(RV32, source, FRONT_END)
        log = RV32.run("a.out")
        self.assertEqual(log.count(BEGIN), 3)
        counted = translated()
        self.assertEqual((counted["tick"].counts, counted["putchar"].counts), ([12], [12]))
        write("log.txt", log + log)
        self.assertEqual(translated()["tick"].counts, [24])

        run(["llvm-profdata", "merge", "-output=a.profdata", "a.bin"])
        build_bare(RV32, source, "-fprofile-instr-use=a.profdata")
        self.assertEqual(RV32.run("a.out"), "." * 14)

    def test_main_beside_its_caller_and_exit(self):
        for body in ("int main(void) { return 0; }",
                     "void exit(int s) { power_off(); } int main(void) { exit(0); }"):
            write("whole.c", START.read_text() + body)
            subprocess.run(["clang", *RV32.flags.split(), "-O2", "-ffreestanding", "-nostdlib",
                            "-fno-inline-functions" if "exit" in body else "-finline-functions",
                            "-w",
                            f"-DSTACK={RV32.ram + 60000}", "whole.c", IR, "-T", SCRIPT,
                            f"-Wl,--defsym=__flash={RV32.flash},--defsym=__ram={RV32.ram}"],
                           check=True)
            self.assertEqual(RV32.run("a.out").count(BEGIN), 1)
            self.assertEqual(translated()["main"].counts, [1])

    def test_coverage(self):
        source = write("decide.c", """
            int decide(int a, int b) { return a && b ? 1 : 2; }
            volatile int no, yes = 1;
            int main(void) { return decide(no, no) + decide(yes, yes); }""")
        for flags in (["-fcoverage-mcdc"], ["-mllvm", "-enable-single-byte-coverage"]):
            reports = []
            for is_hosted in (True, False):
                run(["clang", *([] if is_hosted else RV32.flags.split()), "-c", source,
                     FRONT_END, "-fcoverage-mapping", *flags])
                if is_hosted:
                    run(["clang", "decide.o"])
                    subprocess.run(["./a.out"], env={"LLVM_PROFILE_FILE": "a.bin"})
                else:
                    build_bare(RV32, "decide.o")
                    RV32.run("a.out")
                    translated()
                run(["llvm-profdata", "merge", "-output=a.profdata", "a.bin"])
                reports.append(run(["llvm-cov", "show", "decide.o", "-instr-profile=a.profdata",
                                    "-show-mcdc", "-show-branches=count", source]))
            self.assertRegex(reports[0], r"[12]\| *int decide")
            self.assertEqual(*reports)


if __name__ == "__main__":
    unittest.main()
