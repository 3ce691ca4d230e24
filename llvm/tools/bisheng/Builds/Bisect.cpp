//===- Bisect.cpp - `bisheng bisect`: what makes a test fail --------------===//
//
// Two searches by rebuilding: for the transformations that have to be off for
// the test to pass, and then, among the functions that those changed, for the
// ones in which they have to be off.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Support/Switches.h"
#include "bisheng-passes/Support/Variables.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/tools/bisheng/Arguments.h"
#include "llvm/tools/bisheng/Builds/Builder.h"
#include "llvm/tools/bisheng/Commands.h"
#include <set>

using namespace llvm;

namespace bisheng {
namespace {

using Names = std::vector<std::string>;

class Bisector {
public:
  Path Home, Work;
  std::string Build, Clean, Test;

  Error run();

private:
  Expected<bool> passes(const std::string &Title, const Names &Flags,
                        const Variables &More = {});
  Expected<bool> passesWithout(const Names &Transformations);
  Expected<bool> passesWithoutChangesIn(const Names &Functions);
  Names functionsChangedBy(const Names &Transformations) const;
  Error findFunctions(const Names &Transformations);

  Path changeLog() const { return Work / "changes"; }

  unsigned Builds = 0;
};

} // namespace

/// Some of \p Suspects that are a cure together. All of them are known to be
/// one, and none of them not to be.
static Expected<Names>
findCure(Names Suspects, function_ref<Expected<bool>(const Names &)> Cures) {
  Names Needed;
  while (true) {
    // With Needed, the first Enough suspects cure, and the first TooFew do not.
    size_t TooFew = 0, Enough = Suspects.size();
    while (Enough - TooFew > 1) {
      size_t Middle = (TooFew + Enough) / 2;
      Names Tried = Needed;
      append_range(Tried, ArrayRef(Suspects).take_front(Middle));
      Expected<bool> IsCured = Cures(Tried);
      if (!IsCured)
        return IsCured.takeError();
      (*IsCured ? Enough : TooFew) = Middle;
    }
    Needed.push_back(Suspects[TooFew]);
    Suspects.resize(TooFew);
    Expected<bool> IsCured = Suspects.empty() ? true : Cures(Needed);
    if (!IsCured)
      return IsCured.takeError();
    if (*IsCured)
      return Needed;
  }
}

Expected<bool> Bisector::passes(const std::string &Title, const Names &Flags,
                                const Variables &More) {
  // A variable could not hold a long list of functions.
  Path FlagsFile = Work / "flags", Log = Work / "log";
  if (Error E = replaceFile(FlagsFile, quoteFlags(Flags)))
    return E;
  Variables Set = buildEnvironment(Home, {}, {"@" + FlagsFile.string()});
  Set.insert(More.begin(), More.end());

  int Status = 0;
  auto Attempt = [&]() -> Error {
    // There may be nothing to clean yet.
    Process Cleaning = Process::shell(Clean, ".", Set);
    if (Error E =
            Builds == 1 ? Cleaning.status(Log).takeError() : Cleaning.run(Log))
      return E;
    if (Error E = Process::shell(Build, ".", Set).run(Log))
      return E;
    return Process::shell(Test, ".", Set).status(Log).moveInto(Status);
  };
  if (Error E = withProgress(formatv("Build {0}: {1}", ++Builds, Title), Log,
                             Attempt))
    return E;
  errs() << (Status ? "  the test fails\n" : "  the test passes\n");
  return Status == 0;
}

static std::string counted(const Names &List, StringRef Noun) {
  return List.size() == 1 ? List.front()
                          : formatv("{0} {1}", List.size(), Noun).str();
}

static Names switchesOff(const Names &Transformations) {
  Names Flags;
  for (const std::string &Name : Transformations)
    Flags.push_back("-fno-bisheng-" + Name);
  return Flags;
}

static std::string switchOffIn(const Names &Functions) {
  return "-fno-bisheng-in=" + join(Functions, ",");
}

Expected<bool> Bisector::passesWithout(const Names &Transformations) {
  return passes("without " + counted(Transformations, "transformations"),
                switchesOff(Transformations));
}

Expected<bool> Bisector::passesWithoutChangesIn(const Names &Functions) {
  return passes("no changes in " + counted(Functions, "functions"),
                {switchOffIn(Functions)});
}

/// A function's copies, such as f.llvm.1, count as the function. No
/// \p Transformations stand for all functions.
Names Bisector::functionsChangedBy(const Names &Transformations) const {
  std::set<std::string> Functions;
  if (auto Log = expectedToOptional(readFile(changeLog())))
    for (StringRef Line : split((*Log)->getBuffer(), '\n'))
      if (auto [Name, Symbol] = Line.split(' ');
          !Symbol.empty() &&
          (Transformations.empty() || is_contained(Transformations, Name)))
        Functions.insert(Symbol.split('.').first.str());
  return {Functions.begin(), Functions.end()};
}

Error Bisector::findFunctions(const Names &Transformations) {
  // A transformation may only have prepared for another, and inlining and data
  // layouts are not logged.
  for (const Names &Suspects :
       {functionsChangedBy(Transformations), functionsChangedBy({})}) {
    Expected<bool> IsCured =
        Suspects.empty() ? false : passesWithoutChangesIn(Suspects);
    if (!IsCured)
      return IsCured.takeError();
    if (!*IsCured)
      continue;
    Expected<Names> Functions = findCure(Suspects, [&](const Names &Tried) {
      return passesWithoutChangesIn(Tried);
    });
    if (!Functions)
      return Functions.takeError();
    for (const std::string &Symbol : *Functions)
      outs() << "function: " << demangle(Symbol) << '\n';
    outs() << "The test passes with " << switchOffIn(*Functions) << '\n';
    return Error::success();
  }
  outs() << "No function could be singled out.\n";
  return Error::success();
}

Error Bisector::run() {
  Expected<bool> Passes =
      passes("as it is", {}, {{ChangeLogVariable, changeLog().string()}});
  if (!Passes)
    return Passes.takeError();
  if (*Passes)
    return failure("the test passes. It has to exit with a status other than 0 "
                   "when it sees the fault");
  if (functionsChangedBy({}).empty())
    return failure("our optimizer saw none of the code. {0}", BuildAdvice);
  Passes = passes("without any transformation", {"-fno-bisheng"});
  if (!Passes)
    return Passes.takeError();
  if (!*Passes)
    return failure("the test also fails with -fno-bisheng, so none of our "
                   "transformations causes that. Try a build with "
                   "-fsanitize=address,undefined");

  // The table starts with the general ones, which others are special cases of.
  Names All(std::rbegin(TransformationNames), std::rend(TransformationNames));
  Expected<Names> Culprits =
      findCure(All, [&](const Names &Tried) { return passesWithout(Tried); });
  if (!Culprits)
    return Culprits.takeError();
  for (const std::string &Name : *Culprits)
    outs() << "transformation: " << Name << '\n';
  outs() << "The test passes with " << join(switchesOff(*Culprits), " ")
         << '\n';
  return findFunctions(*Culprits);
}

Error runBisect(const Path &Home, ArrayRef<StringRef> Args) {
  Bisector Search;
  Search.Home = Home;
  Search.Clean = "exit 0";
  auto Rest = parseArguments(Args, {{"--build", &Search.Build},
                                    {"--clean", &Search.Clean},
                                    {"--test", &Search.Test}});
  if (!Rest)
    return Rest.takeError();
  if (!Rest->empty())
    return failure("unexpected '{0}'; put a command in quotes", Rest->front());
  if (Search.Build.empty() || Search.Test.empty())
    return failure("give --build and --test, each with a command");
  return withScratchFolder([&](const Path &Folder) {
    Search.Work = Folder;
    return Search.run();
  });
}

} // namespace bisheng
