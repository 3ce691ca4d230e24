//===- Legality.cpp - The uses under which a layout may change ------------===//
//
// No code that we cannot see has a pointer into an alias class, or the
// points-to analysis would have let its objects escape. So each use is an
// operand in this module, and check() below is the whole list of those that are
// understood. The proof rests on offsets and sizes, never on types. Nothing
// here changes the IR.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/IPO/DataLayout/AliasClass.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// An argument that is passed by value gets a second copy on the stack.
static constexpr int64_t LargestCopiedArgument = 256;

namespace {

/// Checks one operand that can point into one alias class.
class UseChecker {
public:
  UseChecker(Use &U, AliasClass &F, const AliasClasses &All,
             const PointsTo &Pointers, FunctionAnalysisManager &FAM)
      : U(U), I(*cast<Instruction>(U.getUser())), F(F), All(All),
        Pointers(Pointers), FAM(FAM), Here(placesIn(U)),
        Handle(All.handleOffset(U, F)) {}

  void check();

private:
  SmallVector<Place> placesIn(const Value *V) const {
    return filter_to_vector(Pointers.placesOf(V),
                            [&](const Place &P) { return All.of(P) == &F; });
  }
  void stop(Obstacle What) { F.Stop = F.Stop.value_or(Cause{What, &I}); }
  bool isVariable(const Place &P) const {
    return !isa<CallBase>(Pointers.objects()[P.Object].Site);
  }
  bool fillsVariable() const {
    return isa<MemSetInst>(I) &&
           all_of(Here, [&](const Place &P) { return isVariable(P); });
  }
  void touch(const Place &P, int64_t Begin, int64_t End, Touch::Kind What);
  void touchAll(int64_t Size, Touch::Kind What);
  void expose(bool MayBeNull);

  bool canRedirect(Instruction &Row, Value &Length) const;
  void checkOverrun(Value &Length);
  void checkStray(const Place &P, Reach Bytes);
  void checkContainment(const Place &P, Value &Length);
  void checkAccess(Value &Length, Touch::Kind What);
  void checkFlow(bool StaysHandle);
  void checkMark();
  void checkMovement(GetElementPtrInst &GEP);
  bool checkSameArray(Value *Left, Value *Right);
  void checkComparison(ICmpInst &Compare);
  void checkDifference(Instruction &Sub);
  void checkPieces(int64_t Size, Touch::Kind What);
  void checkBlock(MemIntrinsic &Block);
  void checkText(CallBase &Call, const LibraryCall &Known);
  void checkLibraryCall(CallBase &Call, const LibraryCall &Known);
  void checkArgument(CallBase &Call);

  Use &U;
  Instruction &I;
  AliasClass &F;
  const AliasClasses &All;
  const PointsTo &Pointers;
  FunctionAnalysisManager &FAM;
  SmallVector<Place> Here;
  std::optional<int64_t> Handle;
};

} // namespace

static ConstantInt &bytes(const Value &Beside, int64_t Count) {
  return *ConstantInt::get(Type::getInt64Ty(Beside.getContext()), Count);
}

void UseChecker::touch(const Place &P, int64_t Begin, int64_t End,
                       Touch::Kind What) {
  if (Begin < 0 || End > F.ElementSize)
    return stop(Obstacle::FlatWalk);
  bool IsVariable = isVariable(P) && !(Handle && fillsVariable());
  for (Touch &Known : reverse(F.Touches)) {
    if (Known.Pointer != &U)
      break;
    if (Known.Begin == Begin && Known.End == End && Known.What == What) {
      Known.ReachesVariable |= IsVariable;
      return;
    }
  }
  F.Touches.push_back(
      {&U, Begin, End, What, Handle.has_value(), P.isInArray(), IsVariable});
}

void UseChecker::touchAll(int64_t Size, Touch::Kind What) {
  for (const Place &P : Here)
    touch(P, F.offsetOf(P), F.offsetOf(P) + (P.isInArray() ? P.Extent : Size),
          What);
}

void UseChecker::expose(bool MayBeNull) {
  if (!Handle)
    return;
  if (!U->getType()->isPointerTy())
    return stop(Obstacle::MixedPointers);
  F.ToDo.Escapes.push_back({&U, *Handle, 0, MayBeNull});
}

