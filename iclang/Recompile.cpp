//===- Recompile.cpp - Compiles what changed, and merges it ---------------===//

#include "bisheng-passes/Support/Archive.h"
#include "bisheng-passes/Support/Assert.h"
#include "iclang/Child.h"
#include "iclang/Eligibility.h"
#include "iclang/Headers/Unaffected.h"
#include "iclang/Merge/Merge.h"
#include "iclang/Plan/Plan.h"
#include "iclang/Steps.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Lex/PreprocessorOptions.h"
#include <future>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::iclang;

namespace {

class Recompile {
public:
  Recompile(const Task &T, Report &R) : T(T), J(T.Compile), R(R) {}
  Error run();

private:
  Error load();
  Expected<HeaderChanges> compareHeaders() const;
  Error keepCode(const HeaderChanges &Guess);
  bool shouldPrecompile(const HeaderChanges &Edit) const;
  void precompileHeaders();
  Expected<Compiled> compileByPlan(Plan &Reuse);
  Error mergeChanges(const Plan &Reuse, Compiled Changes);
  Error write(MergeRequest Request, ArrayRef<Layer> Layers);
  CurrentText current() const {
    return {Text.Headers, Text.Spelling, Text.Tokens, Read};
  }
  bool isSameSource() const;

  const Task &T;
  Job J;
  Report &R;
  std::function<StringRef(StringRef)> Read = [Files = J.Files](StringRef Path) {
    return Files->read(Path);
  };
  Summary Old;
  /// Loaded only if the leading headers may have changed.
  HeaderOutline OldHeaders;
  SmallDenseMap<LayerId, std::unique_ptr<MemoryBuffer>> Objects;
  std::future<void> InputCheck;
  Preprocessed Text;
};

} // namespace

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

Error Recompile::load() {
  if (J.Headers) {
    InputCheck = startChecking(J, T.Store, R.Next.Inputs);
    auto Image = T.Store.read(Cache::PrecompiledFile, R.Next.Precompiled);
    if (!Image)
      leaveChild();
    J.Files->hold(J.PrecompiledPath, std::move(Image));
  } else if (auto Stored = T.Store.readOutline(R.Next.Outline)) {
    OldHeaders = std::move(*Stored);
  } else {
    return damagedCache();
  }
  std::optional<Summary> Stored = T.Store.readSummary(R.Next.Summary);
  if (!Stored)
    return damagedCache();
  Old = std::move(*Stored);
  for (const Layer &L : Old.Layers)
    if (!(Objects[L.Id] = T.Store.read(Cache::objectFile(L.Id), L.Object)))
      return damagedCache();
  if (!J.Headers)
    if (std::optional<std::string> Path = J.Files->findChange(Old.LateFiles))
      return refuse(*Path + " is included in the middle of other code");

  // Declaration IDs mean nothing to another precompiled header.
  if (Facts &Was = Old.Found;
      !J.Headers || Old.Precompiled != R.Next.Precompiled) {
    Was.KnowsPrecompiled = false;
    Was.FromHeaders.clear();
    Was.UndefinedInHeaders.clear();
    Was.Effect.IsIrregular = true;
  }
  return Error::success();
}

Expected<HeaderChanges> Recompile::compareHeaders() const {
  BISHENG_ASSERT(!J.Headers, "precompiled headers have no outline");
  Expected<HeaderChanges> Edit =
      iclang::compareHeaders(OldHeaders, Old, current());
  if (Edit)
    for (const MovedHeader &Header : Edit->Moved)
      for (StringRef Path : Text.Spelling.Paths.lookup(Header.Name))
        if (isRenamed(J.Invocation, Path))
          return refuse("a prefix map changes the name of " + Path);
  return Edit;
}

