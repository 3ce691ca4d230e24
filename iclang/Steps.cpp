//===- Steps.cpp - The work that IClang does in a child process -----------===//

#include "iclang/Steps.h"
#include "bisheng-passes/Support/Archive.h"
#include "iclang/Child.h"
#include "iclang/Merge/Merge.h"
#include "iclang/Plan.h"
#include "llvm/Support/FormatVariadic.h"
#include <future>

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

/// Counts those that were generated before the layer \p Limit.
static uint32_t countFunctions(const Facts &Found, LayerId Limit = ~0U) {
  return count_if(Found.Symbols, [&](const Symbol &S) {
    return S.Is.Defined && S.Is.Layer < Limit &&
           (S.Is.HasCode || (S.Is.InStartup && !S.Is.Fresh));
  });
}

/// Stores \p Next, with \p Object as its top layer.
static void storeSummary(const Cache &Store, Summary &Next, LayerId Id,
                         StringRef Object, Report &R) {
  Layer &Top = Next.Layers.emplace_back();
  Top.Id = Id;
  Top.Object = Store.write(Cache::objectFile(Id), Object);
  Next.NextLayer = Id + 1;
  R.Next.Summary = Top.Object ? Store.write(Cache::SummaryFile, pack(Next)) : 0;
  R.Next.Delays = 0;
  Store.removeObjectsBut(Next.Layers);
}

/// For tests. If ICLANG_AUDIT names a file, compiles the whole source into it,
/// reusing nothing but the choice of callees that each function trusts. Writes
/// nothing unless this compile too finds that none of those can throw.
static void audit(Job J, const Facts &Merged, const Cache &Store) {
  const char *Path = std::getenv("ICLANG_AUDIT");
  if (!Path)
    return;
  J.Headers = nullptr;
  J.Audited = &Merged;
  Compiled Whole = compile(J, /*Reuse=*/nullptr);
  DenseSet<Hash> Trusted;
  for (const Symbol &S : Whole.Found.Symbols)
    Trusted.insert_range(S.Trusted);
  if (none_of(Whole.Found.Symbols, [&](const Symbol &S) {
        return Trusted.contains(S.Is.Key) && !S.Is.NoUnwind;
      }))
    consumeError(Store.replace(Path, copying(Whole.Object)));
}

void iclang::storeHeaders(const Job &J, const Cache &Store, Report &R) {
  SmallString<0> Image;
  R.Next.Headers = precompile(J, Image);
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
  if (reportRefusal(writeOutputs(J, Store, Text, copying(Whole.Object)), R))
    return;
  audit(J, Whole.Found, Store);
  R.Messages = Whole.Messages;
  R.Functions = countFunctions(Whole.Found);
  R.Next.Inputs = J.Files->inputs();
  R.Next.Summary = 0;
  for (const std::string &Obstacle : {toString(checkMergeable(Whole.Object)),
                                      Whole.Found.Obstacle, Text.Obstacle})
    R.Reason = Obstacle.empty() ? R.Reason : Obstacle;
  if (R.Reason.empty()) {
    Summary All = {std::move(Text.Tokens), std::move(Whole.Found), {}};
    storeSummary(Store, All, /*Id=*/0, Whole.Object, R);
  }
  R.Clock.lap("store");
}

/// Compiles until the plan holds. Each round costs about as much as the first.
static Expected<Compiled> compileByPlan(const Job &J, Plan &Reuse, Report &R) {
  constexpr int MaxRounds = 4;
  for (int Round = 0; Round < MaxRounds; ++Round) {
    if (Error E = Reuse.settle())
      return E;
    if (!Round && Reuse.foldLayers())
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

/// Code that was commented out often comes back. If much has gone, the old
/// summary, which has it, serves a little longer.
static bool shouldDelay(const Summary &Old, Report &R) {
  constexpr uint32_t MaxDelays = 4, Much = 32;
  return countFunctions(Old.Found) > R.Functions + Much &&
         R.Next.Delays++ < MaxDelays;
}

/// Compares the headers on another thread, and ends the process if one has
/// changed. The compile compares those that it looks at itself.
static std::future<void> startChecking(const Job &J, const Cache &Store,
                                       ArrayRef<Input> Inputs) {
  J.Files->assume(Inputs, leaveChild);
  return std::async(std::launch::async | std::launch::deferred,
                    [&Store, Inputs] {
                      if (Snapshot(Store.Folder + "/").findChange(Inputs))
                        leaveChild();
                    });
}

static Error mergeChanges(const Job &J, const Cache &Store, Report &R) {
  std::future<void> Check = startChecking(J, Store, R.Next.Inputs);
  if (J.Headers) {
    auto Image = Store.read(Cache::PrecompiledFile, R.Next.Precompiled);
    if (!Image)
      return refuse("the cache is damaged");
    J.Files->hold(J.PrecompiledPath, std::move(Image));
  }
  std::optional<Summary> Stored = Store.readSummary(R.Next.Summary);
  if (!Stored)
    return refuse("the cache is damaged");
  const Summary &Old = *Stored;
  SmallDenseMap<LayerId, std::unique_ptr<MemoryBuffer>> Objects;
  for (const Layer &L : Old.Layers)
    if (!(Objects[L.Id] = Store.read(Cache::objectFile(L.Id), L.Object)))
      return refuse("the cache is damaged");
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
  Check.wait();
  DenseSet<Hash> Live = Reuse.liveSymbols(Changes->Found);
  Summary Next;
  Next.Found = Reuse.complete(std::move(Changes->Found), Live);
  Next.Layers = Reuse.layersUnder(Next.Found);
  MergeRequest Request = {{{Changes->Object, Reuse.layer()}},
                          Next.Found.Symbols,
                          sys::path::filename(J.SourcePath),
                          J.Source};
  for (const Layer &L : reverse(Next.Layers))
    Request.Inputs.push_back(
        {Objects[L.Id]->getBuffer(), L.Id, L.Outdated, &L.Lines});
  if (Error E = writeOutputs(
          J, Store, Text, [&](raw_ostream &OS) { return merge(Request, OS); }))
    return E;
  audit(J, Next.Found, Store);

  // The edit may have included a file for the first time.
  R.Next.Inputs = J.Files->inputs();
  R.Messages = Changes->Messages;
  R.Reused = countFunctions(Next.Found, Reuse.layer());
  R.Functions = countFunctions(Next.Found);
  R.Clock.lap("merge");
  if (!shouldDelay(Old, R)) {
    Next.Tokens = std::move(Text.Tokens);
    storeSummary(Store, Next, Reuse.layer(), Changes->Object, R);
  }
  R.Clock.lap("store");
  return Error::success();
}

void iclang::compileChanges(const Job &J, const Cache &Store, Report &R) {
  reportRefusal(mergeChanges(J, Store, R), R);
}
