//===- Settings.h - What -ip, -ipo and -opt-report ask for ------*- C++ -*-===//

#ifndef BISHENG_LLVM_IPO_SETTINGS_H
#define BISHENG_LLVM_IPO_SETTINGS_H

#include "llvm/ADT/StringRef.h"
#include <vector>

namespace bisheng {

struct IpoOptions {
  /// Other stands for the phases of Intel's on which we have nothing to say.
  enum Phase : unsigned { Ipo = 1, Loop = 2, Vec = 4, Other = 8, All = 15 };
  enum Stage { Linked, Object, Assembly };

  bool WithinFile = false, AcrossFiles = false;
  /// In how many parts code is generated; 0 leaves that to the linker.
  unsigned Parts = 0;
  bool PartForEachFile = false;
  /// The most threads that a link may use; 0 for no limit.
  unsigned Jobs = 0;
  Stage StopsAt = Linked;

  bool Reports = false;
  /// 0 stands for all.
  unsigned Phases = 0;
  /// Parts of the names of the functions to report on; none for all.
  std::vector<llvm::StringRef> Routines;
  /// Empty for standard error.
  llvm::StringRef ReportFile;
  /// Whether an earlier job of the same command has started the file.
  bool AppendsReport = false;

  bool optimizes() const { return WithinFile || AcrossFiles; }
  const char *defaultOutput() const {
    return StopsAt == Assembly ? "ipo_out.s" : "ipo_out.o";
  }
  bool reportsOn(Phase P) const { return Reports && (!Phases || Phases & P); }
};

} // namespace bisheng

#endif // BISHENG_LLVM_IPO_SETTINGS_H
