//===- ProfileFolder.cpp - The folder that bisheng_use_profile() reads ----===//

#include "llvm/tools/bisheng/Builds/ProfileFolder.h"
#include "llvm/bisheng/Propeller/Layout.h"
#include "llvm/tools/bisheng/Process.h"

using namespace llvm;

namespace bisheng {

Error mergeProfiles(const Path &Home, const Path &Raw, const Path &Profile,
                    const Path &Log) {
  Path Draft = Raw.string() + ".merged";
  if (Error E = Process{{(Home / "bin/llvm-profdata").string(), "merge", "-o",
                         Draft.string(), Raw.string()}}
                    .run(Log))
    return E;
  return replaceWithCopy(Profile, Draft);
}

std::vector<Path> layoutsIn(const Path &Folder) {
  std::vector<Path> Layouts;
  std::error_code EC;
  for (sys::fs::directory_iterator It(Folder.string(), EC), End;
       !EC && It != End; It.increment(EC))
    if (sys::path::extension(It->path()) == propeller::LayoutExtension &&
        !errorToBool(propeller::readLayoutFile(It->path()).takeError()))
      Layouts.emplace_back(It->path());
  llvm::sort(Layouts);
  return Layouts;
}

Error publishProfile(const Path &From, const Path &To) {
  if (Error E = replaceWithCopy(To / ProfileName, From / ProfileName))
    return E;
  for (const Path &Layout : layoutsIn(From))
    if (Error E = replaceWithCopy(To / Layout.filename(), Layout))
      return E;
  for (const Path &Layout : layoutsIn(To))
    if (!isPresent(From / Layout.filename()))
      if (Error E = removeTree(Layout))
        return E;
  return Error::success();
}

} // namespace bisheng
