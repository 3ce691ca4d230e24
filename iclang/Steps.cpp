//===- Steps.cpp - The work that IClang does in a child process -----------===//

#include "iclang/Steps.h"
#include "bisheng-passes/Support/Archive.h"
#include "iclang/Merge/Merge.h"
#include "iclang/Plan.h"
#include "llvm/Support/FormatVariadic.h"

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

/// Returns whether there was an error.
static bool reportRefusal(Error E, Report &R) {
  if (!E)
    return false;
  R.Outcome = Report::Refused;
  R.Reason = toString(std::move(E));
  return true;
}

static Error writeOutputs(const Job &J, const Cache &Store,
                          const Preprocessed &Text,
                          function_ref<Error(raw_ostream &)> WriteObject) {
  // With the dependencies first, a new object never has the old ones.
  if (!Text.WriteDependencies())
    return refuse("cannot write the dependency file");
  return Store.replace(J.OutputPath, WriteObject);
}

static uint32_t countFunctions(const Facts &Found,
                               function_ref<bool(Hash)> Counts) {
  return count_if(Found.Symbols, [&](const Symbol &S) {
    return S.Is.Defined && S.Is.Order && Counts(S.Is.Key);
  });
}

void iclang::storeHeaders(const Job &J, const Cache &Store, Report &R) {
  SmallString<0> Image;
  std::optional<Preamble> Headers = precompile(J, Image);
  if (!Headers) {
    R.Outcome = Report::Failed;
    return;
  }
  R.Next.Headers = *Headers;
  R.Next.Inputs = J.Files->inputs();
  R.Next.Precompiled = 0;
  if (R.Next.Headers.IsUsable &&
      !(R.Next.Precompiled = Store.write(Cache::PrecompiledFile, Image)))
    reportRefusal(refuse("cannot write " + Store.Folder), R);
  R.Clock.lap("headers");
}

void iclang::compileWhole(const Job &J, const Cache &Store, Report &R) {
  Preprocessed Text = preprocess(J);
  R.Clock.lap("preprocess");
  Compiled Whole = compile(J, /*Reuse=*/nullptr);
  R.Clock.lap("compile");
  if (!Whole.Succeeded) {
    R.Messages = Whole.Messages;
    R.Outcome = Report::Failed;
    return;
  }
  if (reportRefusal(writeOutputs(J, Store, Text,
                                 [&](raw_ostream &OS) {
                                   OS << Whole.Object;
                                   return Error::success();
                                 }),
                    R))
    return;
  R.Messages = Whole.Messages;
  R.Functions = countFunctions(Whole.Found, [](Hash) { return true; });
  R.Next.Inputs = J.Files->inputs();
  R.Next.Rework = R.Next.Summary = R.Next.Object = 0;
  for (const std::string &Obstacle : {toString(checkMergeable(Whole.Object)),
                                      Whole.Found.Obstacle, Text.Obstacle})
    R.Reason = Obstacle.empty() ? R.Reason : Obstacle;
  if (R.Reason.empty()) {
    Summary All = {std::move(Text.Tokens), std::move(Whole.Found)};
    R.Next.Summary = Store.write(Cache::SummaryFile, pack(All));
    R.Next.Object = Store.write(Cache::ObjectFile, Whole.Object);
  }
  R.Clock.lap("store");
}

/// Compiles until the plan holds. Each round costs about as much as the first.
static Expected<Compiled> compileByPlan(const Job &J, Plan &Reuse, Report &R) {
  constexpr int MaxRounds = 4;
  for (int Round = 0; Round < MaxRounds; ++Round) {
    if (Error E = Reuse.settle())
      return E;
    R.Clock.lap("plan");
    Compiled Changes = compile(J, &Reuse);
    R.Clock.lap("compile");
    if (!Changes.Succeeded)
      return Changes;
    if (Changes.CitesHeaders && J.Headers &&
        J.Headers->Text.Bytes != J.Leading.Bytes)
      return refuse("a warning cites an #include that has moved");
    Expected<bool> IsGood = Reuse.accept(Changes.Found);
    if (!IsGood)
      return IsGood.takeError();
    if (*IsGood)
      return Changes;
  }
  return refuse("the change reaches far");
}

/// Every edit since the warm-up is compiled each time. Once that has cost as
/// much as two whole compiles, one more is cheaper than going on.
static void chargeRework(const Summary &Old, Report &R) {
  constexpr uint32_t Allowance = 32, AllowedShare = 50;
  Plan Unedited(Old, Old.Tokens);
  uint32_t Generated = R.Functions - R.Reused;
  uint32_t Free = Allowance + R.Functions / AllowedShare;
  if (Generated <= Free || errorToBool(Unedited.settle()))
    return;
  DenseSet<Hash> Always = Unedited.staleSymbols();
  Free +=
      countFunctions(Old.Found, [&](Hash Key) { return Always.contains(Key); });
  R.Next.Rework += Generated > Free ? Generated - Free : 0;
  R.Next.IsOverdue = R.Next.Rework > 2 * uint64_t(R.Functions);
}

static Error mergeChanges(const Job &J, const Cache &Store, Report &R) {
  std::unique_ptr<MemoryBuffer> Packed =
      Store.read(Cache::SummaryFile, R.Next.Summary);
  std::unique_ptr<MemoryBuffer> Object =
      Store.read(Cache::ObjectFile, R.Next.Object);
  if (!Packed || !Object)
    return refuse("the cache is damaged");
  auto Old = unpack<Summary>(Packed->getBuffer());
  Packed.reset();
  R.Clock.lap("load");
  Preprocessed Text = preprocess(J);
  R.Clock.lap("preprocess");
  if (!Text.Obstacle.empty())
    return refuse(Text.Obstacle);

  Plan Reuse(Old, Text.Tokens);
  Expected<Compiled> Changes = compileByPlan(J, Reuse, R);
  if (!Changes)
    return Changes.takeError();
  if (!Changes->Succeeded) {
    R.Messages = Changes->Messages;
    R.Outcome = Report::Failed;
    return Error::success();
  }
  MergeRequest Request = {Object->getBuffer(),
                          Changes->Object,
                          Reuse.liveSymbols(Changes->Found),
                          Reuse.staleSymbols(),
                          sys::path::filename(J.SourcePath),
                          J.Source,
                          &Reuse.lines()};
  if (Error E = writeOutputs(
          J, Store, Text, [&](raw_ostream &OS) { return merge(Request, OS); }))
    return E;

  R.Messages = Changes->Messages;
  uint32_t Generated = countFunctions(
      Changes->Found, [&](Hash Key) { return Request.Live.erase(Key); });
  R.Reused = countFunctions(
      Old.Found, [&](Hash Key) { return Request.Live.contains(Key); });
  R.Functions = R.Reused + Generated;
  chargeRework(Old, R);
  R.Clock.lap("merge");
  return Error::success();
}

void iclang::compileChanges(const Job &J, const Cache &Store, Report &R) {
  reportRefusal(mergeChanges(J, Store, R), R);
}
