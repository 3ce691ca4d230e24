//===- text.h - The profile text that bare metal prints ---------*- C -*-===//
//
// llvm-profdata includes this too. docs/development/formats.md describes the
// format. Users store it, so a change needs a new version, and the old one must
// still be read.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PROFILE_BAREMETAL_TEXT_H
#define BISHENG_PROFILE_BAREMETAL_TEXT_H

#define PROFILE_TEXT_BEGIN "====LLVMProfilingData:begin===="
#define PROFILE_TEXT_END "====LLVMProfilingData:end===="
#define PROFILE_TEXT_VERSION_IS "~version "
#define PROFILE_TEXT_VERSION "1"

enum {
  /// Starts the part of a line that is ours.
  ProfileTextMark = '~',
  ProfileTextDataBytes = 45,
  ProfileTextCheckBytes = 3,
  /// In place of a dump's number, which is otherwise positive.
  ProfileTextNotInitialized = 0,
};

/// What comes next.
enum {
  ProfileTextNoMoreFunctions,
  ProfileTextFunction,
  ProfileTextFunctionWithExtras,
};

#endif // BISHENG_PROFILE_BAREMETAL_TEXT_H
