//===- ProfileUse.cpp - Links that survive a change of profile ------------===//

#include "llvm/bisheng/ProfileUse.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ProfileSummary.h"
#include "llvm/LTO/Config.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"
#include <mutex>

using namespace llvm;

static uint64_t totalCount(Metadata *Summary) {
  std::unique_ptr<ProfileSummary> Parsed(ProfileSummary::getFromMD(Summary));
  return Parsed && Parsed->getTotalCount() ? Parsed->getTotalCount()
                                           : UINT64_MAX;
}

Error bisheng::agreeOnProfiles(Module &Into, Module &From, bool IsImport) {
  for (StringRef Key : {"ProfileSummary", "CSProfileSummary"}) {
    Metadata *Kept = Into.getModuleFlag(Key);
    if (!Kept)
      continue;
    if (Error E = From.materializeMetadata())
      return E;
    Metadata *Other = From.getModuleFlag(Key);
    if (!Other || Other == Kept)
      continue;
    // A summary says which counts are hot. By that of a longer run, all the
    // code of a shorter one would be cold, and be built for size.
    if (!IsImport && totalCount(Other) < totalCount(Kept))
      Into.setModuleFlag(Module::Error, Key, Other);
    else
      From.setModuleFlag(Module::Error, Key, Kept);
  }
  return Error::success();
}

/// Whether \p Report says only that the code is less optimized than it could
/// be.
static bool isAboutSpeed(const DiagnosticInfo &Report) {
  return Report.getSeverity() == DS_Warning &&
         is_contained({DK_PGOProfile, DK_SampleProfile, DK_MisExpect,
                       DK_OptimizationFailure},
                      Report.getKind());
}

static void printAsNote(const DiagnosticInfo &Report) {
  static std::mutex Printing;
  std::lock_guard Lock(Printing);
  DiagnosticPrinterRawOStream Printer(errs() << "ld.lld: note: ");
  Report.print(Printer);
  errs() << '\n';
}

void bisheng::allowForNewProfiles(lto::Config &Config) {
  // --fatal-warnings would make these errors.
  if (Config.DiagHandler)
    Config.DiagHandler =
        [Usual = std::move(Config.DiagHandler)](const DiagnosticInfo &Report) {
          isAboutSpeed(Report) ? printAsNote(Report) : Usual(Report);
        };

  // The link reads the context-sensitive counts itself, so the bitcode's hash
  // does not cover them. When it instruments, this is where counts will go.
  std::string Key = Config.CSIRProfile;
  if (Config.RunCSIRInstr)
    Key += " instrumented";
  else if (auto Profile = MemoryBuffer::getFile(Config.CSIRProfile))
    Key = utohexstr(xxh3_64bits((*Profile)->getBuffer()));
  Config.MllvmArgs.push_back("profile=" + Key);
}
