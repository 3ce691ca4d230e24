//===- Heap.cpp - Allocates and frees the new layout ----------------------===//
//
// Each allocator that an alias class uses gets a routine of the same signature,
// which takes sizes in the declared layout and deals in handles. Memory still
// comes from the program's own allocator, and a failure is passed on.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/IPO/DataLayout/Storage.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

class Storage::HeapRoutine {
public:
  HeapRoutine(Storage &S, CallBase &Model, const LibraryCall &Known);

  Function *Routine;

private:
  Value *bytesAsked();
  Value *countOf(Value *Bytes);
  Value *capacityFor(Value *Bytes);
  Value *bytesFor(Value *Count, int64_t Stride, Value *Extra, Value *Asked);
  Value *callReal(Value *Bytes, Value *Block = nullptr);
  void returnIf(Value *Condition, Value *Result);
  BasicBlock *newBlock() {
    return BasicBlock::Create(B.getContext(), "", Routine);
  }
  Value *load(GlobalVariable *Variable) {
    return B.CreateLoad(Variable->getValueType(), Variable);
  }
  Value *wordBefore(Value *Base) {
    return B.CreatePtrAdd(Base, S.number(-WordSize));
  }
  Value *alignedAfterWord(Value *Block, Value *Alignment);
  Value *codeFor(Value *Count);
  Value *windowOf(Value *Code);

  void emitUntagged();
  void emitGrowingAllocation();
  void emitGrowingFree();
  void emitTaggedAllocation();
  void emitTaggedFree();
  void emitPoolAllocation();
  void emitPoolFree();

  Storage &S;
  CallBase &Model;
  const LibraryCall &Known;
  IRBuilder<> B;
  int64_t WordSize;
  Constant *Null;
};

Storage::HeapRoutine::HeapRoutine(Storage &S, CallBase &Model,
                                  const LibraryCall &Known)
    : Routine(makeRoutine(Model.getFunctionType(),
                          Model.getCalledFunction()->getName(),
                          *Model.getFunction())),
      S(S), Model(Model), Known(Known), B(S.M.getContext()),
      WordSize(S.M.getDataLayout().getPointerSize()),
      Null(Constant::getNullValue(S.Pointer)) {
  if (Model.getCalledFunction()->doesNotThrow())
    Routine->setDoesNotThrow();
  B.SetInsertPoint(newBlock());

  bool Frees = Known.What == LibraryCall::Free;
  if (S.L.How == Scheme::Pool)
    Frees ? emitPoolFree() : emitPoolAllocation();
  else if (S.L.How == Scheme::Tagged)
    Frees ? emitTaggedFree() : emitTaggedAllocation();
  else if (S.L.How == Scheme::Growing)
    Frees ? emitGrowingFree() : emitGrowingAllocation();
  else
    emitUntagged();
}

/// All ones if calloc's product overflows.
Value *Storage::HeapRoutine::bytesAsked() {
  Value *Bytes = Routine->getArg(Known.SizeArguments.front());
  if (Known.SizeArguments.size() == 1)
    return Bytes;
  Value *Product =
      B.CreateBinaryIntrinsic(Intrinsic::umul_with_overflow, Bytes,
                              Routine->getArg(Known.SizeArguments.back()));
  return B.CreateSelect(B.CreateExtractValue(Product, 1), S.number(-1),
                        B.CreateExtractValue(Product, 0));
}

/// A part of an element, at either end, counts as one.
Value *Storage::HeapRoutine::countOf(Value *Bytes) {
  Bytes = B.CreateBinaryIntrinsic(Intrinsic::uadd_sat, Bytes,
                                  S.number(S.F.lead() + S.F.ElementSize - 1));
  return B.CreateUDiv(Bytes, S.number(S.F.ElementSize));
}

Value *Storage::HeapRoutine::capacityFor(Value *Bytes) {
  return B.CreateAnd(
      B.CreateAdd(countOf(Bytes),
                  S.number(SpareElements + CapacityMultiple - 1)),
      S.number(-CapacityMultiple));
}

