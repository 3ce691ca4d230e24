//===- Variables.h - The environment variables that we read -----*- C++ -*-===//
//
// "bisheng optimize" and "bisheng bisect" reach the compiler by these, whatever
// the build system.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_SUPPORT_VARIABLES_H
#define BISHENG_PASSES_SUPPORT_VARIABLES_H

namespace bisheng {

/// Options that the driver puts before and after those of its command line.
constexpr const char *FirstFlagsVariable = "BISHENG_FLAGS_FIRST";
constexpr const char *LastFlagsVariable = "BISHENG_FLAGS_LAST";

/// A file that gets a line "<transformation> <function>" for each change.
constexpr const char *ChangeLogVariable = "BISHENG_CHANGE_LOG";

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_VARIABLES_H