/// Whether an access that starts from \p Row can be sent to the right row when
/// it runs.
bool UseChecker::canRedirect(Instruction &Row, Value &Length) const {
  if (!All.handleOffset(Row.getOperand(0), F) ||
      (markOf(Row)->How == Mark::Decay && !visitsRowByRow(Row, FAM)))
    return false;
  if (!isa<MemIntrinsic>(I))
    return (isa<LoadInst, StoreInst>(I) || markOf(I)) &&
           isNaturallyPlaced(U, cast<ConstantInt>(Length).getZExtValue(), FAM);
  // A copy to or from a handle is taken apart.
  return none_of(cast<CallBase>(I).args(), [&](const Value *Argument) {
    return any_of(All.reachedBy(Argument), [&](const AliasClass *Other) {
      return All.handleOffset(Argument, *Other).has_value();
    });
  });
}

void UseChecker::checkOverrun(Value &Length) {
  // A member of a row's element has been checked as a whole, at its mark.
  if (staysInNearestMark(U, Pointers, FAM))
    return;
  Value *Start = originOf(U, *I.getFunction(), FAM);
  std::optional<Mark> Marked = markOf(*Start);
  if (!Marked || Marked->Extent != F.ElementSize ||
      !canRedirect(*cast<Instruction>(Start), Length))
    return stop(Obstacle::FlatWalk);
  std::vector<Edits::Overrun> &Overruns = F.ToDo.Overruns;
  if (Overruns.empty() || Overruns.back().Pointer != &U)
    Overruns.push_back({&U, cast<Instruction>(Start)});
}

void UseChecker::checkStray(const Place &P, Reach Bytes) {
  if (!isa<LoadInst, StoreInst>(I) || accessedSize(I) > P.Extent)
    return stop(Obstacle::FlatWalk);
  for (auto *Link = dyn_cast<Instruction>(U);
       Link && (isa<GetElementPtrInst>(Link) || markOf(*Link));
       Link = dyn_cast<Instruction>(Link->getOperand(0))) {
    std::optional<int64_t> Offset = All.handleOffset(Link->getOperand(0), F);
    if (!Offset)
      continue;
    if (!markOf(*Link) || !all_of(Here, std::mem_fn(&Place::isInArray)))
      break;
    std::vector<Edits::Stray> &Strays = F.ToDo.Strays;
    if (Strays.empty() || Strays.back().Pointer != &U)
      Strays.push_back({&U, Link, *Offset, Bytes});
    Reach &Known = Strays.back().Bytes;
    Known = {std::min(Known.Begin, Bytes.Begin),
             std::max(Known.End, Bytes.End)};
    return;
  }
  stop(Obstacle::FlatWalk);
}

void UseChecker::checkContainment(const Place &P, Value &Length) {
  Reach Bytes = reachOf(U, P, Pointers, FAM);
  if (Bytes.fits(P.Extent))
    return;
  if (leavesArray(U, P, Pointers, FAM))
    return stop(Obstacle::FlatWalk);
  F.IsRows ? checkOverrun(Length) : checkStray(P, Bytes);
}

void UseChecker::checkAccess(Value &Length, Touch::Kind What) {
  if (I.isVolatile() || I.isAtomic())
    return stop(Obstacle::VolatileOrAtomic);
  auto *Fixed = dyn_cast<ConstantInt>(&Length);
  for (const Place &P : Here) {
    if (P.isInArray())
      checkContainment(P, Length);
    else if (!Fixed)
      return stop(Obstacle::BlockCopy);
  }
  touchAll(Fixed ? Fixed->getLimitedValue(Unbounded) : 0, What);
  expose(/*MayBeNull=*/false);
}

/// The pointer goes on unchanged into another value.
void UseChecker::checkFlow(bool StaysHandle) {
  if (!Handle || StaysHandle)
    return;
  touchAll(1, Touch::Address);
  expose(/*MayBeNull=*/true);
}

void UseChecker::checkMark() {
  if (All.handleOffset(&I, F))
    return;
  int64_t Extent = markOf(I)->Extent;
  for (const Place &P : Here)
    if (!P.isInArray())
      touch(P, F.offsetOf(P), F.offsetOf(P) + Extent, Touch::Address);
    else if (F.IsRows)
      checkContainment(P, bytes(I, Extent));
  expose(/*MayBeNull=*/true);
}