/// A request for more than any process can have is left to fail as it is.
Value *Storage::HeapRoutine::bytesFor(Value *Count, int64_t Stride,
                                      Value *Extra, Value *Asked) {
  unsigned Width = S.Word->getBitWidth();
  APInt Most = APInt::getLowBitsSet(Width, std::min(Width - 1, CodeShift));
  Value *Bytes = B.CreateAdd(B.CreateMul(Count, S.number(Stride)), Extra);
  return B.CreateSelect(B.CreateICmpUGT(Asked, B.getInt(Most)), Asked, Bytes);
}

Value *Storage::HeapRoutine::callReal(Value *Bytes, Value *Block) {
  SmallVector<Value *> Arguments(make_pointer_range(Routine->args()));
  // aligned_alloc wants a multiple of its alignment.
  if (Model.paramHasAttr(0, Attribute::AllocAlign)) {
    Value *Mask = B.CreateSub(Arguments[0], S.number(1));
    Bytes =
        B.CreateAnd(B.CreateBinaryIntrinsic(Intrinsic::uadd_sat, Bytes, Mask),
                    B.CreateNot(Mask));
  }
  for (unsigned Index : Known.SizeArguments)
    Arguments[Index] = std::exchange(Bytes, S.number(1));
  if (Block)
    Arguments[0] = Block;
  CallInst *Call = B.CreateCall(Model.getCalledFunction(), Arguments);
  Call->setCallingConv(Model.getCallingConv());
  return Call;
}

void Storage::HeapRoutine::returnIf(Value *Condition, Value *Result) {
  BasicBlock *Exit = newBlock(), *Rest = newBlock();
  B.CreateCondBr(Condition, Exit, Rest);
  ReturnInst::Create(B.getContext(), Result, Exit);
  B.SetInsertPoint(Rest);
}

Value *Storage::HeapRoutine::alignedAfterWord(Value *Block, Value *Alignment) {
  Value *After = B.CreatePtrAdd(Block, S.number(WordSize));
  return B.CreatePtrAdd(
      After, B.CreateAnd(B.CreateNeg(B.CreatePtrToInt(After, S.Word)),
                         B.CreateSub(Alignment, S.number(1))));
}

void Storage::HeapRoutine::emitUntagged() {
  Value *Count = nullptr, *Bytes = nullptr;
  if (!Known.SizeArguments.empty()) {
    Value *Asked = bytesAsked();
    Count = S.L.How == Scheme::Single ? capacityFor(Asked) : countOf(Asked);
    Bytes = bytesFor(Count, S.L.totalStride(), S.number(0), Asked);
  }
  Value *Block = callReal(Bytes);
  if (Known.What == LibraryCall::Free) {
    B.CreateRetVoid();
    return;
  }
  if (S.BaseVariable)
    B.CreateStore(Block, S.BaseVariable);
  if (S.CapacityVariable)
    B.CreateStore(Count, S.CapacityVariable);
  B.CreateRet(Block);
}

/// The first field array goes last, so that the handles are still good if any
/// fails.
void Storage::HeapRoutine::emitGrowingAllocation() {
  bool Resizes = Known.What == LibraryCall::Reallocate;
  Value *Asked = bytesAsked(), *Capacity = capacityFor(Asked);
  Value *OldCapacity = load(S.CapacityVariable);
  if (Resizes) {
    Value *Handle = Routine->getArg(0);
    // A program loses its block only by storing the null of a failure.
    returnIf(B.CreateICmpNE(Handle, load(S.FieldArrays.front())), Null);
    BasicBlock *Emptied = newBlock(), *Resized = newBlock();
    B.CreateCondBr(
        B.CreateAnd(B.CreateIsNull(Asked), B.CreateIsNotNull(Handle)), Emptied,
        Resized);
    // C libraries differ on whether a size of 0 gives null.
    B.SetInsertPoint(Emptied);
    for (GlobalVariable *FieldArray : S.FieldArrays)
      B.CreateStore(callReal(Asked, load(FieldArray)), FieldArray);
    B.CreateStore(S.number(0), S.CapacityVariable);
    B.CreateRet(load(S.FieldArrays.front()));
    B.SetInsertPoint(Resized);
    returnIf(B.CreateICmpEQ(Capacity, OldCapacity), Handle);
  }
  Value *Grows = B.CreateICmpUGT(Capacity, OldCapacity);
  for (auto [FieldArray, Stride] :
       reverse(zip_equal(S.FieldArrays, S.L.Strides))) {
    Value *Old = load(FieldArray);
    Value *New = callReal(bytesFor(Capacity, Stride, S.number(0), Asked),
                          Resizes ? Old : nullptr);
    Value *Failed = B.CreateIsNull(New);
    returnIf(B.CreateAnd(Failed, Grows), Null);
    B.CreateStore(B.CreateSelect(Failed, Old, New), FieldArray);
  }
  B.CreateStore(Capacity, S.CapacityVariable);
  B.CreateRet(load(S.FieldArrays.front()));
}

