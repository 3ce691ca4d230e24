//===- IdiomsPass.cpp - Select fewer, better vector instructions ----------===//
//
//   v = (a[i] + 32) >> 6;                        sqrshrun  v0.8b,  v1.8h, #6
//   out[i] = v < 0 ? 0 : v > 255 ? 255 : v;      sqrshrun2 v0.16b, v2.8h, #6
//
// Connected integer arithmetic on vectors, whoever made it, is lifted to terms
// that say what each lane means (Terms.h). The selector finds the cheapest
// instructions for those terms (Selector.h, Idioms.def), and they replace the
// arithmetic if they are fewer. No access to memory is added or reordered.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Idioms/IdiomsPass.h"
#include "bisheng-passes/Idioms/Region.h"
#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/Switches.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace bisheng;
using namespace bisheng::idioms;

/// The invariants of \p L that \p Root depends on whatever its selects choose.
/// If one is poison then so is \p Root, so any part of it may use them.
static SmallVector<Value *> sureInvariantsOf(Value *Root, const Loop &L,
                                             const InstructionSet &Inside) {
  SmallVector<Value *> Found;
  SmallSetVector<Value *, 16> Reached;
  Reached.insert(Root);
  for (size_t K = 0; K < Reached.size(); ++K) {
    auto *I = dyn_cast<Instruction>(Reached[K]);
    if (I && Inside.contains(I)) {
      Reached.insert_range(
          make_range(I->value_op_begin(), isa<SelectInst>(I)
                                              ? std::next(I->value_op_begin())
                                              : I->value_op_end()));
    } else if (Value *Scalar = I && lanesOf(I) > 1 ? getSplatValue(I) : nullptr;
               Scalar && bitsOf(Scalar) > 1 && L.isLoopInvariant(Scalar)) {
      Found.push_back(Scalar);
    }
  }
  return Found;
}

Region::Region(const VectorUnit &Unit, const BasicBlock &Block, const Loop *L,
               const InstructionSet &Inside, ArrayRef<Result> Wanted,
               unsigned Lanes)
    : Results(Wanted), M(Unit) {
  Algebra A;
  Lifter Meaning(A, Inside, L, Block.getDataLayout());
  Selector Choose(A, M, Lanes);
  SmallVector<Op> Before, After;
  bool IsComplete = true;
  if (L && Results.size() == 1) {
    // Terms are numbered, and so chosen among, in the order of the arithmetic.
    Meaning.lift(Results[0].Val);
    for (Value *V : sureInvariantsOf(Results[0].Val, *L, Inside))
      Choose.reuse(Meaning.lift(V), V);
  }
  for (auto &[Val, IsSummed, Selected] : Results) {
    const Term *T = Meaning.lift(Val);
    Op Written = M.transcribe(Val, Inside, L, Lanes);
    Before.push_back(IsSummed ? M.accumulated(Written) : Written);
    if (IsSummed)
      Selected = Choose.selectTotal(T, bitsOf(Val));
    else if (Op O = bitsOf(Val) == 1 ? Choose.selectMask(T, Written->Bits)
                                     : Choose.select(T, bitsOf(Val)))
      Selected = {{O, false}};
    // A padded mask is costly to cut to size.
    IsComplete &=
        !Selected.empty() && (bitsOf(Val) > 1 || Written->size() >= 64);
    for (auto [O, Subtracts] : Selected)
      After.push_back(IsSummed ? M.accumulated(O, Subtracts) : O);
  }
  PriceBefore = M.price(Before);
  // NEON's back end takes such a vector apart to pad it.
  auto IsShortShuffle = [&](Value *V) {
    return Unit.isNeon() && isa<ShuffleVectorInst>(V) &&
           lanesOf(V) * bitsOf(V) < 64 && !getSplatValue(V);
  };
  IsComplete &= none_of(Inside, [&](Instruction *I) {
    return any_of(I->operand_values(), IsShortShuffle);
  });
  if (IsComplete && !A.hasOverflowed()) {
    PriceAfter = M.price(After);
    Idioms = idiomsIn(After);
  }
}

