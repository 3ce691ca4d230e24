//===- Reductions.cpp - Keep a running total in one register --------------===//
//
//   total = phi <16 x i32>                 total = phi <4 x i32>
//   total += zext(bytes)            =>     total += pairs(pairs(bytes))
//   reduce.add(total)                      reduce.add(total)
//
// The phis and additions that carry a total to vector.reduce.add, and nowhere
// else, may hold any vector whose lanes have the same sum.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/Region.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;
using namespace bisheng::idioms;

static constexpr size_t MaxCarriers = 128;

namespace {

class Total {
public:
  Total(Context &Cx, Instruction &Reduce) : Cx(Cx), Reduce(Reduce) {}

  bool select();

private:
  bool findCarriers();
  bool visit(Value *V);
  bool isCarrier(Value *V) const {
    return isa<Instruction>(V) && Carriers.contains(cast<Instruction>(V));
  }
  bool arePartsOfOneLoop() const;
  std::unique_ptr<Region> plan(Value *Term, Instruction &User);
  bool planTerms();
  Value *startOf(Value *V, BasicBlock &From);
  Value *addTerm(Use &Term, Value *Sum, bool Subtracts);
  bool reduceDirectly();
  void rewrite();

  Context &Cx;
  Instruction &Reduce;
  /// Each after the carriers that it uses, unless it is a phi.
  InstructionSet Carriers;
  SmallPtrSet<Value *, 16> Visited;
  /// The operands of additions that are not carriers themselves.
  SmallVector<Use *> Terms;
  /// A term without one has been joined to another.
  DenseMap<Use *, std::unique_ptr<Region>> Plans;
  Leftovers MayBeDead;
  unsigned Lanes = 2;
};

} // namespace

/// An addition whose second operand has more lanes than its first.
static bool isPartialReduction(const Value *V) {
  return match(V, m_Intrinsic<Intrinsic::vector_partial_reduce_add>()) &&
         hasIntegerLanes(cast<User>(V)->getOperand(1)->getType());
}

static bool isAddOrSub(const Value *V) {
  return isa<Instruction>(V) &&
         (isa<AddOperator, SubOperator>(V) || isPartialReduction(V));
}

/// Returns whether \p V is a phi, or adds to one.
bool Total::visit(Value *V) {
  if (Visited.size() > MaxCarriers || !Visited.insert(V).second)
    return isCarrier(V);
  if (isa<PHINode>(V))
    return Carriers.insert(cast<Instruction>(V));
  if (!isAddOrSub(V))
    return false;
  auto *I = cast<Instruction>(V);
  bool FirstCarries = visit(I->getOperand(0));
  return (visit(I->getOperand(1)) || FirstCarries) && Carriers.insert(I);
}

bool Total::findCarriers() {
  visit(Reduce.getOperand(0));
  for (size_t K = 0; K < Carriers.size(); ++K)
    if (auto *Phi = dyn_cast<PHINode>(Carriers[K]))
      for (Value *Incoming : Phi->incoming_values())
        visit(Incoming);
  if (Visited.size() > MaxCarriers)
    return false;
  if (Carriers.empty())
    Terms.push_back(&Reduce.getOperandUse(0));
  for (Instruction *I : Carriers) {
    if (any_of(I->users(),
               [&](User *U) { return U != &Reduce && !isCarrier(U); }))
      return false;
    if (auto *Phi = dyn_cast<PHINode>(I)) {
      if (any_of(Phi->blocks(), [](BasicBlock *From) {
            return !isa<BranchInst>(From->getTerminator());
          }))
        return false;
      continue;
    }
    for (unsigned K : {0, 1})
      if (!isCarrier(I->getOperand(K)))
        Terms.push_back(&I->getOperandUse(K));
  }
  return !Terms.empty();
}

/// Whether the terms are added in one block that stores nothing, each to a phi
/// of its own, and each of those reaches the result once. Then any may take
/// another's term.
bool Total::arePartsOfOneLoop() const {
  auto *Body = cast<Instruction>(Terms[0]->getUser())->getParent();
  return Terms.size() > 1 && isPowerOf2_32(Terms.size()) &&
         none_of(*Body, std::mem_fn(&Instruction::mayHaveSideEffects)) &&
         all_of(Terms,
                [&](Use *Term) {
                  auto *Add = cast<Instruction>(Term->getUser());
                  auto *Phi = dyn_cast<PHINode>(
                      Add->getOperand(1 - Term->getOperandNo()));
                  return Phi && Phi->getParent() == Body &&
                         Add->getParent() == Body && Add->hasNUses(2) &&
                         Phi->getBasicBlockIndex(Body) >= 0 &&
                         Phi->getIncomingValueForBlock(Body) == Add &&
                         Phi->getNumIncomingValues() == 2 &&
                         none_of(Phi->incoming_values(), [&](Value *V) {
                           return V != Add && isCarrier(V);
                         });
                }) &&
         all_of(Carriers, [&](Instruction *I) {
           if (I->getParent() == Body && !isa<PHINode>(I))
             return isa<AddOperator>(I) && I->hasNUses(2);
           return I->hasOneUse() && !isa<SubOperator>(I) &&
                  (I->getParent() == Body || isa<AddOperator>(I) ||
                   I->getNumOperands() == 1);
         });
}

