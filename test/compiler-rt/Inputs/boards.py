"""QEMU's boards, and Debian's picolibc for them."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import debian
from harness.cache import digest, installed
from harness.tools import run

# Installing the packages would take 2 GB, for some sixty ABIs and two GCCs.
PACKAGES = ["picolibc-riscv64-unknown-elf", "gcc-riscv64-unknown-elf", "picolibc-arm-none-eabi",
            "gcc-arm-none-eabi", "picolibc-aarch64-linux-gnu"]
MULTILIBS = (r"rv32(i|im|iac|imac)/ilp32|rv64ima(c/lp64|fdc/lp64d)"
             r"|thumb/(v7-m/nofp|v7e-m\+fp/hard)")
NEEDED = (rf"/picolibc/[^/]+/(include/|lib/\w+\.ld$)|/aarch64-linux-gnu/lib/[^/]+$"
          r"|/riscv64-unknown-elf/[\d.]+/libgcc\.a$"
          rf"|/(lib|[\d.]+)/({MULTILIBS})/(libc\.a|libgcc\.a|libsemihost\.a|crt0-hosted\.o)$")


def picolibc_prefix():
    def unpack(folder):
        debian.unpack({"amd64": PACKAGES}, folder, re.compile(NEEDED).search)
        for unpacked in folder.glob("*/usr"):
            run(["cp", "-al", unpacked, folder])

    return installed(f"picolibc-{digest(PACKAGES, NEEDED)}", unpack) / "usr"


@dataclass(frozen=True)
class Board:
    flags: str
    machine: str
    flash: int
    ram: int

    def run(self, program, *options, as_elf=False):
        """Returns the output. Unless QEMU loads the ELF file, RAM starts full of rubbish."""
        if as_elf:
            options += ("-kernel", program)
        else:
            run(["llvm-objcopy", "-O", "binary", program, "flash"])
            Path("rubbish").write_bytes(bytes(range(131, 251)) * 500)
            start = ",cpu-num=0" if "aarch64" in self.machine else ""
            options += ("-device", f"loader,file=flash,addr={self.flash},force-raw=on{start}",
                        "-device", f"loader,file=rubbish,addr={self.ram},force-raw=on")
        subprocess.run([*f"qemu-system-{self.machine}".split(), "-nodefaults", "-display", "none",
                        "-chardev", "file,id=log,path=log.txt",
                        "-semihosting-config", "enable=on,chardev=log", *options],
                       check=True, timeout=300, stdin=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL)
        return Path("log.txt").read_text()

    def instructions(self, program):
        self.run(program, "-singlestep", "-d", "exec,nochain", "-D", "trace")
        return Path("trace").read_bytes().count(b"\n")


def riscv(bits, flags):
    return Board(f"--target=riscv{bits}-unknown-elf -mcmodel=medany {flags}",
                 f"riscv{bits} -M virt -bios none", 0x80000000, 0x80400000)


def cortex_m(cpu, machine, flags=""):
    return Board(f"--target=arm-none-eabi -mcpu=cortex-{cpu} {flags}", f"arm -M {machine}",
                 0, 0x20000000)


RV32 = riscv(32, "-march=rv32imac")
RV64 = riscv(64, "")
CORTEX_M3 = cortex_m("m3", "mps2-an385")
AARCH64 = Board("--target=aarch64-none-elf -mstrict-align", "aarch64 -M virt -cpu cortex-a53",
                0x40400000, 0x40800000)
BOARDS = [RV32, RV64, CORTEX_M3, AARCH64]
