//===- resident.c - The code that stays when libraries go -----------------===//
//
// hub.c copies this section to memory of its own, so nothing here may refer to
// anything outside it.
//
//===----------------------------------------------------------------------===//

#include "hub.h"

#define RESIDENT                                                               \
  __attribute__((section(BISHENG_RESIDENT_SECTION), used, noinline))

/// Serves if the code has to run where it is.
static Hub OwnHub __attribute__((used));

// A Resident. Each entry adds the structure's address to the arguments.
// clang-format off
__asm__(".pushsection " BISHENG_RESIDENT_SECTION ", \"ax\", %progbits\n"
        ".balign 64\n"
        ".globl __bisheng_profile_resident\n"
        ".hidden __bisheng_profile_resident\n"
        "__bisheng_profile_resident:\n"
        "1:\n"
        BY_CPU("endbr64; lea 1b(%rip), %rcx; jmp onSignal\n",
               "bti c; adr x3, 1b; b onSignal\n",
               "adr r3, 1b; b onSignal\n")
        ".org 1b + 16\n"
        BY_CPU("endbr64; lea 1b(%rip), %rdi; jmp onFork\n",
               "bti c; adr x0, 1b; b onFork\n",
               "adr r0, 1b; b onFork\n")
        ".org 1b + 32\n"
        ".ascii \"" HUB_MAGIC "\"\n"
        ".dc.a OwnHub - 1b\n"
        ".popsection");
// clang-format on

RESIDENT void bishengServeRequests(Hub *Shared) {
  uint64_t Mask = setSignalMask(UINT64_MAX);
  while (Shared->Requested && !Shared->Waiters &&
         !__c11_atomic_exchange(&Shared->Busy, 1, __ATOMIC_SEQ_CST)) {
    if (__c11_atomic_exchange(&Shared->Requested, 0, __ATOMIC_SEQ_CST))
      for (Member *Each = Shared->Members; Each; Each = Each->Next)
        Each->Dump();
    Shared->Busy = 0;
  }
  setSignalMask(Mask);
}

RESIDENT void bishengRestartHub(Hub *Shared) {
  Shared->Busy = Shared->Waiters = Shared->Requested = 0;
  Shared->Spawning = 0;
  SYSTEM_CALL(SysClockGetTime, 0, &Shared->Launch);
  for (Member *Each = Shared->Members; Each; Each = Each->Next)
    Each->Restart();
  Shared->Pid = processId();
  if (__c11_atomic_exchange(&Shared->EarlyPid, 0, __ATOMIC_SEQ_CST) ==
      Shared->Pid) {
    Shared->Requested = 1;
    bishengServeRequests(Shared);
  }
}

RESIDENT static void onFork(const Resident *Code) {
  bishengRestartHub(hubOf(Code));
}

RESIDENT static void onSignal(int Signal, void *Info, void *Context,
                              const Resident *Code) {
  Hub *Shared = hubOf(Code);
  int Pid = processId();
  if (Pid == Shared->Pid) {
    Shared->Requested = 1;
    bishengServeRequests(Shared);
  } else {
    Shared->EarlyPid = Pid;
  }

  Handler Theirs = __atomic_load_n(&Shared->Theirs.Run, __ATOMIC_ACQUIRE);
  if (!isFunction(Theirs))
    return;
  if (Shared->Theirs.Flags & RUNS_ONCE)
    Shared->Theirs.Run = NULL;
  // As a tail call, this leaves no frame that an unwinder cannot read.
  Theirs(Signal, Info, Context);
}