void Storage::HeapRoutine::emitGrowingFree() {
  returnIf(B.CreateIsNull(Routine->getArg(0)), nullptr);
  for (GlobalVariable *FieldArray : S.FieldArrays) {
    callReal(nullptr, load(FieldArray));
    B.CreateStore(Null, FieldArray);
  }
  B.CreateStore(S.number(0), S.CapacityVariable);
  B.CreateRetVoid();
}

/// The least code whose capacity is \p Count or more. It is never 0.
Value *Storage::HeapRoutine::codeFor(Value *Count) {
  constexpr int64_t LeadingOne = 1 << MantissaBits;
  Value *Last = B.CreateSub(
      B.CreateBinaryIntrinsic(Intrinsic::umax, Count, S.number(LeadingOne)),
      S.number(1));
  Value *Zeros = B.CreateBinaryIntrinsic(Intrinsic::ctlz, Last, B.getFalse());
  Value *Shift = B.CreateBinaryIntrinsic(
      Intrinsic::usub_sat, S.number(S.Word->getBitWidth() - MantissaBits - 1),
      Zeros);
  return B.CreateAdd(B.CreateShl(Shift, MantissaBits),
                     B.CreateAdd(B.CreateLShr(Last, Shift), S.number(1)));
}

Value *Storage::HeapRoutine::windowOf(Value *Code) {
  return B.CreateShl(S.number(1 << WindowOverExponent),
                     B.CreateLShr(Code, MantissaBits));
}

/// The word before Base holds the address of the block.
void Storage::HeapRoutine::emitTaggedAllocation() {
  Value *Bytes = bytesAsked();
  Value *Code = codeFor(countOf(Bytes)), *Window = windowOf(Code);
  Value *Block = callReal(bytesFor(S.spaced(B, S.capacityOfCode(B, Code)),
                                   S.L.totalStride(), Window, Bytes));
  returnIf(B.CreateIsNull(Block), Null);
  Value *Base = alignedAfterWord(Block, Window);
  B.CreateStore(Block, wordBefore(Base));
  Value *First =
      B.CreateOr(B.CreatePtrToInt(Base, S.Word), B.CreateLShr(Window, 2));
  B.CreateRet(B.CreateIntToPtr(B.CreateOr(First, B.CreateShl(Code, CodeShift)),
                               S.Pointer));
}

void Storage::HeapRoutine::emitTaggedFree() {
  Value *Handle = Routine->getArg(0), *Bytes = nullptr;
  returnIf(B.CreateIsNull(Handle), nullptr);
  Element E = S.decode(B, Handle);
  if (!Known.SizeArguments.empty())
    Bytes = bytesFor(E.Capacity, S.L.totalStride(),
                     windowOf(codeFor(countOf(bytesAsked()))), bytesAsked());
  callReal(Bytes, B.CreateLoad(S.Pointer, wordBefore(E.Base)));
  B.CreateRetVoid();
}