bool Recompile::isSameSource() const {
  auto Fields = [](const Token &T) {
    return std::tie(T.Text, T.At, T.Line, T.Layout, T.LinesIntoMacro, T.Kind);
  };
  return llvm::equal(
      Old.Tokens, Text.Tokens,
      [&](const Token &A, const Token &B) { return Fields(A) == Fields(B); });
}

Error Recompile::write(MergeRequest Request, ArrayRef<Layer> Layers) {
  Request.MainFileName = sys::path::filename(J.SourcePath);
  Request.MainFileText = J.Source;
  Request.Compression =
      J.Invocation.getCodeGenOpts().getCompressDebugSections();
  for (const Layer &L : reverse(Layers))
    Request.Inputs.push_back({Objects[L.Id]->getBuffer(), L.Id, &L});
  return writeOutputs(T, Text, Request.Inputs[0].Object,
                      [&](raw_ostream &OS) { return merge(Request, OS); });
}

/// Makes the object of the old code alone, or says why that will not do.
Error Recompile::keepCode(const HeaderChanges &Guess) {
  if (!isSameSource())
    return refuse("the source changed");
  if (Old.HasMessages || Text.HasMessages)
    return refuse("there are warnings to give");
  Expected<Unaffected> Proof =
      proveUnaffected(OldHeaders, Old, current(), Guess, [&](StringRef Path) {
        return T.Build.checkOf(J, T.Options, Path);
      });
  R.Clock.lap("prove");
  if (!Proof)
    return Proof.takeError();

  const HeaderChanges &Edit = Proof->Edit;
  std::vector<Layer> Layers = Old.Layers;
  for (Layer &L : Layers)
    Edit.move(L);
  if (Error E = write({{}, Old.Found.Symbols, {}, {}}, Layers))
    return E;
  audit(T, Old.Found);
  R.Reused = R.Functions = countFunctions(Old.Found);
  R.Clock.lap("merge");

  Old.Layers = std::move(Layers);
  for (Symbol &S : Old.Found.Symbols)
    Edit.move(S);
  Old.Found.Observed = Edit.moved(Old.Found.Observed);
  if (Edit.affectsCode())
    Old.Found.CodelessWithHeaders.clear();
  R.Next.Summary = T.Store.write(Cache::SummaryFile, pack(Old));
  storeOutline(T.Store, Proof->Headers, R);
  R.Clock.lap("store");
  return Error::success();
}

/// An edit to the source is likely to be followed by another.
bool Recompile::shouldPrecompile(const HeaderChanges &Edit) const {
  return J.Leading.Size &&
         J.Invocation.getPreprocessorOpts().ImplicitPCHInclude.empty() &&
         R.Next.Headers.Text.Meaning != J.Leading.Meaning &&
         !Edit.affectsCode() && Edit.Moved.empty() && !isSameSource();
}

void Recompile::precompileHeaders() {
  auto Precompile = [&] {
    SmallString<0> Image;
    State Made;
    Made.Headers = precompile(J, Image);
    if (Made.Headers.IsUsable)
      Made.Precompiled = T.Store.write(Cache::PrecompiledFile, Image);
    Made.Inputs = J.Files->inputs();
    return pack(Made);
  };
  // A process of its own gives the memory back.
  State Made = unpack<State>(
      forksChildren() ? runInChild(Precompile, /*Seconds=*/0).Reply.value_or("")
                      : Precompile());
  R.Clock.lap("headers");
  if (Made.Headers.IsUsable && !Made.Precompiled)
    return;
  R.Next.Headers = Made.Headers;
  R.Next.Precompiled = Made.Precompiled;
  R.Next.Inputs = Made.Inputs;
  if (Made.Precompiled)
    J.Headers = &R.Next.Headers;
}

