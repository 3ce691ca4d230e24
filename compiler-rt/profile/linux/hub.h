//===- hub.h - What the libraries of a process share ------------*- C -*-===//
//
// Each instrumented library or executable, a "member", has its own hidden copy
// of the runtime. The first to start makes a hub and installs its handler. The
// others find the hub through the installed handler, and join it.
//
// The hub and its handler outlive every member. A thread may be on the
// handler's first instruction while another thread unloads a library, and the
// program may have saved the handler's address.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PROFILE_LINUX_HUB_H
#define BISHENG_PROFILE_LINUX_HUB_H

#include "../records.h"
#include "settings.h"
#include "system.h"

/// Libraries from different releases can meet in a process. Change the digit
/// with any of these structures; each release then has its own hub.
#define HUB_MAGIC "bsprof-2"

typedef struct Member {
  struct Member *Next;
  /// Writes the counts since the last dump. Safe in a signal handler.
  void (*Dump)(void);
  /// Forgets the counts so far, in the child of a fork.
  void (*Restart)(void);
} Member;

typedef struct {
  /// Guards the members and what they do. Whoever holds it has signals blocked
  /// and waits for no other lock. A handler never waits for it: it leaves a
  /// request, which the holder serves.
  _Atomic int Busy, Waiters, Requested;
  /// The process that this describes, and one that was signalled before it
  /// could say so: a new child, or the child of a vfork.
  _Atomic int Pid, EarlyPid;
  Time Launch;
  Member *Members;
  bool HasDumped;
  /// What the program wants done with the signal.
  Action Theirs;
  /// How many threads are starting another program.
  int Spawning;
} Hub;

/// The start of the resident code, which works at any address.
typedef struct __attribute__((aligned(64))) {
  char OnSignal[16];
  char OnFork[16];
  char Magic[8];
  intptr_t HubOffset;
} Resident;

extern const Resident OwnResident SYMBOL("__bisheng_profile_resident");
extern const char OwnResidentEnd[] SYMBOL("__stop_" BISHENG_RESIDENT_SECTION);

INLINE Hub *hubOf(const Resident *Code) {
  return (Hub *)((uintptr_t)Code + Code->HubOffset);
}

/// Makes the dumps that are due, unless another thread is going to.
HIDDEN void bishengServeRequests(Hub *Shared);

/// Makes a new child's hub its own.
HIDDEN void bishengRestartHub(Hub *Shared);

/// Returns the hub that handles \p Signal, made if need be, or else null.
HIDDEN Hub *bishengOpenHub(int Signal);

/// Goes around a call that starts another program. That inherits SIG_IGN but no
/// handler, so a signal that this program ignores is really ignored meanwhile.
typedef struct {
  const Resident *Hubs[LastSignal + 1];
} Spawn;
HIDDEN void bishengBeginSpawn(Spawn *State);
HIDDEN void bishengEndSpawn(const Spawn *State);

/// Returns what to pass to bishengUnlockHub().
HIDDEN uint64_t bishengLockHub(Hub *Shared);
HIDDEN void bishengUnlockHub(Hub *Shared, uint64_t SignalMask);

#endif // BISHENG_PROFILE_LINUX_HUB_H
