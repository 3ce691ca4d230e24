//===- EmitEntry.cpp - The tests before a nest ----------------------------===//

#include "bisheng-passes/Analysis/CallGraph.h"
#include "bisheng-passes/Loop/Nest/Scope.h"
#include "bisheng-passes/LoopUtils/Leaves.h"
#include "bisheng-passes/LoopUtils/Overlap.h"

#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace bisheng::nests {

Value *Scope::anyNegative(ArrayRef<Polynomial> Forms) {
  Value *Signs = B.getInt64(0);
  for (const Polynomial &Form : Forms)
    Signs = B.CreateOr(evaluate(Form), Signs);
  return B.CreateIsNeg(Signs);
}

/// If each factor and each partial product is small, none has overflowed.
Value *Scope::anyTooLarge() {
  std::set<Monomial> Tested;
  for (const Monomial &Product : P.Required.Small)
    for (auto [K, Factor] : enumerate(Product)) {
      Tested.insert({Factor});
      Tested.insert(Monomial(Product.begin(), Product.begin() + K + 1));
    }
  Value *Bits = B.getInt64(0);
  for (const Monomial &Product : Tested) {
    const Meaning &M = N.meaningOf(Product.front());
    if (Product.size() > 1 || !M.Val || M.From ||
        M.Val->getType()->getScalarSizeInBits() > MonomialBits)
      Bits = B.CreateOr(
          B.CreateSub(valueOf(Product), B.getInt64(minIntN(MonomialBits))),
          Bits);
  }
  return B.CreateICmpUGT(Bits, B.getInt64(maxUIntN(MonomialBits)));
}

/// Drops the conditions that follow from the others.
static Inequalities essentialOf(const NestPlan &P) {
  Inequalities Given = P.Tree->Facts;
  erase_if(Given, [&](const Polynomial &Fact) {
    return is_contained(P.Required.Conditions, Fact);
  });
  for (const Monomial &Product : P.Required.Small)
    Given.append({Polynomial(Product, 1) - minIntN(MonomialBits),
                  maxIntN(MonomialBits) - Polynomial(Product, 1)});

  Inequalities Kept = P.Required.Conditions;
  for (size_t K = Kept.size(); K-- > 0;) {
    Polynomial Condition = Kept[K];
    Kept.erase(Kept.begin() + K);
    // Only what is about the same monomials is worth the time.
    Inequalities Related;
    for (const Polynomial &Other : concat<const Polynomial>(Kept, Given))
      if (all_of(Other.terms(), [&](const auto &Term) {
            return Term.first.empty() || Condition.terms().count(Term.first);
          }))
        Related.push_back(Other);
    if (!implies(Related, Condition))
      Kept.insert(Kept.begin() + K, Condition);
  }
  return Kept;
}

Value *Scope::addressOf(const Extent &E, Value *Entry) {
  Value *Start =
      E.isTable() ? B.CreateAlignedLoad(
                        B.getPtrTy(),
                        B.CreatePtrAdd(invariant(E.Base->base()->Val), Entry),
                        getLoadStoreAlignment(E.Base->Origin))
                  : invariant(E.Base->Val);
  return B.CreatePtrToInt(B.CreateFreeze(Start), B.getInt64Ty());
}

Value *Scope::wrapped(Value *Address) {
  return B.CreateZExt(B.CreateTrunc(Address, N.Cx.IndexTy), Address->getType());
}

Value *Scope::overlap(const Extent &A, Value *Start, const Extent &Other,
                      Value *OtherStart) {
  // anyTooLarge() has bounded every offset.
  return emitOverlapTest(
      B, N.Cx.IndexTy, {Start, leastOf(A.Begins), greatestOf(A.Ends)},
      {OtherStart, leastOf(Other.Begins), greatestOf(Other.Ends)},
      Lengths::Short);
}

