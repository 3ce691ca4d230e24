//===- ProfileFolder.cpp - The folder that bisheng_use_profile() reads ----===//

#include "llvm/tools/bisheng/Builds/ProfileFolder.h"
#include "bisheng-passes/Support/Files.h"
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
  for (const std::string &File :
       pathsIn(Folder.string(), propeller::LayoutExtension))
    if (!errorToBool(propeller::readLayoutFile(File).takeError()))
      Layouts.emplace_back(File);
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
