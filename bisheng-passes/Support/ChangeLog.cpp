//===- ChangeLog.cpp - The file of BISHENG_CHANGE_LOG ---------------------===//

#include "bisheng-passes/Support/ChangeLog.h"
#include "bisheng-passes/Support/Variables.h"
#include "llvm/Support/Process.h"

using namespace llvm;

void bisheng::appendToFile(StringRef Path, StringRef Lines) {
  std::error_code EC;
  raw_fd_ostream Log(Path, EC, sys::fs::OF_Append);
  if (EC)
    reportFatalUsageError("cannot write " + Path + ": " + EC.message());
  Log.SetUnbuffered();
  // On Windows an append is a seek and then a write.
  auto Lock = expectedToOptional(Log.lock());
  Log << Lines;
}

void bisheng::logChange(StringRef Transformation, StringRef Symbol) {
  static const std::optional<std::string> Path =
      sys::Process::GetEnv(ChangeLogVariable);
  if (Path)
    appendToFile(*Path, (Transformation + " " + Symbol + "\n").str());
}
