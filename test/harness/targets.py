"""The machines that code is built for, and how to run it here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    architecture: str
    flags: tuple[str, ...] = ()
    emulator: tuple[str, ...] = ()
    # For each level that code may have a version for, the processors that run what
    # the usual one does not.
    other_processors: tuple[tuple[str, tuple[str, ...]], ...] = ()


AARCH64_ROOT = "/usr/aarch64-linux-gnu"
# It faults where a processor does not: QEMU 7 reads 16 bytes for cvtdq2pd's 8.
OLDEST_X86_64 = ("qemu-x86_64", "-cpu", "qemu64")


def _aarch64(processor: str) -> tuple[str, ...]:
    # Pointer authentication is slow to emulate.
    return ("qemu-aarch64", "-cpu", processor.replace("max", "max,pauth=off"), "-L", AARCH64_ROOT)


SSE2 = Target("sse2", "x86-64", other_processors=(
    ("avx2", ("env", "BISHENG_CPU_LEVEL=0")), ("avx2", OLDEST_X86_64)))
AVX2 = Target("avx2", "x86-64", ("-march=x86-64-v3",))
AARCH64 = Target("aarch64", "aarch64", ("--target=aarch64-linux-gnu",), _aarch64("cortex-a53"),
                 (("dotprod", _aarch64("cortex-a76")), ("i8mm", _aarch64("max,sve=off")),
                  ("sve", _aarch64("max,sve256=on"))))
NEWEST_AARCH64 = Target("newest-aarch64", "aarch64", AARCH64.flags, _aarch64("max,sve128=on"))
SVE2 = Target("sve2", "aarch64", (*AARCH64.flags, "-march=armv9-a"), _aarch64("max,sve256=on"))
# QEMU 7 faults on the unused lanes of AVX's masked moves, so this stays at SSE2.
I686 = Target("i686", "x86",
              ("--target=i686-linux-gnu", "-msse2", "-mfpmath=sse"), ("qemu-i386",))
ARM32 = Target("arm32", "arm", ("--target=armv7a-linux-gnueabihf", "-mfpu=neon"),
               ("qemu-arm", "-L", "/usr/arm-linux-gnueabihf"))

# Code for these is built and not run.
AVX512 = Target("avx512", "x86-64", ("-march=x86-64-v4",))
OHOS = Target("ohos", "aarch64", ("--target=aarch64-linux-ohos",))
