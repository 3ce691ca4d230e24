//===- Overruns.cpp - Subscripts that may leave a padded row --------------===//
//
//   for (j = 0; j < n; ++j)         if (n <= W)
//     s += a[i][j];           =>      for (j = 0; j < n; ++j) s += a[i][j];
//                                   else
//                                     for (j = 0; j < n; ++j)
//                                       s += a[i + j / W][j % W];
//
// Each such access first gets a detour that is right for any subscript. Where
// one test before a loop shows the detours to be needless, a copy of the loop
// keeps them and the loop itself loses them.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/IPO/DataLayout/Storage.h"
#include "bisheng-passes/LoopUtils/Cloning.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <list>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr unsigned MostLevels = 6;
static constexpr size_t LargestCopiedNest = 2000;

namespace {

/// An address that is reckoned from the start of a row.
struct RowAddress {
  /// Simplifying a loop may replace a phi.
  WeakTrackingVH Pointer;
  Instruction *Row;
  int64_t RowSize, Padding = 0;
};

/// By operand.
using RowAddresses = SmallMapVector<unsigned, RowAddress, 2>;

struct Detour {
  RowAddresses Operands;
  WeakTrackingVH Length;
  /// The redirected address, or a block's test.
  Instruction *Slow;

  void remove() const {
    Slow->replaceAllUsesWith(Slow->getType()->isPointerTy()
                                 ? Slow->getOperand(0)
                                 : ConstantInt::getTrue(Slow->getType()));
  }
};

/// Values that must each lie between 0 and a number.
using Limits = SmallSetVector<std::pair<const SCEV *, int64_t>, 4>;

/// Finds what has to hold before a nest, for an access to stay in its row.
class LimitFinder {
public:
  LimitFinder(const BasicBlock &At, FunctionAnalysisManager &FAM)
      : At(At), Code(const_cast<Function &>(*At.getParent())), FAM(FAM),
        SE(FAM.getResult<ScalarEvolutionAnalysis>(Code)) {}

  /// Returns the outermost loop that has such limits, and sets \p Found.
  Loop *find(const RowAddresses &Operands, Value *Length, Limits &Found);

private:
  bool add(const SCEV *S, int64_t Most, const Loop &Nest, Limits &To);

  const BasicBlock &At;
  Function &Code;
  FunctionAnalysisManager &FAM;
  ScalarEvolution &SE;
  bool HasWalk = false;
};

} // namespace

bool LimitFinder::add(const SCEV *S, int64_t Most, const Loop &Nest,
                      Limits &To) {
  if (SE.isLoopInvariant(S, &Nest)) {
    To.insert({S, Most});
    return true;
  }
  const auto *Walk = dyn_cast<SCEVAddRecExpr>(S);
  if (!Walk || !Walk->getLoop()->contains(&At))
    return false;
  const Loop &L = *Walk->getLoop();
  const auto *Step = dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE));
  const SCEV *Turns = SE.getSymbolicMaxBackedgeTakenCount(&L);
  if (!Step || Step->getAPInt().abs().ugt(Most) ||
      isa<SCEVCouldNotCompute>(Turns) || !SE.isLoopInvariant(Turns, &Nest) ||
      SE.getWiderType(S->getType(), Turns->getType()) != S->getType())
    return false;
  // The test would fail for iterations in which a guard skips the access.
  if (!L.isRotatedForm() ||
      (FAM.getResult<LoopAnalysis>(Code).getLoopFor(&At) == &L &&
       !FAM.getResult<DominatorTreeAnalysis>(Code).dominates(&At,
                                                             L.getLoopLatch())))
    return false;
  HasWalk = true;
  // So few turns cannot wrap, and all values lie between the first and last.
  Turns = SE.getNoopOrZeroExtend(Turns, S->getType());
  To.insert({Turns, Most / Step->getAPInt().abs().getSExtValue()});
  return add(Walk->getStart(), Most, Nest, To) &&
         add(Walk->evaluateAtIteration(Turns, SE), Most, Nest, To);
}

static bool canCopy(const Loop &Nest) {
  size_t Size = 0;
  for (const BasicBlock *BB : Nest.blocks())
    if ((Size += BB->size()) > LargestCopiedNest || BB->hasAddressTaken())
      return false;
  return Nest.isSafeToClone();
}

