//===- settings.h - What a link tells the signal runtime --------*- C -*-===//
//
// The linker includes this too. It defines the symbol BISHENG_SETTINGS at that
// distance from BISHENG_NO_SETTINGS which is the signal's number plus flags.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PROFILE_LINUX_SETTINGS_H
#define BISHENG_PROFILE_LINUX_SETTINGS_H

#define BISHENG_SETTINGS "__bisheng_profile_settings"
#define BISHENG_NO_SETTINGS "__bisheng_profile_no_settings"

/// Holds resident.c, and so marks a library that has the runtime.
#define BISHENG_RESIDENT_SECTION "bisheng_resident"

enum {
  DefaultProfileSignal = 12,
  /// The runtime was the linker's idea. It may have seen counters only in a
  /// member of an archive that the link then left out.
  RuntimeNotAskedFor = 128,
  /// The C library is musl, and the system OHOS.
  OnMusl = 256,
  OnOhos = 512,
  SignalBits = RuntimeNotAskedFor - 1
};

/// Returns the number of the signal that \p Text names, 0 for "none", or -1.
static inline int parseProfileSignal(const char *Text) {
  // The same on x86-64 and Arm. The gaps are the signals that will not do.
  static const char Names[][7] = {
      "none", "HUP",  "INT",    "QUIT", "",      "",     "",     "",
      "",     "",     "USR1",   "",     "USR2",  "PIPE", "ALRM", "TERM",
      "",     "CHLD", "CONT",   "",     "TSTP",  "TTIN", "TTOU", "URG",
      "XCPU", "",     "VTALRM", "PROF", "WINCH", "IO",   "PWR"};
  enum { FirstRealTime = 34, LastRealTime = 64 };
  int Known = sizeof Names / sizeof *Names;

  int Number = 0;
  const char *Digit = Text;
  while (*Digit >= '0' && *Digit <= '9' && Number <= LastRealTime)
    Number = Number * 10 + (*Digit++ - '0');
  if (Digit != Text && !*Digit)
    return (Number < Known ? Names[Number][0]
                           : Number >= FirstRealTime && Number <= LastRealTime)
               ? Number
               : -1;

  if (__builtin_strncmp(Text, "SIG", 3) == 0)
    Text += 3;
  for (Number = 0; *Text && Number < Known; ++Number)
    if (__builtin_strcmp(Text, Names[Number]) == 0)
      return Number;
  return -1;
}

/// Why what parseProfileSignal() returned will not do under \p Flags, if so.
static inline const char *problemWithSignal(int Signal, int Flags) {
  enum { LastOfMusl = 34, LastOfOhos = 45 };
  if (Signal < 0)
    return "expected none, or the name or number of a signal that can be "
           "caught and is not a fault";
  if ((Flags & OnOhos) && Signal >= LastOfMusl && Signal <= LastOfOhos)
    return "OHOS reserves signals 32 to 45";
  if ((Flags & OnMusl) && Signal == LastOfMusl)
    return "musl reserves signals 32 to 34";
  return 0; // NOLINT(modernize-use-nullptr): C includes this too.
}

#endif // BISHENG_PROFILE_LINUX_SETTINGS_H
