"""The machines that code is built for, and how to run it here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    architecture: str
    flags: tuple[str, ...] = ()
    emulator: tuple[str, ...] = ()


AARCH64_ROOT = "/usr/aarch64-linux-gnu"

SSE2 = Target("sse2", "x86-64")
AVX2 = Target("avx2", "x86-64", ("-march=x86-64-v3",))
# Pointer authentication, which QEMU's default processor has, is slow to emulate.
AARCH64 = Target("aarch64", "aarch64", ("--target=aarch64-linux-gnu",),
                 ("qemu-aarch64", "-cpu", "cortex-a72", "-L", AARCH64_ROOT))
SVE2 = Target("sve2", "aarch64", (*AARCH64.flags, "-march=armv9-a"),
              ("qemu-aarch64", "-cpu", "max,pauth=off,sve256=on", "-L", AARCH64_ROOT))
# QEMU 7 faults on the unused lanes of AVX's masked moves, so this stays at SSE2.
I686 = Target("i686", "x86",
              ("--target=i686-linux-gnu", "-msse2", "-mfpmath=sse"), ("qemu-i386",))
ARM32 = Target("arm32", "arm",
               ("--target=armv7a-linux-gnueabihf", "-mfpu=neon"), ("qemu-arm",))

# Code for these is built and not run.
AVX512 = Target("avx512", "x86-64", ("-march=x86-64-v4",))
OHOS = Target("ohos", "aarch64", ("--target=aarch64-linux-ohos",))