Loop *LimitFinder::find(const RowAddresses &Operands, Value *Length,
                        Limits &Found) {
  Loop *Outermost = nullptr;
  Loop *Nest = FAM.getResult<LoopAnalysis>(Code).getLoopFor(&At);
  for (unsigned Level = 0; Nest && Level < MostLevels && canCopy(*Nest);
       ++Level, Nest = Nest->getParentLoop()) {
    Limits Needed;
    if (!all_of(make_second_range(Operands), [&](const RowAddress &R) {
          const SCEV *First = offsetFromOrigin(R.Pointer, SE);
          const SCEV *Size =
              SE.getTruncateOrZeroExtend(SE.getSCEV(Length), First->getType());
          return originOf(R.Pointer, Code, FAM) == R.Row &&
                 all_of(std::array{First, Size, SE.getAddExpr(First, Size)},
                        [&](const SCEV *S) {
                          return add(S, R.RowSize, *Nest, Needed);
                        });
        }))
      break;
    // The detour of a fixed column is hoisted like any other invariant.
    if (HasWalk || !isa<Constant>(Length)) {
      Outermost = Nest;
      Found = std::move(Needed);
    }
  }
  return Outermost;
}

double ipo::costOfOverrun(const Edits::Overrun &O, int64_t RowSize,
                          FunctionAnalysisManager &FAM) {
  // A detour keeps its loop from the vectorizer. One that a test before the
  // loop can bypass counts too, since a program may fail that test every time.
  constexpr double InEachIteration = 16 * costs::LineBytes,
                   AfterTest = 2 * costs::LineBytes;
  constexpr double ForEachByte = 4;
  auto &Access = *cast<Instruction>(O.Pointer->getUser());
  if (isa<MemIntrinsic>(Access))
    return ForEachByte * double(RowSize);
  Function &Code = *Access.getFunction();
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(Code);
  const Loop *Around =
      FAM.getResult<LoopAnalysis>(Code).getLoopFor(Access.getParent());
  if (!Around || SE.isLoopInvariant(offsetFromOrigin(*O.Pointer, SE), Around))
    return 0;
  RowAddresses Operands;
  Operands.insert({0, {O.Pointer->get(), O.Row, RowSize}});
  Limits Found;
  // From a fixed row, a loop may well be meant to run on.
  bool IsBypassed = markOf(*O.Row)->How != Mark::SubscriptOfFixedRow &&
                    LimitFinder(*Access.getParent(), FAM)
                        .find(Operands, lengthOf(Access), Found);
  return IsBypassed ? AfterTest : InEachIteration;
}

static Value *bytesIntoRow(VectorBuilder &B, const RowAddress &R,
                           Value *Pointer) {
  Type *Word = R.Row->getDataLayout().getIndexType(Pointer->getType());
  Value *Address = B.CreatePtrToInt(Pointer, Word);
  return B.CreateSub(Address, B.CreatePtrToInt(R.Row, Word));
}

static Value *redirected(VectorBuilder &B, const RowAddress &R,
                         Value *Pointer) {
  Value *Bytes = bytesIntoRow(B, R, Pointer);
  Type *Word = Bytes->getType();
  Value *Rows = emitFloorDivision(B, Bytes, R.RowSize);
  return B.CreatePtrAdd(Pointer,
                        B.CreateMul(Rows, ConstantInt::get(Word, R.Padding)));
}

/// Has \p Block go byte by byte unless it stays in its rows, and returns the
/// test of that.
static Instruction *guardBlock(MemIntrinsic &Block,
                               const RowAddresses &Operands) {
  VectorBuilder B(&Block);
  Type *Word =
      Block.getDataLayout().getIndexType(Block.getRawDest()->getType());
  Value *Length = B.CreateZExtOrTrunc(Block.getLength(), Word);
  Value *Fits = B.getTrue();
  for (const RowAddress &R : make_second_range(Operands)) {
    Value *First = bytesIntoRow(B, R, R.Pointer);
    Value *Size = ConstantInt::get(Word, R.RowSize);
    Fits = B.CreateAnd(
        B.CreateAnd(B.CreateICmpULE(First, Size),
                    B.CreateICmpULE(Length, B.CreateSub(Size, First))),
        Fits);
  }
  Fits = B.CreateFreeze(B.CreateLogicalOr(B.CreateIsNull(Length), Fits));
  Instruction *Then = nullptr, *Else = nullptr;
  SplitBlockAndInsertIfThenElse(Fits, &Block, &Then, &Else);
  Block.moveBefore(Then->getIterator());

  auto [Body, Count] =
      SplitBlockAndInsertSimpleForLoop(Length, Else->getIterator());
  B.SetInsertPoint(Body);
  auto ByteOf = [&](unsigned Operand, Value *Index) {
    Value *Byte = B.CreatePtrAdd(Block.getArgOperand(Operand), Index);
    const auto *Found = Operands.find(Operand);
    return Found == Operands.end() ? Byte : redirected(B, Found->second, Byte);
  };
  Value *Index = Count;
  if (isa<MemMoveInst>(Block)) {
    Value *Zero = ConstantInt::get(Word, 0);
    Value *To = ByteOf(0, Zero), *From = ByteOf(1, Zero);
    Value *FromEnd = B.CreateAdd(Length, B.CreateNot(Index));
    Index = B.CreateSelect(B.CreateICmpUGT(To, From), FromEnd, Index);
  }
  Value *Byte =
      isa<MemSetInst>(Block)
          ? Block.getArgOperand(1)
          : B.CreateLoad(B.getInt8Ty(), ByteOf(1, Index), Block.isVolatile());
  B.CreateStore(Byte, ByteOf(0, Index), Block.isVolatile());
  return cast<Instruction>(Fits);
}

