//===- detect.c - Finds the level of the processor ------------------------===//
//
// The compiler puts this constructor into each object that chooses between
// versions, so no link needs a library for it. It may run before any other
// constructor, and calls nothing that a program could have replaced.
//
// Objects of different releases share the level, so a number never changes its
// meaning. bisheng-passes/Target/CpuLevels.cpp has the compiler's side.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN(readability-identifier-naming): these names are fixed.
extern unsigned char __bisheng_cpu_level __attribute__((visibility("hidden")));

// Weak, for a program that is linked without a C library.
extern char **environ __attribute__((weak));
// NOLINTEND(readability-identifier-naming)

static int hasAll(unsigned long Found, unsigned long Wanted) {
  return (Found & Wanted) == Wanted;
}

#ifdef __x86_64__

#include <cpuid.h>

static unsigned highestLevel(void) {
  enum { SseAndAvxState = 6 };
  unsigned A, B, C, D;
  __cpuid(0, A, B, C, D);
  if (A < 7)
    return 0;
  __cpuid(1, A, B, C, D);
  if (!hasAll(C, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_MOVBE |
                     bit_POPCNT | bit_OSXSAVE | bit_AVX | bit_F16C))
    return 0;
  // The system must save the wide registers.
  __asm__ volatile("xgetbv" : "=a"(A), "=d"(D) : "c"(0));
  if (!hasAll(A, SseAndAvxState))
    return 0;
  __cpuid_count(7, 0, A, B, C, D);
  if (!hasAll(B, bit_BMI | bit_AVX2 | bit_BMI2))
    return 0;
  __cpuid(0x80000001, A, B, C, D);
  return hasAll(C, bit_LZCNT);
}

#else

unsigned long getauxval(unsigned long Type) __attribute__((weak));

static unsigned highestLevel(void) {
  // Linux's AT_HWCAP and AT_HWCAP2, and their bits.
  enum { Capabilities = 16, MoreCapabilities = 26 };
  enum { Half = 3 << 9, Dot = 1 << 20, Sve = 1 << 22 };
  enum { I8mm = 1 << 13, Bf16 = 1 << 14 };
  if (!getauxval)
    return 0;
  unsigned long First = getauxval(Capabilities);
  if (!hasAll(First, Half | Dot))
    return 0;
  if (!hasAll(getauxval(MoreCapabilities), I8mm | Bf16))
    return 1;
  return hasAll(First, Sve) ? 3 : 2;
}

#endif

/// Any value but a digit asks for the baseline, and an empty one for nothing.
static unsigned allowedLevel(void) {
  for (char **Entry = &environ ? environ : 0; Entry && *Entry; ++Entry) {
    const char *Name = "BISHENG_CPU_LEVEL=", *Text = *Entry;
    while (*Name && *Name == *Text)
      ++Name, ++Text;
    if (!*Name && *Text)
      return *Text >= '0' && *Text <= '9' && !Text[1] ? *Text - '0' : 0;
  }
  return -1U;
}

void __bisheng_detect_cpu(void) {
  // ThinLTO keeps each module's call of this.
  if (__atomic_load_n(&__bisheng_cpu_level, __ATOMIC_RELAXED))
    return;
  unsigned Level = highestLevel(), Allowed = allowedLevel();
  __atomic_store_n(&__bisheng_cpu_level, Level < Allowed ? Level : Allowed,
                   __ATOMIC_RELAXED);
}