/// Compiles until the plan holds. Each round costs about as much as the first.
Expected<Compiled> Recompile::compileByPlan(Plan &Reuse) {
  for (int Rounds = J.Headers ? 4 : 3; Rounds; --Rounds) {
    if (Error E = Reuse.propagate())
      return E;
    R.Clock.lap("plan");
    Compiled Changes = compile(J, Reuse, Text.Headers);
    R.Clock.lap("compile");
    if (Changes.Found.LacksSystemBody) {
      BISHENG_ASSERT(!J.UnusedBodies.empty(), "no body was skipped");
      J.UnusedBodies = {};
      Changes = compile(J, Reuse, Text.Headers);
      R.Clock.lap("compile with all system bodies");
    }
    if (!Changes.Succeeded)
      return Changes;
    if (Changes.CitesHeaders && J.Headers &&
        J.Headers->Text.Bytes != J.Leading.Bytes)
      return refuse("a warning cites an #include that has moved");
    if (!J.Headers) {
      // What the new units declare has been a guess so far.
      Expected<HeaderChanges> Edit = compareHeaders();
      if (!Edit)
        return Edit.takeError();
      if (Reuse.followHeaders(std::move(*Edit)))
        continue;
    }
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

Error Recompile::mergeChanges(const Plan &Reuse, Compiled Changes) {
  if (InputCheck.valid())
    InputCheck.wait();
  DenseSet<Hash> Live = Reuse.liveSymbols(Changes.Found);
  Summary Next;
  Next.Found = Reuse.complete(std::move(Changes.Found), Live);
  Next.Layers = Reuse.layersUnder(Next.Found);
  if (Error E =
          write({{{Changes.Object, Reuse.layer()}}, Next.Found.Symbols, {}, {}},
                Next.Layers))
    return E;
  audit(T, Next.Found);
  R.Messages = Changes.Messages;
  R.Reused = countFunctions(Next.Found, Reuse.layer());
  R.Functions = countFunctions(Next.Found);
  R.Clock.lap("merge");

  // The edit may have included a file for the first time.
  if (InputCheck.valid())
    R.Next.Inputs = J.Files->inputs();
  if (!J.Headers || !shouldDelay(Old, R)) {
    if (!J.Headers) {
      unite(Text.Headers.LookedUp, OldHeaders.LookedUp);
      storeOutline(T.Store, Text.Headers, R);
    }
    Next.LateFiles = std::move(Old.LateFiles);
    Next.Precompiled = J.Headers ? R.Next.Precompiled : 0;
    storeSummary(T.Store, Next, Text, Reuse.layer(), Changes.Object, R);
  }
  R.Clock.lap("store");
  return Error::success();
}

Error Recompile::run() {
  if (Error E = load())
    return E;
  R.Clock.lap("load");
  Text = preprocess(J);
  R.Clock.lap("preprocess");
  if (!Text.Obstacle.empty())
    return refuse(Text.Obstacle);

  HeaderChanges Edit;
  R.Reason = "only the source may have changed";
  if (!J.Headers) {
    if (Error E = compareHeaders().moveInto(Edit))
      return E;
    R.Reason = toString(keepCode(Edit));
    if (R.Reason.empty()) {
      R.Reason = "no code is affected";
      return Error::success();
    }
  }

  Plan Reuse(Old, Text.Tokens);
  bool Precompiles = !J.Headers && shouldPrecompile(Edit);
  if (!J.Headers)
    Reuse.followHeaders(std::move(Edit));
  if (Error E = Reuse.propagate())
    return E;
  Reuse.foldLayers();
  if (Precompiles)
    precompileHeaders();
  if (!J.Headers)
    J.UnusedBodies = Old.Found.UnusedBodies;
  Expected<Compiled> Changes = compileByPlan(Reuse);
  if (!Changes)
    return Changes.takeError();
  if (Changes->Succeeded)
    return mergeChanges(Reuse, std::move(*Changes));
  R.Messages = Changes->Messages;
  R.Outcome = Report::Failed;
  return Error::success();
}

void iclang::compileChanges(const Task &T, Report &R) {
  R.refuseIf(Recompile(T, R).run());
}
