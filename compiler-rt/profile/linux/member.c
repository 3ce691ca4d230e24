//===- member.c - A library's profile, from loading to unloading ----------===//
//
// The link sends upstream's start-up here. Until a signal has been dumped, the
// end is upstream's too. After that, what is left when a library is unloaded or
// the process exits goes to a file of its own, the remainder. A library that is
// loaded again takes its remainder back, so the next dump has the whole window.
//
//===----------------------------------------------------------------------===//

#include "names.h"
#include "settings.h"
#include "upstream.h"
#include "window.h"

int __cxa_atexit(void (*Run)(void *), void *Argument, void *Library);
extern char ThisLibrary SYMBOL("__dso_handle");
char *getenv(const char *Name);
void free(void *Block);
HIDDEN void __real___llvm_profile_initialize(void);
HIDDEN void __real___llvm_profile_set_filename(const char *Pattern);
HIDDEN void __real___llvm_profile_reset_counters(void);

const char NoSettings SYMBOL(BISHENG_NO_SETTINGS) = 0;
extern const char Settings SYMBOL(BISHENG_SETTINGS);

static const char Remainder[] = "remainder_";

/// Null unless this library takes a signal.
static Hub *Shared;
static Member Self;
static bool WritesNothing, TookRemainder;
/// Too large for the stack of a handler. The hub's lock guards them.
static Text Path, Scratch;

static void startComplaint(const char *First, const char *Second,
                           const char *Third) {
  bishengClearText(&Scratch);
  bishengAddText(&Scratch, "LLVM Profile Error: ");
  bishengAddText(&Scratch, First);
  bishengAddText(&Scratch, Second);
  bishengAddText(&Scratch, Third);
}

static void sendComplaint(void) {
  bishengAddText(&Scratch, "\n");
  SYSTEM_CALL(SysWrite, 2, Scratch.Chars, Scratch.Length);
}

/// strerror() may allocate.
static const char *describe(int Error) {
  static const char *const Common[] = {
      [1] = "Operation not permitted",  [2] = "No such file or directory",
      [12] = "Out of memory",           [13] = "Permission denied",
      [20] = "Not a directory",         [21] = "Is a directory",
      [24] = "Too many open files",     [27] = "File too large",
      [28] = "No space left on device", [30] = "Read-only file system",
      [36] = "File name too long"};
  return (size_t)Error < sizeof Common / sizeof *Common && Common[Error]
             ? Common[Error]
             : "System error";
}

static bool writeWindow(const char *Kind, const char *Consequence) {
  if (WritesNothing)
    return false;
  bishengMakePath(&Path, Shared, Kind);
  bishengMakePath(&Scratch, Shared, ".");
  bishengAddText(&Scratch, ".tmp");
  int Error = Path.IsCut || Scratch.IsCut
                  ? NameTooLong
                  : bishengWriteWindow(Path.Chars, Scratch.Chars);
  if (!Error)
    return true;
  startComplaint("Failed to write file \"", Path.Chars, "\": ");
  bishengAddText(&Scratch, describe(Error));
  bishengAddText(&Scratch, " (errno ");
  bishengAddNumber(&Scratch, Error, 1);
  bishengAddText(&Scratch, ")");
  bishengAddText(&Scratch, Consequence);
  sendComplaint();
  return false;
}

static void dump(void) {
  if (!writeWindow("", ". The counts are kept for the next dump."))
    return;
  Shared->HasDumped = true;
  if (TookRemainder) {
    bishengMakePath(&Path, Shared, Remainder);
    SYSTEM_CALL(SysUnlinkAt, AtCwd, Path.Chars);
    TookRemainder = false;
  }
}

