//===- CommandLine.cpp - Takes our options off Clang's command lines ------===//

#include "clang/bisheng/CommandLine.h"
#include "clang/Driver/Driver.h"
#include "clang/Options/Options.h"
#include "clang/bisheng/AppLibrary.h"
#include "clang/bisheng/BlockOptions.h"
#include "clang/bisheng/Hooks.h"

using namespace llvm;
using namespace bisheng;

static opt::Visibility visibility(const CommandLine &Line, Program Reader) {
  using namespace clang;
  if (Reader == Program::Compiler)
    return opt::Visibility(options::CC1Option);
  bool IsCL = driver::IsClangCL(
      driver::getDriverMode(Line[0], ArrayRef(Line).drop_front()));
  return opt::Visibility(IsCL ? unsigned(options::CLOption)
                              : unsigned(options::ClangOption));
}

opt::InputArgList bisheng::parseQuietly(const CommandLine &Line,
                                        Program Reader) {
  unsigned MissingIndex = 0;
  unsigned MissingCount = 0;
  return clang::getDriverOptTable().ParseArgs(ArrayRef(Line).drop_front(),
                                              MissingIndex, MissingCount,
                                              visibility(Line, Reader));
}

Options bisheng::takeOurOptions(CommandLine &Line, Program Reader) {
  Options Ours;
  if (Reader == Program::Driver)
    translateBlockLabels(Line);
  if (none_of(Line, [&](StringRef A) {
        return Options::isOurs(A, Reader) || Options::mayBeIntels(A);
      }))
    return Ours;
  // Upstream would take a separate value for an input, or for an option.
  while (any_of(parseQuietly(Line, Reader), [&](const opt::Arg *A) {
    return Options::joinValue(Line, A->getIndex() + 1, Reader);
  }))
    ;
  SmallVector<unsigned> Taken;
  for (const opt::Arg *A : parseQuietly(Line, Reader)) {
    const char *Word = Line[A->getIndex() + 1];
    bool IsOneLetter = A->getSpelling().size() == 2;
    if (Ours.take(Word, Reader) || (IsOneLetter && Ours.refuseIfIntels(Word)))
      Taken.push_back(A->getIndex() + 1);
  }
  for (unsigned Index : reverse(Taken))
    Line.erase(Line.begin() + Index);
  return Ours;
}

void bisheng::addImpliedOptions(CommandLine &Line, const Options &Ours) {
  CommandLine Implied;
  if (Ours.AppLibrary)
    Implied = app::impliedOptions(Line);
  if (Ours.Ipo.optimizes())
    Implied.push_back("-O2");
  if (Ours.Ipo.AcrossFiles)
    Implied.push_back("-flto=full");
  if (Ours.Ipo.StopsAt)
    Implied.append({"-r", "-nostdlib"});
  if (Ours.InlineLevel)
    Implied.push_back(Ours.InlineLevel);
  if (Implied.empty())
    return;
  Implied.insert(Implied.begin(), "--start-no-unused-arguments");
  Implied.push_back("--end-no-unused-arguments");
  Line.insert(Line.begin() + 1, Implied.begin(), Implied.end());
}

Options &bisheng::configuredOptions() {
  static thread_local Options Configured;
  return Configured;
}

void bisheng::takeConfiguredOptions(SmallVectorImpl<const char *> &Words) {
  CommandLine Line = {"clang"};
  Line.append(Words);
  configuredOptions().append(takeOurOptions(Line, Program::Driver));
  addImpliedOptions(Line, configuredOptions());
  Words.assign(Line.begin() + 1, Line.end());
}

std::string bisheng::ownExecutable() {
  return sys::fs::getMainExecutable("clang",
                                    reinterpret_cast<void *>(&ownExecutable));
}

StringRef bisheng::programName(StringRef Path) {
  StringRef Name = sys::path::filename(Path);
  Name.consume_back_insensitive(".exe");
  return Name;
}

void bisheng::reportError(const clang::driver::Driver &D,
                          const Twine &Message) {
  D.Diag(D.getDiags().getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
      << Message.str();
}
