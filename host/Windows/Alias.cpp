//===- Alias.cpp - Stands in for a link to clang.exe ----------------------===//
//
// A copy of this program under each of the compiler's other names runs
// clang.exe with that name as the first word of its command.
//
//===----------------------------------------------------------------------===//

#include "host/Windows/Job.h"
#include <cstdio>
#include <cwchar>
#include <initializer_list>

/// The most characters in a path, or in a command.
static constexpr DWORD Longest = 32768;

/// The first word has no escapes: a quote only starts or ends a quoted part.
static const wchar_t *afterFirstWord(const wchar_t *Line) {
  for (bool IsQuoted = false;
       *Line && (IsQuoted || (*Line != L' ' && *Line != L'\t')); ++Line)
    IsQuoted ^= *Line == L'"';
  return Line;
}

int main() {
  static wchar_t Self[Longest], Compiler[2 * Longest], Line[3 * Longest];
  GetModuleFileNameW(nullptr, Self, Longest);
  // CMake may run clang++.exe as CLANG_~1.EXE.
  GetLongPathNameW(Self, Self, Longest);
  wcscpy(wcsrchr(wcscpy(Compiler, Self), L'\\'), L"\\clang.exe");
  for (const wchar_t *Part : {L"\"", static_cast<const wchar_t *>(Self), L"\"",
                              afterFirstWord(GetCommandLineW())})
    wcscat(Line, Part);

  bisheng::host::joinJobThatEndsWithUs();
  // The compiler gets Ctrl-C too, and needs the time to remove its outputs.
  SetConsoleCtrlHandler([](DWORD) { return TRUE; }, TRUE);
  DWORD Status = 0;
  if (bisheng::host::runAndWait(Compiler, Line, nullptr,
                                GetStdHandle(STD_INPUT_HANDLE),
                                GetStdHandle(STD_OUTPUT_HANDLE),
                                GetStdHandle(STD_ERROR_HANDLE), Status))
    return static_cast<int>(Status);
  std::fprintf(stderr,
               "error: cannot run the clang.exe beside this program (Windows "
               "error %lu)\n",
               GetLastError());
  return 1;
}