/// Arithmetic that is also used elsewhere is looked through or taken as it is,
/// whichever gains more.
std::unique_ptr<Region> Total::plan(Value *Term, Instruction &User) {
  BasicBlock &Block = *User.getParent();
  const Loop *L = Cx.LI.getLoopFor(&Block);
  InstructionSet All, Own;
  if (!collectInputs(Term, L, &Block, MaxRegionSize, All))
    All.clear();
  for (Instruction *I : reverse(All))
    if (all_of(I->users(), [&](llvm::User *U) {
          return U == &User || Own.contains(cast<Instruction>(U));
        }))
      Own.insert(I);
  auto Select = [&](const InstructionSet &Inside) {
    return std::make_unique<Region>(Cx.Unit, Block, L, Inside,
                                    Result{Term, true}, lanesOf(Term));
  };
  std::unique_ptr<Region> Alone = Select(Own);
  if (Own.size() == All.size())
    return Alone;
  // What is shared is most often shared with another total, which then does
  // without it too.
  std::unique_ptr<Region> Through = Select(All);
  Through->PriceBefore = (Through->PriceBefore + Alone->PriceBefore + 1) / 2;
  auto Gain = [](const Region &R) {
    return R.PriceAfter ? int(R.PriceBefore) - int(*R.PriceAfter) : INT_MIN;
  };
  return std::move(Gain(*Through) > Gain(*Alone) ? Through : Alone);
}

bool Total::planTerms() {
  auto UserOf = [](Use *Term) { return cast<Instruction>(Term->getUser()); };
  unsigned Before = 0, After = 0;
  for (Use *Term : Terms) {
    Plans[Term] = plan(*Term, *UserOf(Term));
    // The back end makes a dot product of a partial reduction by itself.
    const Region &R = *Plans[Term];
    bool IsDotAlready = isPartialReduction(Term->getUser()) && R.PriceAfter &&
                        R.Results[0].Selected[0].Value->isDot() &&
                        R.Idioms.size() == 1;
    Before += IsDotAlready ? *R.PriceAfter : R.PriceBefore;
  }

  // On x86 LLVM gives a loop as many lanes as a register has of its total, and
  // interleaves it. Together, the parts fill a register with narrow data.
  if (!Cx.Unit.isNeon() && arePartsOfOneLoop()) {
    sort(Terms,
         [&](Use *X, Use *Y) { return UserOf(X)->comesBefore(UserOf(Y)); });
    SmallVector<Value *> Parts(map_range(Terms, std::mem_fn(&Use::get)));
    Instruction &Last = *UserOf(Terms.back());
    Joined Whole = joinParts(Parts, Last, Cx.LI.getLoopFor(Last.getParent()));
    MayBeDead.append(Whole.MayBeDead);
    Whole.MayBeDead.clear();
    if (Whole.Val) {
      Plans.clear();
      Plans[Terms.back()] = plan(Whole.Val, Last);
    }
  }

  Entries Idioms;
  for (Use *Term : Terms) {
    auto Found = Plans.find(Term);
    if (Found == Plans.end())
      continue;
    const Region &R = *Found->second;
    if (!R.PriceAfter)
      return false;
    After += *R.PriceAfter;
    Idioms.insert(R.Idioms.begin(), R.Idioms.end());
    for (Addend Each : R.Results[0].Selected)
      Lanes = std::max(Lanes, Each.Value->Lanes);
  }
  // NEON's accumulating instructions take several cycles, so in a loop each
  // gets a register of its own.
  if (!Cx.Unit.isNeon() || Carriers.empty())
    Lanes = std::min(Lanes, Cx.Unit.RegisterBits / bitsOf(&Reduce));
  // x86's back end has patterns for whole totals of vectors too short for ours,
  // which plain code would hide.
  if (!Cx.Unit.isNeon() && lanesOf(*Terms[0]) * Terms.size() < 8 &&
      none_of(Idioms,
              [](auto Entry) { return shapeOf(Entry.first) == Shape::Parts; }))
    After = Before;
  return Cx.decide(*UserOf(Terms[0]), Before, After, Idioms);
}