void Scope::declareScopes() {
  if (P.Checks.Pairs.empty())
    return;
  MDBuilder MD(B.getContext());
  MDNode *Domain = MD.createAnonymousAliasScopeDomain("nest");
  for (size_t K = 0; K < P.Checks.Extents.size(); ++K) {
    Scopes.push_back(
        MDNode::get(B.getContext(), MD.createAnonymousAliasScope(Domain)));
    B.CreateNoAliasScopeDeclaration(Scopes.back());
  }
  Others.resize(Scopes.size());
  for (auto [First, Second] : P.Checks.Pairs) {
    if (First == Second)
      continue;
    Others[First] = MDNode::concatenate(Others[First], Scopes[Second]);
    Others[Second] = MDNode::concatenate(Others[Second], Scopes[First]);
  }
}

void Scope::annotate(Instruction &Emitted, const Node &Access) const {
  // With type tags, LLVM could swap accesses that we brought together.
  auto Own = P.Checks.ExtentOf.find(Access.Origin);
  if (Own == P.Checks.ExtentOf.end() || Scopes.empty())
    return;
  Emitted.setMetadata(LLVMContext::MD_alias_scope, Scopes[Own->second]);
  Emitted.setMetadata(LLVMContext::MD_noalias, Others[Own->second]);
}

void Scope::leaveIf(Value *Test, ArrayRef<Value *> Phis) {
  if (Test == B.getFalse())
    return;
  BasicBlock *From = B.GetInsertBlock();
  Fallback.enterIf(B, Test, Phis);
  // At even odds, the planned loops would be laid out as cold code.
  From->getTerminator()->setMetadata(
      LLVMContext::MD_prof,
      MDBuilder(B.getContext()).createBranchWeights(1, 15));
}

void Scope::leaveUnless(Value *Found, Value *Expected, ArrayRef<Value *> Phis) {
  leaveIf(B.CreateFreeze(B.CreateICmpNE(Found, invariant(Expected))), Phis);
}

Value *Scope::readEarly(const EntryStep &Step) {
  auto &Load = cast<LoadInst>(*Step.Val);
  return B.CreateAlignedLoad(
      Load.getType(), invariant(Load.getPointerOperand()), Load.getAlign());
}

/// Whether \p Step reads data that no test needs, and that none may compare.
static bool isSecretRead(const Nest &N, const EntryStep &Step) {
  auto *Content = dyn_cast<Instruction>(Step.Expected);
  return Step.Kind == EntryStep::ReadEarly && Content &&
         N.Code.Blocks.contains(Content->getParent()) &&
         !N.Public.touches(Content) && none_of(N.Equals, [&](auto Pair) {
           return Pair.second == Content && N.Public.touches(Pair.first);
         });
}

/// The checks say nothing of these iterations' stores, so what was read early
/// is read again after them.
void Scope::emitLeadIn(State &Phis) {
  if (!N.Root || N.First == 0)
    return;
  Value *First = evaluate(N.First);
  emitIf(B.CreateIsNotNull(First), Phis, [&] {
    Phis = emitBoundedCopy(N.Cx, B, Phis, First,
                           /*LatchStays=*/N.EarlyLoads.empty());
    for (const EntryStep &Step : N.Steps)
      if (Step.Kind == EntryStep::ReadEarly && !isSecretRead(N, Step))
        leaveUnless(readEarly(Step), Step.Expected, Phis);
    for (auto [Phi, V] : zip(N.RootPhis, Phis))
      if (Phi->Kind == Node::Invariant)
        leaveUnless(V, Phi->Val, Phis);
  });
}

void Scope::checkRows(const Extent &Fixed, const Extent &Rows,
                      ArrayRef<Value *> Phis) {
  Value *Start = addressOf(Fixed);
  Value *From = leastOf(Rows.FirstEntries);
  emitLoop({From, greatestOf(Rows.LastEntries), Rows.EntryBytes},
           [&](Value *Entry) {
             leaveIf(overlap(Fixed, Start, Rows, addressOf(Rows, Entry)), Phis);
           });
}

