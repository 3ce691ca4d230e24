//===- TargetQueries.h - A target's CPUs and extensions ---------*- C++ -*-===//

#ifndef BISHENG_CLANG_TARGETQUERIES_H
#define BISHENG_CLANG_TARGETQUERIES_H

#include <optional>

namespace clang {
class CompilerInvocation;
} // namespace clang

namespace bisheng {

/// Answers --print-supported-cpus, --print-supported-extensions or
/// --print-enabled-extensions. Returns the exit code if one of them was asked.
std::optional<int> answerTargetQuery(const clang::CompilerInvocation &Asked);

} // namespace bisheng

#endif // BISHENG_CLANG_TARGETQUERIES_H
