//===- system.h - The little of Linux that the runtime needs ----*- C -*-===//
//
// glibc and musl agree on all of this, so one build serves both and needs the
// headers of neither. System calls are made directly: that leaves errno alone,
// is no cancellation point, and passes by functions that the program replaces.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PROFILE_LINUX_SYSTEM_H
#define BISHENG_PROFILE_LINUX_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#define BY_CPU(X86, AArch64, Arm) X86
#elif defined(__aarch64__)
#define BY_CPU(X86, AArch64, Arm) AArch64
#else
#define BY_CPU(X86, AArch64, Arm) Arm
#endif

enum {
  SysClockGetTime = BY_CPU(228, 113, 263),
  SysClose = BY_CPU(3, 57, 6),
  SysGetPid = BY_CPU(39, 172, 20),
  SysMkdirAt = BY_CPU(258, 34, 323),
  SysMmap = BY_CPU(9, 222, 192),
  SysMunmap = BY_CPU(11, 215, 91),
  SysNanosleep = BY_CPU(35, 101, 162),
  SysOpenAt = BY_CPU(257, 56, 322),
  SysRenameAt = BY_CPU(264, 38, 329),
  SysSeek = BY_CPU(8, 62, 19),
  SysSignalMask = BY_CPU(14, 135, 175),
  SysUnlinkAt = BY_CPU(263, 35, 328),
  SysWrite = BY_CPU(1, 64, 4),
};

enum { AtCwd = -100, LongestPath = 4096 };
enum { OpenWrite = 01, OpenCreate = 0100, OpenNew = 0200 };
enum { OpenCloseOnExec = 02000000 };
enum { MayRead = 1, MayWrite = 2, MayRun = 4 };
enum { MapPrivate = 2, MapAnonymous = 0x20, MapPopulate = 0x8000 };
enum { NoSuchFile = 2, OutOfMemory = 12, NameTooLong = 36 };

/// The resident code can call nothing outside its own section.
#define INLINE static inline __attribute__((always_inline))

/// Returns the result, or minus the error's number.
INLINE long systemCall(long Number, long A, long B, long C, long D, long E) {
#if defined(__x86_64__)
  register long R10 __asm__("r10") = D, R8 __asm__("r8") = E;
  register long R9 __asm__("r9") = 0;
  __asm__ volatile("syscall"
                   : "+a"(Number)
                   : "D"(A), "S"(B), "d"(C), "r"(R10), "r"(R8), "r"(R9)
                   : "rcx", "r11", "memory");
  return Number;
#else
#define REGISTER(N, Value)                                                     \
  register long R##N __asm__(BY_CPU(, "x", "r") #N) = Value
  REGISTER(0, A);
  REGISTER(1, B);
  REGISTER(2, C);
  REGISTER(3, D);
  REGISTER(4, E);
  REGISTER(5, 0);
  register long Call __asm__(BY_CPU(, "x8", "r7")) = Number;
  __asm__ volatile("svc 0"
                   : "+r"(R0)
                   : "r"(Call), "r"(R1), "r"(R2), "r"(R3), "r"(R4), "r"(R5)
                   : "memory");
  return R0;
#endif
}

#define SYSTEM_CALL_(Number, A, B, C, D, E, ...)                               \
  systemCall(Number, (long)(A), (long)(B), (long)(C), (long)(D), (long)(E))
#define SYSTEM_CALL(...) SYSTEM_CALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

INLINE int processId(void) { return (int)SYSTEM_CALL(SysGetPid); }

/// Returns the mask that it replaces.
INLINE uint64_t setSignalMask(uint64_t Blocked) {
  enum { Replace = 2 };
  uint64_t Before = 0;
  SYSTEM_CALL(SysSignalMask, Replace, &Blocked, &Before, sizeof Blocked);
  return Before;
}

/// Maps \p File, or zeros if that is -1. Returns null if it cannot.
INLINE void *mapMemory(size_t Size, int Flags, long File) {
  long Start =
      SYSTEM_CALL(SysMmap, 0, Size, MayRead | MayWrite,
                  Flags | MapPrivate | (File < 0 ? MapAnonymous : 0), File);
  return (unsigned long)Start > -4096UL ? NULL : (void *)Start;
}

typedef struct {
  unsigned long Seconds, Nanoseconds;
} Time;

typedef void (*Handler)(int Signal, void *Info, void *Context);

/// The C library's struct sigaction.
typedef struct {
  Handler Run;
  unsigned long Mask[128 / sizeof(long)];
  unsigned Flags;
  void (*Restorer)(void);
} Action;

enum { ChildSignal = 17, LastSignal = 64 };

#define IGNORE ((Handler)1)
#define REAPS_CHILDREN 0x2U
#define WANTS_INFO 0x4U
#define ON_OTHER_STACK 0x08000000U
#define RESTARTS_CALLS 0x10000000U
#define MAY_NEST 0x40000000U
#define RUNS_ONCE 0x80000000U

/// Whether \p Run is neither SIG_DFL nor SIG_IGN.
INLINE bool isFunction(Handler Run) { return (uintptr_t)Run > 1; }

/// The C library's Dl_info.
typedef struct {
  const char *Path;
  void *Unused[3];
} LibraryInfo;

int *__errno_location(void);

// A static program has neither.
__attribute__((weak)) int dladdr(const void *Address, LibraryInfo *Info);
__attribute__((weak)) void *dlopen(const char *Path, int Mode);

#endif // BISHENG_PROFILE_LINUX_SYSTEM_H