void UseChecker::checkMovement(GetElementPtrInst &GEP) {
  if (std::optional<int64_t> To = All.handleOffset(&GEP, F))
    return F.ToDo.Steps.push_back({&GEP, *Handle, *To});
  Movement By = Pointers.movementOf(cast<GEPOperator>(GEP));
  auto [Least, Most] =
      std::minmax_element(By.Distances.begin(), By.Distances.end());
  // A handle can start from the nearest byte; a plain pointer is where it is.
  int64_t First = Handle ? *Least : std::min<int64_t>(*Least, 0);
  int64_t Last = Handle ? *Most : std::max<int64_t>(*Most, 0);
  for (const Place &P : Here) {
    if (P.isInArray())
      continue;
    if (By.Stride)
      return stop(Obstacle::MixedPointers);
    touch(P, F.offsetOf(P) + First, F.offsetOf(P) + Last + 1, Touch::Address);
  }
  if (Handle)
    F.ToDo.Escapes.push_back({&U, *Handle + First, First, false});
}

/// Whether both point into one and the same marked array.
bool UseChecker::checkSameArray(Value *Left, Value *Right) {
  auto Origin = [&](Value *V) {
    V = originOf(V, *I.getFunction(), FAM);
    if (auto *Call = dyn_cast<CallBase>(V);
        Call && Pointers.libraryCall(*Call).ReturnsFirst)
      V = originOf(Call->getArgOperand(0), *I.getFunction(), FAM);
    return V;
  };
  return all_of(Here, [](const Place &P) { return P.isInArray(); }) &&
         Origin(Left) == Origin(Right);
}

void UseChecker::checkComparison(ICmpInst &Compare) {
  Value *Other = Compare.getOperand(1 - U.getOperandNo());
  if (Handle && Handle == All.handleOffset(Other, F)) {
    F.IsOrdered |= !Compare.isEquality();
    return;
  }
  SmallVector<Place> There = placesIn(Other);
  if (checkSameArray(U, Other) || (Compare.isEquality() && There.empty()))
    return;
  if (!Compare.isEquality() ||
      any_of(concat<Place>(Here, There), [&](const Place &P) {
        return P.isInArray() || F.offsetOf(P) != F.offsetOf(Here.front());
      }))
    return stop(Obstacle::Compared);
  checkFlow(/*StaysHandle=*/false);
}

void UseChecker::checkDifference(Instruction &Sub) {
  Difference D = *differenceOf(Sub, I.getDataLayout());
  std::optional<int64_t> Left = All.handleOffset(D.Left, F);
  std::optional<int64_t> Right = All.handleOffset(D.Right, F);
  if (!Left || !Right) {
    if (!checkSameArray(D.Left, D.Right))
      stop(Obstacle::Compared);
    return;
  }
  // The distance that realloc moved a block is no number of the new elements.
  // It is right only where it goes straight into an address.
  auto Reallocation = [&](const Value *Side) -> const Value * {
    const auto *Call = dyn_cast<CallBase>(
        originOf(const_cast<Value *>(Side), *I.getFunction(), FAM));
    return Call && Pointers.libraryCall(*Call).What == LibraryCall::Reallocate
               ? Call
               : nullptr;
  };
  auto AddsBytes = [](const User *Sum) {
    return PatternMatch::match(Sum,
                               PatternMatch::m_PtrAdd(PatternMatch::m_Value(),
                                                      PatternMatch::m_Value()));
  };
  if (Reallocation(D.Left) != Reallocation(D.Right) &&
      (*Left - *Right + D.Constant != 0 || !all_of(Sub.users(), AddsBytes)))
    return stop(Obstacle::Compared);
  F.ToDo.Differences[&Sub] = *Left - *Right;
}

void UseChecker::checkPieces(int64_t Size, Touch::Kind What) {
  if (Size > MostElementsInPieces * F.ElementSize)
    return stop(Obstacle::BlockCopy);
  for (const Place &P : Here)
    for (int64_t Begin = *Handle, End = Begin + Size; End > 0;
         Begin = 0, End -= F.ElementSize)
      touch(P, Begin, std::min(End, F.ElementSize), What);
  F.ToDo.Blocks.push_back({&U, *Handle, false, fillsVariable()});
}