/// A slab's first word holds the slab before it, and a free node's the next.
void Storage::HeapRoutine::emitPoolAllocation() {
  BasicBlock *Reuse = newBlock(), *Fresh = newBlock(), *Grow = newBlock();
  BasicBlock *Carve = newBlock(), *Done = newBlock();
  Value *Reused = load(S.FreeNodes);
  B.CreateCondBr(B.CreateIsNull(Reused), Fresh, Reuse);
  B.SetInsertPoint(Reuse);
  B.CreateStore(B.CreateAlignedLoad(S.Pointer, Reused, Align()), S.FreeNodes);
  B.CreateBr(Done);

  B.SetInsertPoint(Fresh);
  B.CreateCondBr(B.CreateICmpEQ(load(S.NextNode), load(S.EndOfSlab)), Grow,
                 Carve);
  B.SetInsertPoint(Grow);
  Value *Slab = callReal(S.number(S.slabSize()));
  returnIf(B.CreateIsNull(Slab), Null);
  B.CreateStore(load(S.Slabs), Slab);
  B.CreateStore(Slab, S.Slabs);
  Value *First = alignedAfterWord(Slab, S.number(S.SlabAlignment));
  B.CreateStore(First, S.NextNode);
  B.CreateStore(
      B.CreatePtrAdd(First, S.number(S.FixedCapacity * S.handleStride())),
      S.EndOfSlab);
  B.CreateBr(Carve);

  B.SetInsertPoint(Carve);
  Value *Carved = load(S.NextNode);
  B.CreateStore(B.CreatePtrAdd(Carved, S.number(S.handleStride())), S.NextNode);
  B.CreateBr(Done);

  B.SetInsertPoint(Done);
  PHINode *Node = B.CreatePHI(S.Pointer, 2);
  Node->addIncoming(Reused, Reuse);
  Node->addIncoming(Carved, Carve);
  B.CreateStore(B.CreateAdd(load(S.LiveNodes), S.number(1)), S.LiveNodes);
  if (returnsZeros(Model)) {
    Element E = S.decode(B, Node);
    for (auto [FieldArray, Stride] : enumerate(S.L.Strides))
      B.CreateMemSet(S.partOf(B, E, FieldArray), B.getInt8(0), Stride, Align());
  }
  B.CreateRet(Node);
}

/// When the last node goes, so do all the slabs but one.
void Storage::HeapRoutine::emitPoolFree() {
  Value *Node = Routine->getArg(0);
  returnIf(B.CreateIsNull(Node), nullptr);
  B.CreateAlignedStore(load(S.FreeNodes), Node, Align());
  B.CreateStore(Node, S.FreeNodes);
  Value *Live = B.CreateSub(load(S.LiveNodes), S.number(1));
  B.CreateStore(Live, S.LiveNodes);
  returnIf(B.CreateIsNotNull(Live), nullptr);

  Value *Kept = load(S.Slabs);
  B.CreateStore(Null, S.FreeNodes);
  B.CreateStore(alignedAfterWord(Kept, S.number(S.SlabAlignment)), S.NextNode);
  BasicBlock *Release = newBlock();
  B.CreateBr(Release);
  B.SetInsertPoint(Release);
  Value *Older = B.CreateLoad(S.Pointer, Kept);
  returnIf(B.CreateIsNull(Older), nullptr);
  B.CreateStore(B.CreateLoad(S.Pointer, Older), Kept);
  callReal(S.number(S.slabSize()), Older);
  B.CreateBr(Release);
}

void Storage::rewriteHeapCalls() {
  MapVector<Function *, Function *> Routines;
  for (auto &[Call, Known] : HeapCalls) {
    Function *&Routine = Routines[Call->getCalledFunction()];
    if (!Routine)
      Routine = HeapRoutine(*this, *Call, Known).Routine;
    Call->setCalledFunction(Routine);
    Call->setAttributes({});
    Call->setCallingConv(Routine->getCallingConv());
    // So that later passes see which objects are new.
    if (InlineFunctionInfo Info;
        L.How == Scheme::InPlace || L.How == Scheme::Single)
      InlineFunction(*Call, Info);
  }
  for (Function *Routine : make_second_range(Routines))
    if (Routine->use_empty())
      Routine->eraseFromParent();
}