/// Allocates nothing, unless the compiler was told to leave out the value pool.
static void takeRemainder(void) {
  enum { FromEnd = 2 };
  bishengMakePath(&Path, Shared, Remainder);
  long File = SYSTEM_CALL(SysOpenAt, AtCwd, Path.Chars, OpenCloseOnExec);
  if (File < 0)
    return;
  long Size = SYSTEM_CALL(SysSeek, File, 0, FromEnd);
  const char *Profile = Size > 0 ? mapMemory(Size, 0, File) : NULL;
  SYSTEM_CALL(SysClose, File);
  if (!Profile)
    return;
  VPMergeHook = lprofMergeValueProfData;
  TookRemainder = __llvm_profile_check_compatibility(Profile, Size) == 0 &&
                  __llvm_profile_merge_from_buffer(Profile, Size) == 0;
  SYSTEM_CALL(SysMunmap, Profile, Size);
}

static void followUpstreamsName(void) {
  char *Name = __llvm_profile_get_filename();
  uint64_t Mask = bishengLockHub(Shared);
  bishengNameAfter(Name);
  WritesNothing = __builtin_strcmp(Name, "/dev/null") == 0;
  bishengUnlockHub(Shared, Mask);
  if (*Name)
    free(Name);
}

static void leave(void *Joined) {
  Hub *Left = Joined;
  uint64_t Mask = bishengLockHub(Left);
  Member **Link = &Left->Members;
  while (*Link != &Self)
    Link = &(*Link)->Next;
  *Link = Self.Next;
  bool HasDumped = Left->HasDumped;
  if (HasDumped)
    writeWindow(Remainder, "");
  bishengForgetWindows();
  bishengUnlockHub(Left, Mask);
  if (!HasDumped)
    __llvm_profile_write_file();
}

static void join(void) {
  bishengIdentifyLibrary();
  followUpstreamsName();
  uint64_t Mask = bishengLockHub(Shared);
  if (Shared->HasDumped)
    takeRemainder();
  Self = (Member){Shared->Members, dump, bishengDropWindow};
  // Another thread may fork at any moment.
  __atomic_store_n(&Shared->Members, &Self, __ATOMIC_RELEASE);
  bishengUnlockHub(Shared, Mask);
  // OHOS unloads a library without running what it gave to atexit().
  __cxa_atexit(leave, Shared, &ThisLibrary);
}

static int chooseSignal(int Linked) {
  const char *Name = getenv("BISHENG_PROFILE_SIGNAL");
  if (!Name || !*Name)
    return Linked & SignalBits;
  int Signal = parseProfileSignal(Name);
  const char *Problem = problemWithSignal(Signal, Linked);
  if (!Problem)
    return Signal;
  startComplaint("Ignoring BISHENG_PROFILE_SIGNAL=", Name, ": ");
  bishengAddText(&Scratch, Problem);
  sendComplaint();
  return Linked & SignalBits;
}

static void start(int Signal) {
  if (Signal) {
    __llvm_profile_initialize_file();
    // In continuous mode the counters are in the file already.
    if (__llvm_profile_is_continuous_mode_enabled())
      return;
    Shared = bishengOpenHub(Signal);
  }
  if (!Shared) {
    __real___llvm_profile_initialize();
    return;
  }
  lprofSetupValueProfiler();
  join();
}

void __wrap___llvm_profile_initialize(void) {
  int Errno = *__errno_location();
  int Linked = (int)((uintptr_t)&Settings - (uintptr_t)&NoSettings);
  if (Shared)
    return;
  if (__llvm_profile_begin_counters() != __llvm_profile_end_counters())
    start(chooseSignal(Linked));
  else if (!(Linked & RuntimeNotAskedFor))
    start(0);
  *__errno_location() = Errno;
}

void __wrap___llvm_profile_set_filename(const char *Pattern) {
  __real___llvm_profile_set_filename(Pattern);
  if (Shared)
    followUpstreamsName();
}

void __wrap___llvm_profile_reset_counters(void) {
  uint64_t Mask = Shared ? bishengLockHub(Shared) : 0;
  __real___llvm_profile_reset_counters();
  if (Shared) {
    bishengForgetWindows();
    bishengUnlockHub(Shared, Mask);
  }
}
