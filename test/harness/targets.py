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
ARM32 = Target("arm32", "arm",
               ("--target=armv7a-linux-gnueabihf", "-mfpu=neon"), ("qemu-arm",))
