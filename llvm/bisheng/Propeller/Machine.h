//===- Machine.h - Propeller's steps in the code generator ------*- C++ -*-===//

#ifndef BISHENG_LLVM_PROPELLER_MACHINE_H
#define BISHENG_LLVM_PROPELLER_MACHINE_H

#include "llvm/bisheng/Propeller/Labels.h"
#include "llvm/bisheng/Propeller/Layout.h"

namespace llvm {
class AsmPrinter;
class MachineBasicBlock;
class MachineFunction;
} // namespace llvm

namespace bisheng::propeller {

inline constexpr const char *RemarkName = "bisheng-propeller";

/// A function as it stands where layouts are applied. A labelled build and the
/// build that follows it see the same code there.
struct Survey {
  const llvm::MachineFunction *Function = nullptr;
  llvm::StringRef Source;
  std::string Name;
  uint64_t Shape = 0;
  std::vector<const llvm::MachineBasicBlock *> Blocks;
  std::vector<BlockFacts> Facts;
  /// The layout that it was given.
  const FunctionLayout *Applied = nullptr;
};

/// Fills in Shape, Blocks and Facts. Debug information has no bearing on them.
void surveyCode(const llvm::MachineFunction &MF, Survey &Found);

/// Follows \p Wanted as far as unwind tables and relocations allow.
void arrangeBlocks(llvm::MachineFunction &MF, const FunctionLayout &Wanted);

/// An offset of zero in an exception table stands for "no landing pad", so this
/// puts a no-op before a pad that has no code before it in its section.
void guardLandingPads(llvm::MachineFunction &MF);

/// Makes \p Printer write each function's marker, and labels if \p Labels.
/// \p Latest is the function that it is about to print.
void addAnnotator(llvm::AsmPrinter &Printer, const Survey &Latest, bool Labels);

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_PROPELLER_MACHINE_H
