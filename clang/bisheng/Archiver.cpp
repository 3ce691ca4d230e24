//===- Archiver.cpp - xiar ------------------------------------------------===//
//
// Intel's archiver optimizes its members. Ours stay bitcode until the link, so
// Intel's options are checked and dropped, and llvm-ar gets the rest.
//
//===----------------------------------------------------------------------===//

#include "clang/bisheng/CommandLine.h"
#include "clang/bisheng/EntryPoints.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace bisheng;

int bisheng::runArchiver(ArrayRef<const char *> Argv) {
  // Other words that begin with -q are ar's own operation, as is -qv.
  static const Regex Harmless("^-(lib|quiet|qdiag-.*)$");
  static const Regex Unsupported("^-q?(ipo|inline)|^-q[[:alpha:]]+[-_=]");
  CommandLine Line(Argv);
  Options Ours;
  SmallVector<StringRef> Command = {"llvm-ar"};
  for (size_t I = 1; I < Line.size(); ++I) {
    Options::joinValue(Line, I, Program::Linker);
    if (Harmless.match(Line[I]) || Ours.take(Line[I], Program::Linker) ||
        Ours.refuseIfIntels(Line[I]))
      continue;
    if (Unsupported.match(Line[I]))
      Ours.refuse(Line[I]);
    Command.push_back(Line[I]);
  }
  if (Ours.Ipo.StopsAt)
    Ours.refuse(Ours.Ipo.StopsAt == IpoOptions::Object ? "-ipo-c" : "-ipo-S");
  if (!Ours.check("xiar"))
    return 1;
  std::string Archiver =
      (sys::path::parent_path(ownExecutable()) + "/llvm-ar").str();
  std::string Failure;
  int ExitCode =
      sys::ExecuteAndWait(Archiver, Command, std::nullopt, {}, 0, 0, &Failure);
  if (ExitCode >= 0)
    return ExitCode;
  WithColor::error(errs(), "xiar") << Archiver << ": " << Failure << '\n';
  return 1;
}
