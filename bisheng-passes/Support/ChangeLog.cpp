//===- ChangeLog.cpp - The file of BISHENG_CHANGE_LOG ---------------------===//

#include "bisheng-passes/Support/ChangeLog.h"
#include "bisheng-passes/Support/Variables.h"
#include "llvm/Support/Process.h"

using namespace llvm;

/// One write for each line, as other threads and processes append too.
void bisheng::logChange(StringRef Transformation, StringRef Symbol) {
  static const std::optional<std::string> Path =
      sys::Process::GetEnv(ChangeLogVariable);
  if (!Path)
    return;
  std::error_code EC;
  raw_fd_ostream Log(*Path, EC, sys::fs::OF_Append);
  if (EC)
    reportFatalUsageError(Twine("cannot write ") + *Path + ": " + EC.message());
  Log.SetUnbuffered();
  // On Windows an append is a seek and then a write.
  auto Lock = expectedToOptional(Log.lock());
  Log << (Transformation + " " + Symbol + "\n").str();
}