Expected<VectorUnit> idioms::unitFor(Function &F,
                                     FunctionAnalysisManager &FAM) {
  if (!isEnabled(F, Transformation::Idioms))
    return refuse(Reason::SwitchedOff);
  if (F.hasOptSize())
    return refuse(Reason::BuiltForSize);
  if (F.hasFnAttribute(Attribute::StrictFP))
    return refuse(Reason::StrictFloatingPoint);
  if (auto Unit = VectorUnit::of(F, FAM.getResult<TargetIRAnalysis>(F)))
    return *Unit;
  return refuse(Reason::NoIdioms);
}

void Context::refuse(const Instruction &Where, Reason Why) {
  Remark(Transformation::Idioms, Where, Why) << "arithmetic left as it is";
}

bool Context::decide(const Instruction &Where, unsigned Before, unsigned After,
                     const Entries &Idioms) {
  // The back ends do some things that we do not price, and x86's narrows lanes
  // well by itself.
  bool Gains = Unit.isNeon() || !Idioms.empty() ? 8 * After < 7 * Before
                                                : 3 * After < 2 * Before;
  if (!Gains) {
    refuse(Where, Reason::NoFewerInstructions);
    return false;
  }
  Improved.insert(Where.getParent());

  SmallVector<std::string> Names;
  for (auto [Id, Bits] : Idioms)
    Names.push_back((nameOf(Id) + Twine(Bits)).str());
  Remark(Transformation::Idioms, Where, "Selected")
      << "selected "
      << ore::NV("Idioms",
                 Names.empty() ? "plain instructions" : join(Names, ", "))
      << " (instructions: " << ore::NV("After", After) << " for "
      << ore::NV("Before", Before) << ")";
  return true;
}

/// Whether \p I changes width or bends a line, as some part of any idiom does.
static bool invitesSelection(const Instruction *I) {
  return bitsOf(I) > 1 &&
         (isa<CastInst, SelectInst, IntrinsicInst>(I) || I->isIntDivRem() ||
          I->isArithmeticShift() || I->getOpcode() == Instruction::LShr);
}

SmallVector<Result> idioms::resultsOf(const InstructionSet &Inside) {
  SmallVector<Result> Wanted;
  for (Instruction *I : Inside)
    if (any_of(I->users(),
               [&](User *U) { return !Inside.contains(cast<Instruction>(U)); }))
      Wanted.push_back({I});
  return Wanted;
}

/// \p Inside is in the order of its block.
static bool selectRegion(Context &Cx, const InstructionSet &Inside,
                         IdiomsPass::Scope Which) {
  SmallVector<Result> Wanted = resultsOf(Inside);
  // The back end makes dot products of these, as long as they look as they do.
  auto IsLeftToTotal = [&](const Result &R) {
    return Cx.Summed.count(R.Val) || any_of(R.Val->users(), [](User *U) {
             return match(U,
                          m_Intrinsic<Intrinsic::vector_partial_reduce_add>());
           });
  };
  if (Inside.size() < 2 || none_of(Inside, invitesSelection) ||
      all_of(Wanted, IsLeftToTotal))
    return false;
  if (Which == IdiomsPass::Interleaved && none_of(Wanted, [](const Result &R) {
        return any_of(R.Val->users(), IsaPred<ShuffleVectorInst>);
      }))
    return false;
  Instruction &Last = *Inside.back();
  if (Inside.size() > MaxRegionSize) {
    Cx.refuse(Last, Reason::TooLarge);
    return false;
  }

  const Loop *L = Cx.LI.getLoopFor(Last.getParent());
  Region R(Cx.Unit, *Last.getParent(), L, Inside, Wanted, lanesOf(&Last));
  if (!Cx.decide(Last, R.PriceBefore, R.PriceAfter.value_or(R.PriceBefore),
                 R.Idioms))
    return false;

  IRBuilder<> B(Last.getContext());
  Emitter Out(Cx.Unit, B, L);
  SmallVector<WeakTrackingVH> Made;
  Leftovers Replaced;
  for (const Result &Each : R.Results) {
    B.SetInsertPoint(cast<Instruction>(Each.Val));
    Made.push_back(Out.emit(Each.Selected[0].Value,
                            bitsOf(Each.Val) > 1 &&
                                all_of(Each.Val->users(), IsaPred<StoreInst>)));
  }
  for (auto [Each, New] : zip(R.Results, Made)) {
    // What could not be lifted is its own selection.
    if (New == Each.Val)
      continue;
    Each.Val->replaceAllUsesWith(New);
    Replaced.push_back(Each.Val);
  }

  return true;
}

