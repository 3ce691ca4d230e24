//===- Settings.h - What -ip, -ipo and -opt-report ask for ------*- C++ -*-===//

#ifndef BISHENG_LLVM_IPO_SETTINGS_H
#define BISHENG_LLVM_IPO_SETTINGS_H

#include "llvm/ADT/StringRef.h"

namespace bisheng {

struct IpoOptions {
  enum Phase : unsigned { Ipo = 1, Loop = 2, Vec = 4, All = 7 };

  bool WithinFile = false, AcrossFiles = false;
  /// In how many parts code is generated; 0 leaves that to the linker.
  unsigned Parts = 0;
  bool PartForEachFile = false;

  bool Reports = false;
  /// 0 stands for all.
  unsigned Phases = 0;
  /// Empty for standard error.
  llvm::StringRef ReportFile;
  /// Whether an earlier job of the same command has started the file.
  bool AppendsReport = false;

  bool optimizes() const { return WithinFile || AcrossFiles; }
  bool reportsOn(Phase P) const { return Reports && (!Phases || Phases & P); }
};

} // namespace bisheng

#endif // BISHENG_LLVM_IPO_SETTINGS_H
