//===- EmitEntry.cpp - The tests before a nest ----------------------------===//

#include "bisheng-passes/Nests/Scope.h"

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

Value *Scope::overlap(const Extent &A, const Extent &Other, Value *OtherBase) {

  auto AddressOf = [&](Value *Base) {
    return B.CreatePtrToInt(B.CreateFreeze(Base), N.Cx.IndexTy);
  };
  Value *Distance =
      B.CreateSub(AddressOf(OtherBase), AddressOf(invariant(A.Base->Val)));
  Value *Least = B.CreateSub(leastOf(A.Begins), greatestOf(Other.Ends));
  Value *Most = B.CreateSub(greatestOf(A.Ends), leastOf(Other.Begins));
  return B.CreateICmpULT(
      B.CreateSub(B.CreateSub(Distance, Least), B.getInt64(1)),
      B.CreateSub(B.CreateSub(Most, Least), B.getInt64(1)));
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
    Others[First] = MDNode::concatenate(Others[First], Scopes[Second]);
    Others[Second] = MDNode::concatenate(Others[Second], Scopes[First]);
  }
}

void Scope::annotate(Instruction &Emitted, const Node &Access) const {
  Emitted.setMetadata(LLVMContext::MD_tbaa,
                      Access.Origin->getMetadata(LLVMContext::MD_tbaa));
  auto Own = P.Checks.ExtentOf.find(Access.Origin);
  if (Own == P.Checks.ExtentOf.end() || Scopes.empty())
    return;
  Emitted.setMetadata(LLVMContext::MD_alias_scope, Scopes[Own->second]);
  Emitted.setMetadata(LLVMContext::MD_noalias, Others[Own->second]);
}

void Scope::emitEntry(const Junction &Fallback, ArrayRef<Value *> Given) {
  auto LeaveIf = [&](Value *Test) {
    if (Test == B.getFalse())
      return;
    BasicBlock *From = B.GetInsertBlock();
    Fallback.enterIf(B, Test, Given);
    // At even odds, the planned loops would be laid out as cold code.
    From->getTerminator()->setMetadata(
        LLVMContext::MD_prof,
        MDBuilder(B.getContext()).createBranchWeights(1, 15));
  };
  for (const EntryStep &Step : N.Steps) {
    Value *Found = nullptr;
    if (Step.Kind == EntryStep::ReadEarly) {
      auto &Load = cast<LoadInst>(*Step.Val);
      Found = B.CreateAlignedLoad(
          Load.getType(), invariant(Load.getPointerOperand()), Load.getAlign());
      auto *Content = dyn_cast<Instruction>(Step.Expected);
      if (Content && N.Code.Blocks.contains(Content->getParent())) {
        Invariants[Content] = Found;
        continue;
      }
    } else {
      Found = invariant(Step.Val);
    }
    LeaveIf(B.CreateFreeze(B.CreateICmpNE(Found, Step.Expected)));
  }
  LeaveIf(anyNegative(P.Thresholds));
  LeaveIf(anyTooLarge());
  LeaveIf(anyNegative(essentialOf(P)));

  // A table of rows is read only once the pointer to it is known to be right.
  for (bool OfRows : {false, true})
    for (auto [First, Second] : P.Checks.Pairs) {
      const Extent &Fixed = P.Checks.Extents[First];
      const Extent &Other = P.Checks.Extents[Second];
      if ((Other.Base->Kind == Node::Load) != OfRows)
        continue;
      if (!OfRows) {
        LeaveIf(overlap(Fixed, Other, invariant(Other.Base->Val)));
        continue;
      }
      Value *Table = invariant(Other.Base->base()->Val);
      Value *From = evaluate(Other.FirstRow);
      emitLoop({From, evaluate(Other.LastRow)}, [&](Value *Row) {
        bind(Other.Row, Row);
        Value *Entry = B.CreatePtrAdd(Table, evaluate(Other.Base->Form));
        LeaveIf(overlap(
            Fixed, Other,
            B.CreateAlignedLoad(B.getPtrTy(), Entry,
                                getLoadStoreAlignment(Other.Base->Origin))));
      });
    }
  declareScopes();
  BasicBlock *Ready = addBlockAfter(B, "nest");
  Once.SetInsertPoint(B.CreateBr(Ready));
  B.SetInsertPoint(Ready);
}

} // namespace bisheng::nests
