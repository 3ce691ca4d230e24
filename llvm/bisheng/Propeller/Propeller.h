//===- Propeller.h - Labelling code, and laying it out ----------*- C++ -*-===//
//
// The entry points of -fpropeller-label and -fpropeller-optimize. They act on
// pipelineSettings().Link, in a compile as in an LTO back end.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_PROPELLER_PROPELLER_H
#define BISHENG_LLVM_PROPELLER_PROPELLER_H

#include "llvm/Support/Caching.h"

namespace llvm {
class AsmPrinter;
class Module;
class TargetOptions;
} // namespace llvm

namespace bisheng {
class Options;
} // namespace bisheng

namespace bisheng::propeller {

class Layout;

/// Puts what \p Given asks for into pipelineSettings().
llvm::Error configure(const Options &Given);

/// The layout of this compile or link, or null.
const Layout *chosenLayout();

/// Adds our pass to every code generator. Call it once, from main().
void registerWithCodeGenerator();

/// Called before \p Printer starts on a module.
void extendPrinter(llvm::AsmPrinter &Printer);

/// Lets the functions of \p M remember their source file when full LTO merges
/// them with others.
void recordSource(llvm::Module &M);

/// Tells saltCache() the source file of a ThinLTO module.
void noteModule(llvm::StringRef Name, llvm::StringRef Source);

/// Adds to each module's key the part of the layout that it can depend on.
llvm::FileCache saltCache(llvm::FileCache Cache);

/// What upstream leaves out of ThinLTO's cache key: its own options for block
/// sections, and the content of their list.
std::string describeBlockSections(const llvm::TargetOptions &Target);

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_PROPELLER_PROPELLER_H
