//===- window.h - One library's counts since its last dump ------*- C -*-===//
//
// All of this is safe in a signal handler, and needs the hub's lock.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PROFILE_LINUX_WINDOW_H
#define BISHENG_PROFILE_LINUX_WINDOW_H

#include "../records.h"

/// Replaces the file at \p Path with the counts so far, by way of \p Draft, and
/// starts the next window. Otherwise returns an error's number, and the window
/// stays open.
HIDDEN int bishengWriteWindow(const char *Path, char *Draft);

/// Starts the next window without writing this one.
HIDDEN void bishengDropWindow(void);

/// Frees our memory. The window then reaches back to when the counts were zero.
HIDDEN void bishengForgetWindows(void);

#endif // BISHENG_PROFILE_LINUX_WINDOW_H
