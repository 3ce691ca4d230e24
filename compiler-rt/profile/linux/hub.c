//===- hub.c - Shares the signal among libraries and with the program -----===//

#include "hub.h"

int __real_sigaction(int Signal, const Action *New, Action *Old);
__attribute__((weak)) Handler __real_signal(int Signal, Handler New);
int mprotect(void *Start, size_t Size, int Rights);
int pthread_atfork(void (*)(void), void (*)(void), void (*)(void)); // NOLINT
__attribute__((weak)) int __register_atfork(void (*)(void), void (*)(void),
                                            void (*)(void), void *Library);

uint64_t bishengLockHub(Hub *Shared) {
  uint64_t Mask = setSignalMask(UINT64_MAX);
  if (Shared->Pid != processId()) // It was forked behind the C library's back.
    bishengRestartHub(Shared);
  ++Shared->Waiters;
  while (__c11_atomic_exchange(&Shared->Busy, 1, __ATOMIC_SEQ_CST)) {
    Time Moment = {0, 50000};
    SYSTEM_CALL(SysNanosleep, &Moment);
  }
  --Shared->Waiters;
  return Mask;
}

void bishengUnlockHub(Hub *Shared, uint64_t SignalMask) {
  Shared->Busy = 0;
  bishengServeRequests(Shared);
  setSignalMask(SignalMask);
}

/// The resident code that \p Run enters, if it does. The alignment keeps the
/// bytes that are read on the handler's own page.
static const Resident *asResident(Handler Run) {
  const Resident *Code = (const Resident *)Run;
  return isFunction(Run) && (uintptr_t)Run % _Alignof(Resident) == 0 &&
                 __builtin_memcmp(Code->Magic, HUB_MAGIC, 8) == 0
             ? Code
             : NULL;
}

// While a signal is ignored for a spawn, the action's unused mask leads to the
// hub. It holds a tag, and above that the resident code's address. The kernel
// clears bits 8 and 18, for SIGKILL and SIGSTOP.
enum { ParkedTag = 0x9A6A5, ParkedTagBits = 20 };

static int park(int Signal, const Resident *Code) {
  uint64_t Mask = (uint64_t)((uintptr_t)Code / _Alignof(Resident))
                      << ParkedTagBits |
                  ParkedTag;
  Action Parked = {.Run = IGNORE};
  __builtin_memcpy(Parked.Mask, &Mask, sizeof Mask);
  return __real_sigaction(Signal, &Parked, NULL);
}

static const Resident *installedFor(int Signal) {
  Action Current = {0};
  __real_sigaction(Signal, NULL, &Current);
  uint64_t Mask;
  __builtin_memcpy(&Mask, Current.Mask, sizeof Mask);
  if (Current.Run == IGNORE && Mask % (1 << ParkedTagBits) == ParkedTag)
    return asResident(
        (Handler)(uintptr_t)((Mask >> ParkedTagBits) * _Alignof(Resident)));
  return asResident(Current.Run);
}

/// Returns null where the system runs no code from anonymous memory.
static const Resident *copyResident(void) {
  size_t Size = OwnResidentEnd - (const char *)&OwnResident;
  Resident *Copy = mapMemory(Size, 0, -1);
  Hub *Shared = mapMemory(sizeof(Hub), 0, -1);
  if (Copy && Shared) {
    // A sanitizer's memcpy would take the section for too large an object.
    for (size_t I = 0; I < Size; ++I)
      ((volatile char *)Copy)[I] = ((const char *)&OwnResident)[I];
    Copy->HubOffset = (intptr_t)((uintptr_t)Shared - (uintptr_t)Copy);
    __builtin___clear_cache((char *)Copy, (char *)Copy + Size);
    if (mprotect(Copy, Size, MayRead | MayRun) == 0)
      return Copy;
  }
  if (Copy)
    SYSTEM_CALL(SysMunmap, Copy, Size);
  if (Shared)
    SYSTEM_CALL(SysMunmap, Shared, sizeof(Hub));
  return NULL;
}

/// Keeps this library loaded instead.
static const Resident *pinResident(void) {
  enum { Lazy = 1, OnlyIfLoaded = 4, NeverUnload = 0x1000 };
  LibraryInfo Self;
  if (dladdr && dlopen && dladdr(&OwnResident, &Self))
    dlopen(Self.Path, Lazy | OnlyIfLoaded | NeverUnload);
  return &OwnResident;
}