/// Rows that were allocated one after another mostly lie in that order, which
/// spares comparing each with every other.
void Scope::checkAscending(const Extent &Rows, bool Disjoint,
                           ArrayRef<Value *> Phis) {
  Value *Begin = leastOf(Rows.Begins);
  Value *Gap =
      Disjoint ? B.CreateSub(greatestOf(Rows.Ends), Begin) : B.getInt64(0);
  Value *First = leastOf(Rows.FirstEntries);
  State Previous = {wrapped(B.CreateAdd(addressOf(Rows, First), Begin))};
  Value *Second = plus(First, Rows.EntryBytes);
  emitLoop({Second, greatestOf(Rows.LastEntries), Rows.EntryBytes, true},
           Previous, [&](Value *Entry, State &Own) -> Value * {
             Value *Row = wrapped(B.CreateAdd(addressOf(Rows, Entry), Begin));
             leaveIf(
                 B.CreateICmpULT(Row, B.CreateBinaryIntrinsic(
                                          Intrinsic::uadd_sat, Own[0], Gap)),
                 Phis);
             Own[0] = Row;
             return nullptr;
           });
}

/// Merges two ascending tables.
void Scope::checkTables(const Extent &A, const Extent &Other,
                        ArrayRef<Value *> Phis) {
  const Extent *Tables[] = {&A, &Other};
  State Entries = {leastOf(A.FirstEntries), leastOf(Other.FirstEntries)};
  emitLoop({B.getInt64(0), nullptr}, Entries, [&](Value *, State &Own) {
    Value *Starts[] = {addressOf(A, Own[0]), addressOf(Other, Own[1])};
    leaveIf(overlap(A, Starts[0], Other, Starts[1]), Phis);
    Value *Begin = wrapped(B.CreateAdd(Starts[0], leastOf(A.Begins)));
    Value *IsLower = B.CreateICmpULT(
        Begin, wrapped(B.CreateAdd(Starts[1], leastOf(Other.Begins))));
    Value *More = B.getTrue();
    for (auto [Table, Entry] : zip(Tables, Own)) {
      Entry = B.CreateSelect(IsLower, plus(Entry, Table->EntryBytes), Entry);
      More = B.CreateAnd(B.CreateICmpSLE(Entry, greatestOf(Table->LastEntries)),
                         More);
      IsLower = B.CreateNot(IsLower);
    }
    return More;
  });
}

void Scope::emitEntry(State &Phis) {
  for (const EntryStep &Step : N.Steps) {
    if (isSecretRead(N, Step))
      continue;
    bool Reads = Step.Kind == EntryStep::ReadEarly;
    Value *Found = Reads ? readEarly(Step) : invariant(Step.Val);
    auto *Content = dyn_cast<Instruction>(Step.Expected);
    if (Reads && Content && N.Code.Blocks.contains(Content->getParent()))
      Invariants[Content] = Found;
    else
      leaveUnless(Found, Step.Expected, Phis);
  }
  leaveIf(anyNegative(P.Thresholds), Phis);
  leaveIf(anyTooLarge(), Phis);
  leaveIf(anyNegative(essentialOf(P)), Phis);

  const auto &Extents = P.Checks.Extents;
  for (auto [First, Second] : P.Checks.Pairs)
    if (!Extents[Second].isTable()) {
      Value *Start = addressOf(Extents[First]);
      leaveIf(overlap(Extents[First], Start, Extents[Second],
                      addressOf(Extents[Second])),
              Phis);
    }
  emitLeadIn(Phis);
  for (const EntryStep &Step : N.Steps)
    if (isSecretRead(N, Step)) {
      Value *Found = readEarly(Step);
      Invariants[Step.Expected] = Found;
    }
  // A table of rows is read only once nothing can change it or the way to it.
  SmallSetVector<unsigned, 4> Merged;
  for (auto [First, Second] : P.Checks.Pairs)
    if (Extents[First].isTable())
      Merged.insert_range(ArrayRef({First, Second}));
    else if (Extents[Second].isTable())
      checkRows(Extents[First], Extents[Second], Phis);
  for (unsigned Table : Merged)
    checkAscending(Extents[Table],
                   is_contained(P.Checks.Pairs, std::pair(Table, Table)), Phis);
  for (auto [First, Second] : P.Checks.Pairs)
    if (Extents[First].isTable() && First != Second)
      checkTables(Extents[First], Extents[Second], Phis);

  if (mayRecurse(N.Cx.F))
    beginLeaf(B);
  declareScopes();
  BasicBlock *Ready = addBlockAfter(B, "nest");
  Once.SetInsertPoint(B.CreateBr(Ready));
  B.SetInsertPoint(Ready);
}

} // namespace bisheng::nests