void UseChecker::checkBlock(MemIntrinsic &Block) {
  bool IsSource = U.getOperandNo() == 1;
  if (!U->getType()->isPointerTy())
    return stop(Obstacle::AddressAsNumber);
  if (!Handle || Block.isVolatile())
    return checkAccess(*Block.getLength(),
                       IsSource ? Touch::Read : Touch::Write);
  Value *Other =
      isa<MemTransferInst>(Block) ? Block.getArgOperand(!IsSource) : nullptr;
  bool IsAlike = !Other || All.handleOffset(Other, F) == Handle;
  int64_t Divisor = Pointers.congruenceOfSize(*Block.getLength()).divisor();
  bool IsOfHolder = F.IsEmbedded && !isa<MemMoveInst>(Block) &&
                    blockSize(Block) > F.ElementSize &&
                    blockSize(Block) != Unbounded;
  if (IsAlike &&
      (IsOfHolder || (*Handle == 0 && Divisor % F.ElementSize == 0))) {
    for (const Place &P : Here)
      touch(P, 0, F.ElementSize, Touch::CopyIn);
    return F.ToDo.Blocks.push_back({&U, *Handle, true, fillsVariable()});
  }
  // Pieces that overlap would have to go in an order that is not known.
  if (isa<MemMoveInst>(Block) && !placesIn(Other).empty() &&
      !(IsAlike && blockSize(Block) <= F.ElementSize))
    return stop(Obstacle::BlockCopy);
  checkPieces(blockSize(Block),
              IsSource && !IsAlike ? Touch::CopyOut : Touch::CopyIn);
}

void UseChecker::checkText(CallBase &Call, const LibraryCall &Known) {
  for (const Place &P : Here) {
    int64_t Offset = F.offsetOf(P);
    Reach Bytes = reachOf(U, P, Pointers, FAM);
    if (!Bytes.fits(P.isInArray() ? P.Extent : F.ElementSize - Offset))
      return stop(Obstacle::LongString);
    touch(P, Offset,
          Offset + (P.isInArray() ? P.Extent : std::max<int64_t>(Bytes.End, 1)),
          Touch::Address);
  }
  if (Handle && Known.ReturnsFirst && U.getOperandNo() == 0 &&
      !Call.use_empty())
    return stop(Obstacle::Library);
  expose(/*MayBeNull=*/true);
}

void UseChecker::checkLibraryCall(CallBase &Call, const LibraryCall &Known) {
  // A screen of characters may be one string.
  if (Known.takesStrings() && !F.IsRows)
    return checkText(Call, Known);
  if (Known.What == LibraryCall::Bytes && !Known.SizeArguments.empty())
    return checkAccess(*Call.getArgOperand(Known.SizeArguments.front()),
                       Touch::Read);
  if (Known.What != LibraryCall::Free && Known.What != LibraryCall::Reallocate)
    return stop(Obstacle::Library);
  if (Handle != F.lead() || U.getOperandNo() != 0 ||
      Call.arg_size() != 1 + Known.SizeArguments.size() ||
      (Known.What == LibraryCall::Reallocate && !All.handleOffset(&Call, F)))
    return stop(Obstacle::Allocation);
  F.ToDo.HeapCalls.insert(&Call);
}

void UseChecker::checkArgument(CallBase &Call) {
  if (!Call.isArgOperand(&U) || Call.isMustTailCall())
    return stop(Obstacle::UnseenCall);
  if (LibraryCall Known = Pointers.libraryCall(Call);
      Known.What != LibraryCall::Other)
    return checkLibraryCall(Call, Known);
  unsigned Index = Call.getArgOperandNo(&U);
  SmallVector<Function *> Callees = Pointers.calleesOf(Call);
  if (Callees.empty() || Index >= Callees.front()->arg_size() ||
      (Call.isIndirectCall() &&
       (Callees.size() != Pointers.placesOf(Call.getCalledOperand()).size() ||
        Call.paramHasAttr(Index, Attribute::StructRet))))
    return stop(Obstacle::UnseenCall);
  if (Call.isByValArgument(Index)) {
    int64_t Size =
        I.getDataLayout().getTypeAllocSize(Call.getParamByValType(Index));
    if (Size > LargestCopiedArgument)
      return stop(Obstacle::BlockCopy);
    return Handle ? checkPieces(Size, Touch::CopyOut)
                  : stop(Obstacle::MixedPointers);
  }
  // The attribute is part of the calling convention, and will have to go.
  if (Call.paramHasAttr(Index, Attribute::StructRet) &&
      (!Callees.front()->hasLocalLinkage() ||
       Callees.front()->hasAddressTaken()))
    return stop(Obstacle::UnseenCall);
  size_t Handles = count_if(Callees, [&](Function *Callee) {
    return All.handleOffset(Callee->getArg(Index), F).has_value();
  });
  if (Handles != 0 && Handles != Callees.size())
    return stop(Obstacle::MixedPointers);
  checkFlow(Handles != 0);
}