static Detour makeDetour(Instruction &Access, const RowAddresses &Operands) {
  VectorBuilder B(&Access);
  if (auto *Block = dyn_cast<MemIntrinsic>(&Access))
    return {Operands, lengthOf(Access), guardBlock(*Block, Operands)};
  auto [Operand, R] = Operands.front();
  auto *Slow = cast<Instruction>(redirected(B, R, R.Pointer));
  Access.setOperand(Operand, Slow);
  return {Operands, lengthOf(Access), Slow};
}

namespace {

struct Version {
  Limits Needed;
  SmallVector<const Detour *> Detours;
  Value *Test = nullptr;
};

} // namespace

/// Returns null if the test cannot be made.
static Value *emitTest(Loop &Nest, const Limits &Needed, ScalarEvolution &SE) {
  if (!Nest.isLoopSimplifyForm())
    return nullptr;
  Instruction *Entry = Nest.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(SE, "row");
  if (!all_of(make_first_range(Needed), [&](const SCEV *S) {
        return Expander.isSafeToExpandAt(S, Entry);
      }))
    return nullptr;
  VectorBuilder B(Entry);
  Value *Test = B.getTrue();
  for (auto [S, Most] : Needed) {
    // The bound of an inner loop that never runs may be poison.
    Value *V = B.CreateFreeze(Expander.expandCodeFor(S, nullptr, Entry));
    Test = B.CreateAnd(B.CreateICmpULE(V, ConstantInt::get(V->getType(), Most)),
                       Test);
  }
  return Test;
}

static void bypassDetours(Function &Code, ArrayRef<Detour> Detours,
                          FunctionAnalysisManager &FAM) {
  auto &Loops = FAM.getResult<LoopAnalysis>(Code);
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(Code);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(Code);
  for (Loop *Nest : to_vector(Loops))
    simplifyLoop(Nest, &DT, &Loops, &SE, nullptr, nullptr, false);
  for (Loop *Nest : Loops)
    formLCSSARecursively(*Nest, DT, &Loops, &SE);

  MapVector<Loop *, Version> Versions;
  for (const Detour &D : Detours) {
    Limits Needed;
    if (Loop *Nest = LimitFinder(*D.Slow->getParent(), FAM)
                         .find(D.Operands, D.Length, Needed)) {
      Versions[Nest].Needed.insert_range(Needed);
      Versions[Nest].Detours.push_back(&D);
    }
  }
  // No analysis holds once a loop has been copied. Outer loops go first.
  std::list<LoopContext> Nests;
  for (Loop *Nest : Loops.getLoopsInPreorder())
    if (auto *Found = Versions.find(Nest); Found != Versions.end())
      if ((Found->second.Test = emitTest(*Nest, Found->second.Needed, SE)))
        Nests.emplace_back(*Nest, FAM);
  for (LoopContext &Cx : Nests) {
    BasicBlock *Before = Cx.L.getLoopPreheader();
    enterCopyUnless(Versions[&Cx.L].Test, *Before, *copyForLLVM(Cx));
    for (const Detour *D : Versions[&Cx.L].Detours)
      D->remove();
  }
}

void ipo::redirectOverruns(PlanList Plans, FunctionAnalysisManager &FAM) {
  MapVector<Function *, MapVector<Instruction *, RowAddresses>> Accesses;
  for (const auto &[F, L] : Plans) {
    for (auto [U, Row] : F->ToDo.Overruns) {
      auto *Access = cast<Instruction>(U->getUser());
      Accesses[Access->getFunction()][Access][U->getOperandNo()] = {
          U->get(), Row, F->ElementSize, L.totalStride() - F->ElementSize};
    }
  }
  for (auto &[Code, Own] : Accesses) {
    std::vector<Detour> Detours;
    for (auto &[Access, Operands] : Own)
      Detours.push_back(makeDetour(*Access, Operands));
    bypassDetours(*Code, Detours, FAM);
  }
}
