//===- TripBounds.cpp - What its arrays say of a loop's length ------------===//
//
//   struct Polygon { Point corners[8]; int count; };
//   for (i = 0; i < p->count; i++) ... p->corners[i] ...
//
// IR has lost the array's type by now, but an array ends where another member
// of its structure begins.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/TripBounds.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

/// How many uses of a structure's address are looked at.
static constexpr unsigned MaxUsers = 64;

/// Whether the type of \p Access says that it is to the member at \p Offset.
static bool isMemberAt(const User *Access, int64_t Offset) {
  const MDNode *Tag =
      isa<LoadInst, StoreInst>(Access)
          ? cast<Instruction>(Access)->getMetadata(LLVMContext::MD_tbaa)
          : nullptr;
  return Tag && Tag->getOperand(0) != Tag->getOperand(1) &&
         mdconst::extract<ConstantInt>(Tag->getOperand(2))->getSExtValue() ==
             Offset;
}

/// The offset in \p Object at which an array that holds \p Start must end.
static int64_t endOfArray(const Value &Object, int64_t Start,
                          const DataLayout &DL) {
  uint64_t Bytes = 0;
  int64_t End = isa<AllocaInst, GlobalVariable>(Object) &&
                        getObjectSize(&Object, Bytes, DL, nullptr)
                    ? int64_t(Bytes)
                    : INT64_MAX;
  if (isa<Constant>(Object))
    return End;
  for (auto [Count, Use] : zip(seq(MaxUsers), Object.users())) {
    const auto *Member = dyn_cast<GetElementPtrInst>(Use);
    APInt Sum(DL.getIndexTypeSizeInBits(Object.getType()), 0);
    if (!Member || !Member->accumulateConstantOffset(DL, Sum))
      continue;
    int64_t Offset = Sum.getSExtValue();
    if (Offset > Start && any_of(Member->users(), [&](const User *Access) {
          return isMemberAt(Access, Offset);
        }))
      End = std::min(End, Offset);
  }
  return End;
}

static uint64_t boundByAccess(const Loop &L, Instruction &Access,
                              ScalarEvolution &SE) {
  const auto *Walk =
      dyn_cast<SCEVAddRecExpr>(SE.getSCEV(getLoadStorePointerOperand(&Access)));
  if (!Walk || Walk->getLoop() != &L)
    return UINT64_MAX;
  const auto *Step = dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE));
  const auto *Object = dyn_cast<SCEVUnknown>(SE.getPointerBase(Walk));
  const auto *Start =
      dyn_cast<SCEVConstant>(SE.removePointerBase(Walk->getStart()));
  if (!Step || !Object || !Start || !Step->getAPInt().isStrictlyPositive() ||
      Start->getAPInt().isNegative())
    return UINT64_MAX;
  int64_t First = Start->getAPInt().getSExtValue();
  int64_t End = endOfArray(*Object->getValue(), First, Access.getDataLayout());
  return End == INT64_MAX || End <= First
             ? UINT64_MAX
             : divideCeil(End - First, Step->getAPInt().getZExtValue());
}

uint64_t bisheng::likelyTripBound(const Loop &L, ScalarEvolution &SE) {
  unsigned Most = SE.getSmallConstantMaxTripCount(&L);
  uint64_t Bound = Most ? Most : UINT64_MAX;
  for (Instruction &I : *L.getHeader())
    if (isa<LoadInst, StoreInst>(I))
      Bound = std::min(Bound, boundByAccess(L, I, SE));
  return Bound;
}
