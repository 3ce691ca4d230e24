//===- AliasFacts.cpp - Tells loops which accesses are apart --------------===//

#include "bisheng-passes/IPO/AliasFacts/AliasFacts.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// A nest with more is seldom vectorized, and each query would grow slow.
static constexpr size_t MostScopes = 32;

namespace {

/// The bytes [Begin, End) of each period of an object.
struct Span {
  unsigned Object;
  int64_t Begin, End;

  bool operator==(const Span &Other) const {
    return std::tie(Object, Begin, End) ==
           std::tie(Other.Object, Other.Begin, Other.End);
  }
};

struct Scope {
  SmallVector<Span, 2> Spans;
  SmallVector<Instruction *> Accesses;
  bool IsWritten = false;
};

} // namespace

static SmallVector<Span, 2> spansOf(Instruction &Access,
                                    const PointsTo &Pointers) {
  SmallVector<Span, 2> Spans;
  for (const Place &P :
       Pointers.placesOf(getLoadStorePointerOperand(&Access))) {
    int64_t End = P.Offset + accessedSize(Access);
    int64_t Period = Pointers.objects()[P.Object].Period;
    // No subscript is trusted here to stay within its array.
    Span S = P.isOutside() || P.isInArray() || (Period && End > Period)
                 ? Span{P.Object, -Unbounded, Unbounded}
                 : Span{P.Object, P.Offset, End};
    if (!is_contained(Spans, S))
      Spans.push_back(S);
  }
  return Spans;
}

static bool areApart(const Scope &A, const Scope &B) {
  return all_of(A.Spans, [&](const Span &S) {
    return all_of(B.Spans, [&](const Span &T) {
      return S.Object != T.Object || S.End <= T.Begin || T.End <= S.Begin;
    });
  });
}

static SmallVector<Scope, 0> scopesOf(const Loop &Nest,
                                      const PointsTo &Pointers) {
  SmallVector<Scope, 0> Scopes;
  for (BasicBlock *BB : Nest.blocks()) {
    for (Instruction &I : *BB) {
      if (!isa<LoadInst, StoreInst>(I) || I.isVolatile() || I.isAtomic())
        continue;
      SmallVector<Span, 2> Spans = spansOf(I, Pointers);
      auto *Known =
          find_if(Scopes, [&](const Scope &S) { return S.Spans == Spans; });
      if (Spans.empty() || Known == Scopes.begin() + MostScopes)
        continue;
      Scope &S = Known != Scopes.end() ? *Known : Scopes.emplace_back();
      S.Spans = Spans;
      S.Accesses.push_back(&I);
      S.IsWritten |= isa<StoreInst>(I);
    }
  }
  return Scopes;
}

/// Whether LLVM could not tell the two apart for itself.
static bool isNews(const Scope &A, const Scope &B) {
  auto IsNamed = [](const Instruction *Access) {
    return isIdentifiedObject(
        getUnderlyingObject(getLoadStorePointerOperand(Access)));
  };
  return !all_of(A.Accesses, IsNamed) || !all_of(B.Accesses, IsNamed);
}

static bool recordFactsOfNest(const Loop &Nest, const PointsTo &Pointers) {
  SmallVector<Scope, 0> Scopes = scopesOf(Nest, Pointers);
  SmallVector<std::pair<size_t, size_t>> Apart;
  bool HasNews = false, MayOverlap = false;
  for (auto [I, A] : enumerate(Scopes)) {
    for (auto [J, B] : enumerate(ArrayRef(Scopes).take_front(I))) {
      if (!A.IsWritten && !B.IsWritten)
        continue;
      if (areApart(A, B)) {
        Apart.emplace_back(I, J);
        HasNews |= isNews(A, B);
      } else {
        MayOverlap |= isNews(A, B);
      }
    }
  }

  if (MayOverlap)
    Remark(Transformation::AliasFacts, Nest, Reason::MayOverlap);
  if (!HasNews)
    return false;

  LLVMContext &Context = Nest.getHeader()->getContext();
  MDBuilder Builder(Context);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain("whole program");
  SmallVector<Metadata *> Names;
  while (Names.size() < Scopes.size())
    Names.push_back(Builder.createAnonymousAliasScope(Domain));
  SmallVector<SmallVector<Metadata *>> Others(Scopes.size());
  for (auto [I, J] : Apart) {
    Others[I].push_back(Names[J]);
    Others[J].push_back(Names[I]);
  }
  for (auto [S, Name, Excluded] : zip(Scopes, Names, Others)) {
    if (Excluded.empty())
      continue;
    for (auto [Kind, Added] :
         {std::pair(LLVMContext::MD_alias_scope, MDNode::get(Context, Name)),
          std::pair(LLVMContext::MD_noalias, MDNode::get(Context, Excluded))})
      for (Instruction *Access : S.Accesses)
        Access->setMetadata(
            Kind, MDNode::concatenate(Access->getMetadata(Kind), Added));
  }
  Remark(Transformation::AliasFacts, Nest, "Apart")
      << "proved " << ore::NV("Pairs", Apart.size())
      << " pairs of the loop's arrays or fields to be apart";
  return true;
}

bool ipo::recordAliasFacts(Function &F, const PointsTo &Pointers,
                           FunctionAnalysisManager &FAM) {
  if (F.isDeclaration() || F.hasOptNone() ||
      !isEnabled(F, Transformation::AliasFacts))
    return false;
  bool Changed = false;
  for (const Loop *Nest : reverse(FAM.getResult<LoopAnalysis>(F)))
    Changed |= recordFactsOfNest(*Nest, Pointers);
  return Changed;
}
