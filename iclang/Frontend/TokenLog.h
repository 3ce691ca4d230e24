//===- TokenLog.h - Records the preprocessed tokens -------------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_TOKENLOG_H
#define BISHENG_ICLANG_FRONTEND_TOKENLOG_H

#include "iclang/Frontend/Frontend.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace bisheng::iclang {

/// Has \p Clang fill in \p Result as it goes, the same whether or not a parser
/// takes its tokens. \p KeepsSpelling asks for Result.Spelling too.
/// It has to precede the loading of any precompiled header.
void recordTokens(const Job &J, clang::CompilerInstance &Clang,
                  Preprocessed &Result, bool KeepsSpelling);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_TOKENLOG_H
