//===- Windows.cpp - The host layer on Windows ----------------------------===//

#include "host/Host.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/WindowsError.h"
#include <atomic>
#include <io.h>
#include <mutex>

// Its macros would break LLVM's headers.
#include "host/Windows/Job.h"

using namespace llvm;
using namespace bisheng;

static std::wstring wide(StringRef Text) {
  std::wstring Result;
  ConvertUTF8toWide(Text, Result);
  return Result;
}

std::vector<std::string> host::arguments(int, const char *const *) {
  // main()'s are in the user's code page.
  std::string Line;
  convertWideToUTF8(GetCommandLineW(), Line);
  BumpPtrAllocator Strings;
  StringSaver Saver(Strings);
  SmallVector<const char *> Words;
  cl::TokenizeWindowsCommandLineFull(Line, Saver, Words);
  return {Words.begin(), Words.end()};
}

std::string host::runningProgram() {
  return sys::fs::getMainExecutable(nullptr, nullptr);
}

void host::setVariable(const char *Variable, std::optional<std::string> Value) {
  SetEnvironmentVariableW(wide(Variable).c_str(),
                          Value ? wide(*Value).c_str() : nullptr);
}

void host::raiseStackLimit(size_t) {}

// Windows maps files in small pages only.
void host::preferHugePages(const void *, size_t) {}

void host::runUninterrupted(function_ref<void()> Work) {
  static std::atomic<bool> IsInterrupted;
  PHANDLER_ROUTINE Note = [](DWORD) -> BOOL { return IsInterrupted = true; };
  SetConsoleCtrlHandler(Note, TRUE);
  Work();
  SetConsoleCtrlHandler(Note, FALSE);
  if (IsInterrupted)
    ExitProcess(STATUS_CONTROL_C_EXIT);
}

void host::survivingFileSizeLimit(function_ref<void()> Work) { Work(); }

Expected<host::Ending> host::runForked(function_ref<void(int)>, Orphan,
                                       unsigned) {
  return createStringError("Windows cannot copy a process");
}

void host::sendErrorsTo(int File) { _dup2(File, _fileno(stderr)); }

void host::endChildrenWithUs() {
  static std::once_flag Joined;
  std::call_once(Joined, joinJobThatEndsWithUs);
}

Error host::replaceProcess(const std::string &Program,
                           ArrayRef<std::string> Words) {
  endChildrenWithUs();
  std::string Problem;
  bool Failed = false;
  int Status = sys::ExecuteAndWait(Program, to_vector_of<StringRef>(Words),
                                   std::nullopt, {}, 0, 0, &Problem, &Failed);
  if (!Failed)
    std::exit(Status);
  return createStringError(Problem);
}

std::vector<std::string> host::shellCommand(const std::string &Command) {
  return {"cmd.exe", "/d /s /c", Command};
}

/// cmd.exe takes the rest of its line as it stands, and knows no escapes.
static ErrorOr<std::wstring> commandLine(ArrayRef<std::string> Words) {
  if (Words.vec() == host::shellCommand(Words.back()))
    return wide(Words[0] + " " + Words[1] + " \"" + Words[2] + "\"");
  return sys::flattenWindowsCommandLine(to_vector_of<StringRef>(Words));
}

static HANDLE openForChild(const std::string &Path, DWORD Access,
                           DWORD Disposition) {
  SECURITY_ATTRIBUTES Inherited = {sizeof(Inherited), nullptr, TRUE};
  return CreateFileW(wide(Path).c_str(), Access,
                     FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                     &Inherited, Disposition, FILE_ATTRIBUTE_NORMAL, nullptr);
}

Expected<int> host::runLogged(ArrayRef<std::string> Words,
                              const std::string &Folder,
                              const Variables &Environment,
                              const std::string &Log) {
  ErrorOr<std::wstring> Line = commandLine(Words);
  if (!Line)
    return errorCodeToError(Line.getError());
  // Windows looks for the program on our own PATH, so we take the variables on.
  std::map<std::string, std::optional<std::string>> Before;
  for (const auto &[Variable, Value] : Environment) {
    Before[Variable] = sys::Process::GetEnv(Variable);
    setVariable(Variable.c_str(), Value);
  }
  HANDLE In = openForChild("NUL", GENERIC_READ, OPEN_EXISTING);
  HANDLE Out = openForChild(Log, GENERIC_WRITE, CREATE_ALWAYS);
  scope_exit Restore([&] {
    CloseHandle(In);
    CloseHandle(Out);
    for (const auto &[Variable, Value] : Before)
      setVariable(Variable.c_str(), Value);
  });
  DWORD Status = 0;
  if (Out == INVALID_HANDLE_VALUE ||
      !runAndWait(nullptr, Line->data(), wide(Folder).c_str(), In, Out, Out,
                  Status))
    return errorCodeToError(mapLastWindowsError());
  return static_cast<int>(Status);
}

std::error_code host::lockFile(int File, IfLocked Then) {
  return Then == IfLocked::Wait ? sys::fs::lockFile(File)
                                : sys::fs::tryLockFile(File);
}

std::error_code host::lockFolder(const std::string &Folder) {
  endChildrenWithUs();
  if (CreateFileW(wide(Folder + "/.bisheng-lock").c_str(), GENERIC_WRITE,
                  /*dwShareMode=*/0, nullptr, OPEN_ALWAYS,
                  FILE_FLAG_DELETE_ON_CLOSE, nullptr) != INVALID_HANDLE_VALUE)
    return {};
  return GetLastError() == ERROR_SHARING_VIOLATION
             ? std::make_error_code(std::errc::operation_would_block)
             : mapLastWindowsError();
}

bool host::isLink(const std::string &Path) {
  WIN32_FIND_DATAW Found;
  HANDLE Search = FindFirstFileW(wide(Path).c_str(), &Found);
  if (Search == INVALID_HANDLE_VALUE)
    return false;
  FindClose(Search);
  // Other reparse points, such as OneDrive's, are the file itself.
  return (Found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
         IsReparseTagNameSurrogate(Found.dwReserved0);
}

std::error_code host::renameFolder(const std::string &From,
                                   const std::string &To) {
  constexpr unsigned Tries = 50, Milliseconds = 100;
  for (unsigned Try = 1; !MoveFileW(wide(From).c_str(), wide(To).c_str());
       ++Try) {
    std::error_code EC = mapLastWindowsError();
    if (EC != std::errc::permission_denied || Try == Tries)
      return EC;
    Sleep(Milliseconds);
  }
  return {};
}

void host::removeFile(const std::string &Path) {
  std::ignore = sys::fs::remove(Path);
}

std::error_code host::flushTree(const std::string &Folder) {
  // Only an administrator may flush a whole volume.
  std::error_code EC;
  for (sys::fs::recursive_directory_iterator It(Folder, EC), End;
       !EC && It != End; It.increment(EC)) {
    if (It->type() != sys::fs::file_type::regular_file)
      continue;
    Expected<sys::fs::file_t> File = sys::fs::openNativeFileForWrite(
        It->path(), sys::fs::CD_OpenExisting, sys::fs::OF_None);
    if (!File)
      return errorToErrorCode(File.takeError());
    scope_exit Close([&] { CloseHandle(*File); });
    if (!FlushFileBuffers(*File))
      return mapLastWindowsError();
  }
  return EC;
}
