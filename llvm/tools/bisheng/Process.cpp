//===- Process.cpp - Runs other programs ----------------------------------===//

#include "llvm/tools/bisheng/Process.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include <future>

using namespace llvm;
using namespace std::chrono_literals;

namespace bisheng {

std::string shellWord(StringRef Text) {
  return "'" + join(split(Text, '\''), "'\\''") + "'";
}

Process Process::shell(const std::string &Command, const Path &Folder,
                       const Variables &Environment) {
  return {host::shellCommand(Command), Folder, Environment};
}

Expected<int> Process::status(const Path &Log) const {
  Expected<int> Status =
      host::runLogged(Words, Folder.string(), Environment, Log.string());
  if (!Status)
    return failure("cannot run {0}: {1}", Words.front(),
                   toString(Status.takeError()));
  return Status;
}

static std::string lastLines(const Path &Log, size_t Count) {
  auto File = expectedToOptional(readFile(Log));
  StringRef Text = File ? (*File)->getBuffer().rtrim() : "";
  size_t Start = Text.size();
  while (Count-- && Start != StringRef::npos)
    Start = Text.rfind('\n', Start);
  return Text.substr(Start + 1).str();
}

Error Process::run(const Path &Log) const {
  constexpr size_t ShownLines = 20;
  Expected<int> Status = status(Log);
  if (!Status || !*Status)
    return Status.takeError();
  std::string End = lastLines(Log, ShownLines);
  return failure("`{0}` failed{1}{2}",
                 Words == host::shellCommand(Words.back()) ? Words.back()
                                                           : join(Words, " "),
                 End.empty() ? " with status " + itostr(*Status) : ":\n", End);
}

Expected<double> Process::seconds(const Path &Log) const {
  auto Start = std::chrono::steady_clock::now();
  if (Error E = run(Log))
    return E;
  return (std::chrono::steady_clock::now() - Start) / 1.0s;
}

Expected<std::string> Process::output(const Path &Log) const {
  if (Error E = run(Log))
    return E;
  auto File = readFile(Log);
  if (!File)
    return File.takeError();
  return (*File)->getBuffer().str();
}

Error withProgress(const std::string &Title, const Path &Log,
                   function_ref<Error()> Work) {
  constexpr StringLiteral ClearLine = "\r\033[K";
  auto Elapsed = [Start = std::chrono::steady_clock::now()] {
    return (std::chrono::steady_clock::now() - Start) / 1s;
  };
  if (!errs().is_displayed()) {
    errs() << Title << '\n';
    return Work();
  }
  size_t Width = std::max(sys::Process::StandardErrColumns(), 80U) - 1;
  std::future<Error> Result = std::async(std::launch::async, Work);
  do {
    std::string Line =
        formatv("{0}, {1} s  {2}", Title, Elapsed(), lastLines(Log, 1));
    erase_if(Line, [](char C) { return isASCII(C) && !isPrint(C); });
    errs() << ClearLine << StringRef(Line).take_front(Width);
  } while (Result.wait_for(1s) != std::future_status::ready);
  errs() << ClearLine << formatv("{0}, {1} s\n", Title, Elapsed());
  return Result.get();
}

} // namespace bisheng
