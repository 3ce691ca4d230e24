//===- Host.h - What differs between the systems that we run on -*- C++ -*-===//
//
// Only what LLVM's Support library lacks is here. Posix.cpp and Windows/ each
// define all of it. Text is UTF-8 on every host.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_HOST_HOST_H
#define BISHENG_HOST_HOST_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace bisheng::host {

#ifdef _WIN32
inline constexpr bool IsWindows = true;
#else
inline constexpr bool IsWindows = false;
#endif

inline constexpr bool CanFork = !IsWindows;
inline constexpr llvm::StringLiteral Name =
    IsWindows ? llvm::StringLiteral("Windows") : llvm::StringLiteral("Linux");

//===-- This process ------------------------------------------------------===//

/// The file name of the program \p Stem.
inline std::string programFile(llvm::StringRef Stem) {
  return (Stem + (IsWindows ? ".exe" : "")).str();
}

/// The words of the command, from main()'s. The first is the name that the
/// program was run under, which need not be its file's.
std::vector<std::string> arguments(int Argc, const char *const *Argv);

/// A path that opens this program's file.
std::string runningProgram();

/// No \p Value removes the variable.
void setVariable(const char *Variable, std::optional<std::string> Value);

/// Lets the main thread's stack grow to \p Bytes, where the link does not.
void raiseStackLimit(size_t Bytes);

/// Asks for huge pages under a part of this program's file. They stay in the
/// system's cache, so only the first process waits for them.
void preferHugePages(const void *Start, size_t Bytes);

/// Runs \p Work to its end before Ctrl-C takes effect.
void runUninterrupted(llvm::function_ref<void()> Work);

/// While \p Work runs, a write past the limit on a file's size only fails.
void survivingFileSizeLimit(llvm::function_ref<void()> Work);

//===-- Other processes ---------------------------------------------------===//

struct Ending {
  /// None if a signal ended the process.
  std::optional<int> ExitCode;
  int Signal = 0;
  /// Names the signal if the process was at fault. Being killed is no fault.
  std::string Crash;
  bool RanOutOfTime = false;
  /// What it wrote to its pipe.
  std::string Output;
};

/// What becomes of a child when its parent ends.
enum class Orphan : bool { IsKilled, MayCleanUp };

/// Needs CanFork. Runs \p Work, which must not return, in a copy of this
/// process. The copy gets \p Seconds of processor time, unless that is zero.
llvm::Expected<Ending> runForked(llvm::function_ref<void(int Pipe)> Work,
                                 Orphan Fate, unsigned Seconds = 0);

/// Makes \p File the standard error of this process.
void sendErrorsTo(int File);

/// Where the system can, the programs that this one starts end when it does.
void endChildrenWithUs();

/// Becomes \p Program, or behaves as if it had. Returns only why it cannot.
llvm::Error replaceProcess(const std::string &Program,
                           llvm::ArrayRef<std::string> Words);

using Variables = std::map<std::string, std::string>;

/// The words that make the host's shell run \p Command, which is the last.
std::vector<std::string> shellCommand(const std::string &Command);

/// Runs \p Words in \p Folder with no input, and with \p Environment on top of
/// ours. Replaces \p Log with all that it prints, and returns its exit status.
llvm::Expected<int> runLogged(llvm::ArrayRef<std::string> Words,
                              const std::string &Folder,
                              const Variables &Environment,
                              const std::string &Log);

//===-- Files -------------------------------------------------------------===//

enum class IfLocked : bool { Fail, Wait };

/// The lock passes to a forked child, and lasts until the file is closed.
std::error_code lockFile(int File, IfLocked Then);

/// The lock lasts as long as this process and leaves nothing behind. Another's
/// lock gives operation_would_block.
std::error_code lockFolder(const std::string &Folder);

/// Whether the path is a symbolic link, or one of Windows's junctions.
bool isLink(const std::string &Path);

/// LLVM cannot rename a folder on Windows. There this waits a little for a
/// virus scanner to let go.
std::error_code renameFolder(const std::string &From, const std::string &To);

/// Removes anything but a folder. LLVM refuses to remove a pipe.
void removeFile(const std::string &Path);

/// Waits until all that was written under \p Folder is on the disk.
std::error_code flushTree(const std::string &Folder);

} // namespace bisheng::host

#endif // BISHENG_HOST_HOST_H
