//===- names.h - Where a library's dumps go ---------------------*- C -*-===//

#ifndef BISHENG_PROFILE_LINUX_NAMES_H
#define BISHENG_PROFILE_LINUX_NAMES_H

#include "hub.h"

/// A string that is built without the C library.
typedef struct {
  size_t Length;
  bool IsCut;
  char Chars[LongestPath];
} Text;

HIDDEN void bishengClearText(Text *Out);
HIDDEN void bishengAddText(Text *Out, const char *Chars);
HIDDEN void bishengAddNumber(Text *Out, unsigned Number, unsigned Digits);

/// Finds out which library this is. Not for a signal handler.
HIDDEN void bishengIdentifyLibrary(void);

/// Has dumps go beside \p Path, the file that upstream would write.
HIDDEN void bishengNameAfter(const char *Path);

/// Sets \p Out to the path of this library's file for this launch. \p Kind goes
/// before the name.
HIDDEN void bishengMakePath(Text *Out, const Hub *Shared, const char *Kind);

#endif // BISHENG_PROFILE_LINUX_NAMES_H
