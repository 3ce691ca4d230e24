//===- Steps.cpp - The work that IClang does in a child process -----------===//

#include "iclang/Steps.h"
#include "bisheng-passes/Support/Archive.h"
#include "bisheng-passes/Support/Assert.h"
#include "iclang/Merge/Merge.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::iclang;
namespace iclang = bisheng::iclang;

void Stopwatch::lap(StringRef Phase) {
  auto Now = std::chrono::steady_clock::now();
  std::chrono::duration<double, std::milli> Time =
      Now - std::exchange(Last, Now);
  Laps += formatv("{0}{1} {2:f1} ms", Laps.empty() ? "" : ", ", Phase,
                  Time.count());
}

bool Report::refuseIf(Error E) {
  if (!E)
    return false;
  Outcome = Refused;
  Reason = toString(std::move(E));
  return true;
}

Error iclang::writeOutputs(const Task &T, const Preprocessed &Text,
                           StringRef AnyObject,
                           function_ref<Error(raw_ostream &)> WriteObject) {
  // With the dependencies first, a new object never has the old ones.
  if (!Text.WriteDependencies || !Text.WriteDependencies())
    return refuse("cannot write the dependency file");
  // The debug information stays in the object, but the build expects this file.
  StringRef Split = T.Compile.Invocation.getCodeGenOpts().SplitDwarfOutput;
  if (!Split.empty())
    if (Error E = T.Store.replace(Split, [&](raw_ostream &OS) {
          return writeEmptyObject(AnyObject, OS);
        }))
      return E;
  return T.Store.replace(T.Compile.OutputPath, WriteObject);
}

uint32_t iclang::countFunctions(const Facts &Found, LayerId Limit) {
  return count_if(Found.Symbols, [&](const Symbol &S) {
    return S.Is.Defined && S.Is.Layer < Limit &&
           (S.Is.HasCode || (S.Is.InStartup && !S.Is.NeverReused));
  });
}

void iclang::storeSummary(const Cache &Store, Summary &Next, Preprocessed &Text,
                          LayerId Id, StringRef Object, Report &R) {
  BISHENG_ASSERT(Next.Layers.empty() ? !Id : Next.Layers.back().Id < Id,
                 "layers start with the whole compile's, and rise");
  Layer &Top = Next.Layers.emplace_back();
  Top.Id = Id;
  Top.Object = Store.write(Cache::objectFile(Id), Object);
  Next.NextLayer = Id + 1;
  Next.Tokens = std::move(Text.Tokens);
  Next.HasMessages = !R.Messages.empty();
  StringSet<> Listed;
  append_range(Next.LateFiles, Text.LateFiles);
  erase_if(Next.LateFiles,
           [&](const Input &File) { return !Listed.insert(File.Path).second; });
  R.Next.Summary = Top.Object ? Store.write(Cache::SummaryFile, pack(Next)) : 0;
  R.Next.Delays = 0;
  Store.removeObjectsBut(Next.Layers);
}

void iclang::storeOutline(const Cache &Store, HeaderOutline &Headers,
                          Report &R) {
  R.Next.Outline = Store.write(Cache::OutlineFile, pack(Headers));
  // A precompiled header always goes with the stored outline.
  if (std::exchange(R.Next.Precompiled, 0)) {
    R.Next.Headers = {};
    R.Next.Inputs.clear();
  }
  Store.remove(Cache::PrecompiledFile);
}

void iclang::audit(const Task &T, const Facts &Merged) {
  std::optional<std::string> Path = sys::Process::GetEnv("ICLANG_AUDIT");
  if (!Path)
    return;
  Job J = T.Compile;
  J.Headers = nullptr;
  J.Audited = &Merged;
  Preprocessed Text;
  Compiled Whole = compile(J, Text);
  DenseSet<Hash> AssumedNoUnwind;
  for (const Symbol &S : Whole.Found.Symbols)
    AssumedNoUnwind.insert_range(S.AssumedNoUnwind);
  if (none_of(Whole.Found.Symbols, [&](const Symbol &S) {
        return AssumedNoUnwind.contains(S.Is.Key) && !S.Is.NoUnwind;
      }))
    consumeError(T.Store.replace(*Path, copying(Whole.Object)));
}

void iclang::compileWhole(const Task &T, Report &R) {
  const Job &J = T.Compile;
  Preprocessed Text;
  Compiled Whole = compile(J, Text);
  R.Clock.lap("compile");
  R.Messages = Whole.Messages;
  if (!Whole.Succeeded) {
    R.Outcome = Report::Failed;
    return;
  }
  if (R.refuseIf(writeOutputs(T, Text, Whole.Object, copying(Whole.Object))))
    return;
  audit(T, Whole.Found);
  R.Functions = countFunctions(Whole.Found);
  R.Next.Summary = 0;
  for (const std::string &Obstacle : {toString(checkMergeable(Whole.Object)),
                                      Whole.Found.Obstacle, Text.Obstacle})
    R.Reason = Obstacle.empty() ? R.Reason : Obstacle;
  if (J.Headers)
    R.Next.Inputs = J.Files->inputs();
  else
    storeOutline(T.Store, Text.Headers, R);
  if (R.Reason.empty()) {
    Summary All;
    All.Found = std::move(Whole.Found);
    All.Precompiled = R.Next.Precompiled;
    storeSummary(T.Store, All, Text, /*Id=*/0, Whole.Object, R);
  }
  R.Clock.lap("store");
}