Value *Total::startOf(Value *V, BasicBlock &From) {
  IRBuilder<> B(From.getTerminator());
  if (Value *Scalar;
      match(V, m_InsertElt(m_Zero(), m_Value(Scalar), m_Value())))
    return B.CreateInsertElement(
        Constant::getNullValue(FixedVectorType::get(Scalar->getType(), Lanes)),
        Scalar, uint64_t(0));
  Machine M(Cx.Unit);
  return Emitter(Cx.Unit, B, nullptr)
      .accumulate(nullptr, M.input(V, bitsOf(V), lanesOf(V)), Lanes);
}

Value *Total::addTerm(Use &Term, Value *Sum, bool Subtracts) {
  MayBeDead.push_back(Term.get());
  auto Found = Plans.find(&Term);
  if (Found == Plans.end())
    return Sum;
  auto *User = cast<Instruction>(Term.getUser());
  IRBuilder<> B(User);
  Emitter Out(Cx.Unit, B, Cx.LI.getLoopFor(User->getParent()));
  for (Addend Each : Found->second->Results[0].Selected)
    Sum = Out.accumulate(Sum, Each.Value, Lanes, Subtracts != Each.Subtracts);
  return Sum;
}

/// AArch64 widens one register's lanes as it adds them up.
bool Total::reduceDirectly() {
  const Addends &All = Plans[Terms[0]]->Results[0].Selected;
  if (!Cx.Unit.is(ISA::AArch64) || All.size() != 1 || All[0].Subtracts)
    return false;
  Op X = All[0].Value;
  bool Signed = X->is({Idiom::SAddPairs, Idiom::SExtend});
  while (X->is(
      {withSign(Idiom::SAddPairs, Signed), withSign(Idiom::SExtend, Signed)}))
    X = (*X)[0];
  if (X->size() > Cx.Unit.RegisterBits)
    return false;
  IRBuilder<> B(&Reduce);
  Value *Narrow =
      Emitter(Cx.Unit, B, Cx.LI.getLoopFor(Reduce.getParent())).emit(X);
  // Twice the width holds the sum of a register.
  Type *Ty = Narrow->getType()->getWithNewBitWidth(
      std::min(2 * X->Bits, bitsOf(&Reduce)));
  Value *Sum = B.CreateAddReduce(B.CreateIntCast(Narrow, Ty, Signed));
  Reduce.replaceAllUsesWith(B.CreateIntCast(Sum, Reduce.getType(), Signed));
  return true;
}

void Total::rewrite() {
  auto *Ty = FixedVectorType::get(Reduce.getType(), Lanes);
  DenseMap<Value *, Value *> New;
  for (Instruction *I : Carriers) {
    IRBuilder<> B(I);
    if (isa<PHINode>(I)) {
      New[I] = B.CreatePHI(Ty, I->getNumOperands());
      continue;
    }
    bool Subtracts = isa<SubOperator>(I);
    Value *X = New.lookup(I->getOperand(0)), *Y = New.lookup(I->getOperand(1));
    New[I] = X && Y ? (Subtracts ? B.CreateSub(X, Y) : B.CreateAdd(X, Y))
             : X ? addTerm(I->getOperandUse(1), X, Subtracts)
                 : addTerm(I->getOperandUse(0), Subtracts ? B.CreateNeg(Y) : Y,
                           false);
  }
  for (Instruction *I : Carriers) {
    auto *Old = dyn_cast<PHINode>(I);
    for (unsigned K = 0; Old && K < Old->getNumIncomingValues(); ++K) {
      auto *Phi = cast<PHINode>(New[Old]);
      BasicBlock *From = Old->getIncomingBlock(K);
      Value *V = Old->getIncomingValue(K);
      MayBeDead.push_back(V);
      Phi->addIncoming(Phi->getBasicBlockIndex(From) >= 0
                           ? Phi->getIncomingValueForBlock(From)
                       : isCarrier(V) ? New[V]
                                      : startOf(V, *From),
                       From);
    }
  }
  Value *Sum = Carriers.empty() ? addTerm(*Terms[0], nullptr, false)
                                : New[Reduce.getOperand(0)];
  Reduce.replaceAllUsesWith(IRBuilder<>(&Reduce).CreateAddReduce(Sum));
}

bool Total::select() {
  if (!findCarriers())
    return false;
  for (Use *Term : Terms)
    if (isa<Instruction>(*Term))
      Cx.Summed[*Term] = true;
  bool Changes = planTerms();
  if (Changes) {
    if (!Carriers.empty() || !reduceDirectly())
      rewrite();
    MayBeDead.push_back(Reduce.getOperand(0));
    Reduce.eraseFromParent();
    for (Instruction *I : Carriers)
      I->replaceAllUsesWith(PoisonValue::get(I->getType()));
    for (Instruction *I : Carriers)
      I->eraseFromParent();
  }

  return Changes;
}

bool idioms::selectReduction(Context &Cx, Instruction &Reduce) {
  return Total(Cx, Reduce).select();
}
