//===- Child.cpp - Runs work where a crash does no harm -------------------===//

#include "iclang/Child.h"
#include "bisheng-passes/Support/Files.h"
#include "host/Host.h"
#include "iclang/IClang.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::iclang;

/// The exit status after one of LLVM's fatal errors. Some are the user's, such
/// as an instruction that the target lacks, so the plain compile is the judge.
static constexpr int GaveUp = 1;
/// Those of a process that was run again and has crashed, or has replied. The
/// compiler by itself exits with neither.
static constexpr int Crashed = 77, Replied = 78;

/// Names the folder of the files by which the two processes talk.
static constexpr const char *ExchangeVariable = "ICLANG_EXCHANGE";
static constexpr const char *CommandFile = "/command", *MessageFile = "/orders",
                            *ReplyFile = "/reply";

bool iclang::forksChildren() {
  return host::CanFork && !isSet("ICLANG_NO_FORK");
}

void iclang::leaveChild() { std::_Exit(GaveUp); }

static void giveUpOnFatalErrors() {
  remove_fatal_error_handler();
  install_fatal_error_handler([](void *, const char *, bool) { leaveChild(); });
}

ChildResult iclang::runInChild(function_ref<std::string()> Work,
                               unsigned Seconds) {
  auto Serve = [&](int Pipe) {
    // The handlers would return into the driver, or delete the parent's files.
    CrashRecoveryContext::Disable();
    sys::unregisterHandlers();
    giveUpOnFatalErrors();
    raw_fd_ostream Reply(Pipe, /*shouldClose=*/false, /*unbuffered=*/true);
    Reply << Work();
    std::_Exit(Reply.has_error() ? GaveUp : 0);
  };
  std::optional<host::Ending> End = expectedToOptional(
      host::runForked(Serve, host::Orphan::IsKilled, Seconds));
  if (!End)
    return {};
  if (End->ExitCode == 0)
    return {std::move(End->Output), ""};
  return {std::nullopt, End->Crash, End->RanOutOfTime};
}

ChildResult iclang::runAgain(StringRef Program, ArrayRef<const char *> Line,
                             StringRef Message, unsigned Seconds) {
  SmallString<128> Folder;
  if (sys::fs::createUniqueDirectory("iclang", Folder))
    return {};
  host::setVariable(ExchangeVariable, Folder.str().str());
  scope_exit CleanUp([&] {
    host::setVariable(ExchangeVariable, std::nullopt);
    for (const char *Name : {CommandFile, MessageFile, ReplyFile, ""})
      std::ignore = sys::fs::remove(Folder + Name);
  });
  // The line may be too long for the system.
  std::string Command;
  raw_string_ostream OS(Command);
  for (StringRef Word : Line.drop_front())
    sys::printArg(OS << ' ', Word, /*Quote=*/true);
  if (errorToBool(writeBytes(Folder + CommandFile, Command)) ||
      errorToBool(writeBytes(Folder + MessageFile, Message)))
    return {};

  host::endChildrenWithUs();
  auto Start = std::chrono::steady_clock::now();
  // It would repeat our warnings about the options. The reply has the others.
  int Status = sys::ExecuteAndWait(
      Program, {Program, ("@" + Folder + CommandFile).str()}, std::nullopt,
      {std::nullopt, std::nullopt, StringRef()}, Seconds);
  if (Status == Replied)
    return {expectedToOptional(readBytes(Folder + ReplyFile)), ""};
  auto Time = std::chrono::steady_clock::now() - Start;
  return {std::nullopt, Status == Crashed ? "a crash" : "",
          Seconds && Time >= std::chrono::seconds(Seconds)};
}

void iclang::serveParent(function_ref<std::string(StringRef)> Work) {
  std::optional<std::string> Folder = sys::Process::GetEnv(ExchangeVariable);
  if (!Folder)
    return;
  std::optional<std::string> Message =
      expectedToOptional(readBytes(*Folder + MessageFile));
  if (!Message)
    leaveChild();
  giveUpOnFatalErrors();
  CrashRecoveryContext::Enable();
  CrashRecoveryContext Guard;
  std::string Reply;
  if (!Guard.RunSafely([&] { Reply = Work(*Message); }))
    std::_Exit(Crashed);
  std::_Exit(errorToBool(writeBytes(*Folder + ReplyFile, Reply)) ? GaveUp
                                                                 : Replied);
}