/// Installs our handler so that the program's, which it calls, sees the mask,
/// the stack and the interrupted calls that it asked for.
static int install(int Signal, const Resident *Code, const Action *Theirs,
                   Action *Replaced) {
  bool Ignores = Theirs->Run == IGNORE;
  if (Ignores && hubOf(Code)->Spawning)
    return park(Signal, Code);
  Action Ours = {.Flags = RESTARTS_CALLS};
  if (Ignores && Signal == ChildSignal)
    Ours.Flags |= REAPS_CHILDREN;
  if (isFunction(Theirs->Run))
    Ours = *Theirs;
  Ours.Run = (Handler)Code->OnSignal;
  Ours.Flags = (Ours.Flags | WANTS_INFO) & ~RUNS_ONCE;
  return __real_sigaction(Signal, &Ours, Replaced);
}

Hub *bishengOpenHub(int Signal) {
  const Resident *Code = installedFor(Signal);
  if (Code)
    return hubOf(Code);

  Code = copyResident();
  Code = Code ? Code : pinResident();
  Hub *Shared = hubOf(Code);
  bishengRestartHub(Shared);
  // glibc's pthread_atfork() lasts only as long as the library that calls it.
  void (*OnFork)(void) = (void (*)(void))Code->OnFork;
  if (__register_atfork)
    __register_atfork(NULL, NULL, OnFork, NULL);
  else
    pthread_atfork(NULL, NULL, OnFork);

  __real_sigaction(Signal, NULL, &Shared->Theirs);
  return install(Signal, Code, &Shared->Theirs, &Shared->Theirs) ? NULL
                                                                 : Shared;
}

static void countSpawn(int Signal, const Resident *Code, int Change) {
  Hub *Shared = hubOf(Code);
  // The child of a vfork has handlers of its own, but its parent's memory.
  if (Shared->Pid != processId()) {
    if (Shared->Theirs.Run == IGNORE)
      Change > 0 ? park(Signal, Code)
                 : install(Signal, Code, &Shared->Theirs, NULL);
    return;
  }
  uint64_t Mask = bishengLockHub(Shared);
  Shared->Spawning += Change;
  if (Shared->Theirs.Run == IGNORE && installedFor(Signal) == Code)
    install(Signal, Code, &Shared->Theirs, NULL);
  bishengUnlockHub(Shared, Mask);
}

void bishengBeginSpawn(Spawn *State) {
  // The C library refuses to tell of the signals that it reserves.
  int Errno = *__errno_location();
  for (int Signal = 1; Signal <= LastSignal; ++Signal)
    if ((State->Hubs[Signal] = installedFor(Signal)))
      countSpawn(Signal, State->Hubs[Signal], 1);
  *__errno_location() = Errno;
}

void bishengEndSpawn(const Spawn *State) {
  for (int Signal = 1; Signal <= LastSignal; ++Signal)
    if (State->Hubs[Signal])
      countSpawn(Signal, State->Hubs[Signal], -1);
}

// The link sends its own calls that set a handler here. They are weak because
// a test's mock may use the same names.

__attribute__((weak)) int __wrap_sigaction(int Signal, const Action *New,
                                           Action *Old) {
  const Resident *Code = installedFor(Signal);
  // The child of a vfork has handlers of its own, but its parent's memory.
  if (!Code || hubOf(Code)->Pid != processId())
    return __real_sigaction(Signal, New, Old);

  Hub *Shared = hubOf(Code);
  uint64_t Mask = bishengLockHub(Shared);
  Action Before = Shared->Theirs;
  if (New && asResident(New->Run) != Code) {
    Shared->Theirs = *New;
    install(Signal, Code, New, NULL);
  }
  bishengUnlockHub(Shared, Mask);
  if (Old)
    *Old = Before;
  return 0;
}

static Handler setHandler(int Signal, Handler Run, unsigned Flags) {
  Action New = {.Run = Run, .Flags = Flags}, Old;
  return __wrap_sigaction(Signal, &New, &Old) ? (Handler)-1 : Old.Run;
}

__attribute__((weak)) Handler __wrap_signal(int Signal, Handler New) {
  return installedFor(Signal) ? setHandler(Signal, New, RESTARTS_CALLS)
                              : __real_signal(Signal, New);
}

/// What glibc makes of signal() in strict C.
__attribute__((weak)) Handler __wrap___sysv_signal(int Signal, Handler New) {
  return setHandler(Signal, New, RUNS_ONCE | MAY_NEST);
}
