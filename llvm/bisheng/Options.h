//===- Options.h - The options that we add to Clang's and lld's -*- C++ -*-===//
//
// One table gives the parsing, forwarding, --help and docs/options.md. Our
// options leave the command line before upstream parses it.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_OPTIONS_H
#define BISHENG_LLVM_OPTIONS_H

#include "bisheng-passes/Support/InlineLimits.h"
#include "bisheng-passes/Support/Switches.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/bisheng/Ipo/Settings.h"
#include <optional>
#include <vector>

namespace bisheng {

/// The programs that read a command line.
enum class Program { Driver, Compiler, Linker };

/// What our options on one command line come to.
class Options {
public:
  TransformationSet Off;
  InlineLimits Inlining;
  /// The option of Clang's that -inline-level stands for, if it was given.
  const char *InlineLevel = nullptr;
  llvm::StringRef Hosts;
  llvm::StringRef JobCount;
  bool PrefetchesCode = false;
  IpoOptions Ipo;
  bool KeepPointerOverflowChecks = false;
  bool AllowsValueGuards = false;
  bool AppLibrary = false;
  bool NativeTls = false;
  bool IClang = false;
  bool ProfileProbes = false;
  llvm::StringRef ProfileRoot;
  /// The symbols of the functions in which every transformation is off.
  std::vector<llvm::StringRef> PlainFunctions;
  bool PropellerLabels = false;
  llvm::StringRef PropellerLayout;
  llvm::StringRef GnuLd;
  bool CodeSign = false;
  std::vector<llvm::StringRef> WeakLibraries;
  std::optional<llvm::StringRef> ProfileSignal;
  bool PrintReference = false;

  /// Whether \p Argument is an option of ours for \p Reader.
  static bool isOurs(llvm::StringRef Argument, Program Reader);

  /// If Line[Index] is an option of ours for \p Reader whose value is the next
  /// word, makes one word of the two and returns true.
  static bool joinValue(llvm::SmallVectorImpl<const char *> &Line, size_t Index,
                        Program Reader);

  /// Applies \p Argument and returns true, if it is ours for \p Reader.
  /// \p Argument has to outlive this object.
  bool take(const char *Argument, Program Reader);

  /// Notes that \p Argument is an option of Intel's that we lack.
  void refuse(llvm::StringRef Argument);
  /// Does so and returns true, if \p Argument is an option of Intel's
  /// that upstream would take for -o, -u or -e with a value.
  bool refuseIfIntels(llvm::StringRef Argument);
  /// A quick test that passes all of those.
  static bool mayBeIntels(llvm::StringRef Argument);

  /// Applies the driver's arguments that \p Later has taken.
  void append(const Options &Later);

  /// The arguments taken so far that \p Reader also reads, in order.
  llvm::SmallVector<const char *> forwardedTo(Program Reader) const;

  /// Notes that the argument which is being applied is bad.
  void reject(const llvm::Twine &Why);

  /// Prints an error from \p Tool for each bad argument, or else returns true.
  bool check(llvm::StringRef Tool) const;

private:
  llvm::SmallVector<const char *> Taken;
  std::vector<std::string> Problems;
};

/// Our section of \p Reader's --help.
void printOptionHelp(llvm::raw_ostream &OS, Program Reader);

/// The text of docs/options.md.
void printOptionReference(llvm::raw_ostream &OS);

} // namespace bisheng

#endif // BISHENG_LLVM_OPTIONS_H