SmallVector<Members, 0> idioms::connectedArithmetic(BasicBlock &Block,
                                                    const Loop *L) {
  EquivalenceClasses<Instruction *> Connected;
  for (Instruction &I : Block) {
    if (!I.getType()->isVectorTy() || !isLiftable(&I, L))
      continue;
    Connected.insert(&I);
    for (Value *Operand : I.operand_values())
      if (auto *Input = dyn_cast<Instruction>(Operand);
          Input && Connected.contains(Input))
        Connected.unionSets(Input, &I);
  }
  MapVector<Instruction *, Members> Regions;
  for (Instruction &I : Block)
    if (Connected.contains(&I))
      Regions[Connected.getLeaderValue(&I)].push_back(&I);
  return SmallVector<Members, 0>(make_second_range(Regions));
}

InstructionSet idioms::survivorsOf(const Members &All) {
  InstructionSet Inside;
  for (Value *Member : All)
    if (Member)
      Inside.insert(cast<Instruction>(Member));
  return Inside;
}

static bool selectInBlock(Context &Cx, BasicBlock &Block,
                          IdiomsPass::Scope Which) {
  bool Changed = false;
  // An earlier region may have been the last to need some of a later one.
  for (const Members &All :
       connectedArithmetic(Block, Cx.LI.getLoopFor(&Block)))
    Changed |= selectRegion(Cx, survivorsOf(All), Which);
  return Changed;
}

static bool isReduction(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call &&
         is_contained(
             {Intrinsic::vector_reduce_add, Intrinsic::vector_reduce_smin,
              Intrinsic::vector_reduce_umin, Intrinsic::vector_reduce_smax,
              Intrinsic::vector_reduce_umax},
             Call->getIntrinsicID()) &&
         hasIntegerLanes(I.getOperand(0)->getType());
}

bool idioms::isVectorized(const Loop *L) {
  return L && getBooleanLoopAttribute(L, "llvm.loop.isvectorized");
}

PreservedAnalyses IdiomsPass::run(Function &F,
                                  FunctionAnalysisManager &FAM) const {
  if (!isEnabled(F, Transformation::Idioms))
    return PreservedAnalyses::all();
  SmallSetVector<BasicBlock *, 8> Blocks;
  SmallVector<WeakVH> Reductions;
  const Instruction *First = nullptr;

  for (Instruction &I : instructions(F)) {

    if (isReduction(I))
      Reductions.push_back(&I);
    else if (!isa<FixedVectorType>(I.getType()))
      continue;
    Blocks.insert(I.getParent());
    if (!First && isLiftable(&I, nullptr))
      First = &I;
  }
  if (Blocks.empty())
    return PreservedAnalyses::all();

  Expected<VectorUnit> Unit = unitFor(F, FAM);
  if (!Unit) {
    Reason Why = reasonOf(Unit.takeError());
    if (First && Which == Everything)
      Context::refuse(*First, Why);
    return PreservedAnalyses::all();
  }

  // Unreachable code may use its own result.
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  Blocks.remove_if([&](BasicBlock *B) { return !DT.isReachableFromEntry(B); });
  Context Cx(*Unit, FAM.getResult<LoopAnalysis>(F));
  bool Changed = false;
  for (Value *V : Reductions)
    if (auto *Reduce = cast_if_present<IntrinsicInst>(V);
        Reduce && Which == Everything && Blocks.contains(Reduce->getParent()))
      Changed |= Reduce->getIntrinsicID() == Intrinsic::vector_reduce_add
                     ? selectReduction(Cx, *Reduce)
                     : selectExtreme(Cx, *Reduce);
  for (BasicBlock *Block : Blocks) {
    const Loop *L = Cx.LI.getLoopFor(Block);
    if (Which == Everything || isVectorized(L))
      Changed |= selectInBlock(Cx, *Block, Which);

    if (Which == Everything && Unit->is(ISA::AArch64) && isVectorized(L) &&
        Cx.Improved.contains(Block))
      Changed |= joinAccesses(*Block);
  }
  if (!Changed)
    return PreservedAnalyses::all();
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}