void UseChecker::check() {
  const DataLayout &DL = I.getDataLayout();
  bool IsPointer = U->getType()->isPointerTy();
  if (isa<LoadInst>(I))
    return checkAccess(bytes(I, accessedSize(I)), Touch::Read);
  if (isa<StoreInst>(I) && U.getOperandNo() == 1)
    return checkAccess(bytes(I, accessedSize(I)), Touch::Write);
  // Memory holds handles, and pointers into marked arrays. See checkResult().
  if (isa<StoreInst>(I)) {
    if (!Handle && !all_of(Here, [](const Place &P) { return P.isInArray(); }))
      stop(Obstacle::MixedPointers);
    return;
  }
  if (auto *GEP = dyn_cast<GetElementPtrInst>(&I); GEP && IsPointer)
    return checkMovement(*GEP);
  if (auto *Compare = dyn_cast<ICmpInst>(&I))
    return checkComparison(*Compare);
  if (differenceOf(I, DL))
    return checkDifference(I);
  if (I.getOpcode() == Instruction::Add && isPartOfDifferences(I, DL)) {
    for (User *Sub : I.users())
      checkDifference(*cast<Instruction>(Sub));
    return;
  }
  if (markOf(I))
    return checkMark();
  if (isa<PHINode, SelectInst, FreezeInst, PtrToIntInst, IntToPtrInst>(I) ||
      I.isLaunderOrStripInvariantGroup())
    return checkFlow(All.handleOffset(&I, F).has_value());
  if (isa<ReturnInst>(I) && !I.getParent()->getTerminatingMustTailCall())
    return checkFlow(
        All.handleOffset(Pointers.placesReturnedBy(*I.getFunction()), F)
            .has_value());
  if (auto *Block = dyn_cast<MemIntrinsic>(&I))
    return checkBlock(*Block);
  if (isa<AssumeInst>(I))
    return F.ToDo.Assumptions.push_back(&U);
  if (isHint(I))
    return checkFlow(/*StaysHandle=*/I.isLifetimeStartOrEnd());
  if (auto *Call = dyn_cast<CallBase>(&I); Call && !isa<IntrinsicInst>(I))
    return checkArgument(*Call);
  stop(Obstacle::UnseenCall);
}

/// No escape can be put between memory and a load, or a callee and its call.
static bool checkResult(Instruction &I, const AliasClass &F,
                        const AliasClasses &All, const PointsTo &Pointers) {
  if (All.handleOffset(&I, F))
    return true;
  if (isa<LoadInst>(I))
    return none_of(Pointers.placesOf(&I), [&](const Place &P) {
      return All.of(P) == &F && !P.isInArray();
    });
  auto *Call = dyn_cast<CallBase>(&I);
  return !Call || none_of(Pointers.calleesOf(*Call), [&](Function *Callee) {
    return All.handleOffset(Pointers.placesReturnedBy(*Callee), F);
  });
}

void ipo::checkUses(Module &M, AliasClasses &All, const PointsTo &Pointers,
                    FunctionAnalysisManager &FAM) {
  for (AliasClass &F : All.all())
    F.Stop = F.Stop ? F.Stop : checkObjects(F, All, Pointers);
  for (Function &Code : M) {
    for (Argument &A : Code.args())
      for (AliasClass *F : All.reachedBy(&A))
        F->Pointers.insert(&A);
    for (Instruction &I : instructions(Code)) {
      for (AliasClass *F : All.reachedBy(&I)) {
        F->Pointers.insert(&I);
        F->Functions.insert(&Code);
        if (!F->Stop && !checkResult(I, *F, All, Pointers))
          F->Stop = {Obstacle::MixedPointers, &I};
      }
      for (Use &U : I.operands()) {
        for (AliasClass *F : All.reachedBy(U)) {
          F->Functions.insert(&Code);
          if (!F->Stop)
            UseChecker(U, *F, All, Pointers, FAM).check();
        }
      }
    }
  }
  for (AliasClass &F : All.all())
    copy_if(F.Pointers, std::back_inserter(F.Plain),
            [&](const Value *V) { return !All.handleOffset(V, F); });
}
