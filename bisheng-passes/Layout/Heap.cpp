//===- Heap.cpp - Allocates and frees the new layout ----------------------===//
//
// Each allocator that a family uses gets a routine of the same signature, which
// takes sizes in the declared layout and deals in handles. Memory still comes
// from the program's own allocator, and a failure is passed on.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Layout/Storage.h"
#include "llvm/IR/InlineAsm.h"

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
  Value *bytesFor(Value *Count, Value *Extra, Value *Asked);
  Value *callReal(Value *Bytes, Value *Block = nullptr);
  void callFree(Value *Block);
  void returnIf(Value *Condition, Value *Result);
  BasicBlock *newBlock() {
    return BasicBlock::Create(B.getContext(), "", Routine);
  }
  Value *load(GlobalVariable *Variable) {
    return B.CreateLoad(Variable->getValueType(), Variable);
  }
  /// What a tagged block keeps before its Base.
  enum HeaderWord { BlockAddress = 1, ElementsAsked };
  Value *headerOf(Value *Base, HeaderWord Which) {
    return B.CreatePtrAdd(Base, S.number(-Which * WordSize));
  }
  Value *alignedAfterWord(Value *Block, Value *Alignment);
  Value *codeFor(Value *Count);
  Value *windowOf(Value *Code);
  Value *slackFor(Value *Code);
  Function *makeMoveRoutine();

  void emitUntagged();
  Value *emitTaggedAllocation(Value *Bytes);
  void emitTaggedReallocation();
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
  else if (S.L.How != Scheme::Tagged)
    emitUntagged();
  else if (Frees)
    emitTaggedFree();
  else if (Known.What == LibraryCall::Reallocate)
    emitTaggedReallocation();
  else
    B.CreateRet(emitTaggedAllocation(bytesAsked()));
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

/// A request for more than any process can have is left to fail as it is.
Value *Storage::HeapRoutine::bytesFor(Value *Count, Value *Extra,
                                      Value *Asked) {
  unsigned Width = S.Word->getBitWidth();
  APInt Most = APInt::getLowBitsSet(Width, std::min(Width - 1, CodeShift));
  Value *Bytes =
      B.CreateAdd(B.CreateMul(Count, S.number(S.L.totalStride())), Extra);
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

void Storage::HeapRoutine::callFree(Value *Block) {
  B.CreateCall(S.M.getOrInsertFunction("free", B.getVoidTy(), S.Pointer),
               Block);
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
    Count = countOf(Asked);
    if (S.L.How == Scheme::Single)
      Count = B.CreateAnd(
          B.CreateAdd(Count, S.number(SpareElements + CapacityMultiple - 1)),
          S.number(-CapacityMultiple));
    Bytes = bytesFor(Count, S.number(0), Asked);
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

/// The bytes that the header and the alignment of Base can take.
Value *Storage::HeapRoutine::slackFor(Value *Code) {
  return B.CreateAdd(windowOf(Code), S.number(WordSize));
}

Value *Storage::HeapRoutine::emitTaggedAllocation(Value *Bytes) {
  Value *Count = countOf(Bytes);
  Value *Code = codeFor(Count), *Window = windowOf(Code);
  Value *Capacity = S.spaced(B, S.capacityOfCode(B, Code));
  Value *Block =
      callReal(bytesFor(Capacity, slackFor(Code), Bytes),
               Known.What == LibraryCall::Reallocate ? Null : nullptr);
  returnIf(B.CreateIsNull(Block), Null);
  Value *Base =
      alignedAfterWord(B.CreatePtrAdd(Block, S.number(WordSize)), Window);
  B.CreateStore(Block, headerOf(Base, BlockAddress));
  B.CreateStore(Count, headerOf(Base, ElementsAsked));
  Value *First =
      B.CreateOr(B.CreatePtrToInt(Base, S.Word), B.CreateLShr(Window, 2));
  return B.CreateIntToPtr(B.CreateOr(First, B.CreateShl(Code, CodeShift)),
                          S.Pointer);
}

void Storage::HeapRoutine::emitTaggedFree() {
  Value *Handle = Routine->getArg(0), *Bytes = nullptr;
  returnIf(B.CreateIsNull(Handle), nullptr);
  Element E = S.decode(B, Handle);
  if (!Known.SizeArguments.empty())
    Bytes = bytesFor(E.Capacity, slackFor(codeFor(countOf(bytesAsked()))),
                     bytesAsked());
  callReal(Bytes, B.CreateLoad(S.Pointer, headerOf(E.Base, BlockAddress)));
  B.CreateRetVoid();
}

/// Emits madvise(Begin, Length, MADV_DONTNEED) as a system call, which needs no
/// symbol and leaves errno alone.
static void discardPages(IRBuilderBase &B, Value *Begin, Value *Length,
                         const Triple &Target) {
  constexpr int64_t DontNeed = 4, MadviseOnX86 = 28, MadviseOnAArch64 = 233;
  Type *Word = Length->getType();
  auto *Type = FunctionType::get(Word, {Word, Word, Word, Word}, false);
  bool IsX86 = Target.isX86();
  B.CreateCall(
      InlineAsm::get(Type, IsX86 ? "syscall" : "svc #0",
                     IsX86 ? "={ax},{ax},{di},{si},{dx},~{cx},~{r11},~{memory}"
                           : "={x0},{x8},{x0},{x1},{x2},~{memory}",
                     /*hasSideEffects=*/true),
      {ConstantInt::get(Word, IsX86 ? MadviseOnX86 : MadviseOnAArch64), Begin,
       Length, ConstantInt::get(Word, DontNeed)});
}

/// Makes a memcpy that gives the source's pages back as it goes. The C library
/// would have remapped them, and so never held an array twice.
Function *Storage::HeapRoutine::makeMoveRoutine() {
  // A multiple of every page size.
  constexpr int64_t Chunk = 64 * 1024;
  Function *Move = makeRoutine(
      FunctionType::get(B.getVoidTy(), {S.Pointer, S.Pointer, S.Word}, false),
      "move", *Routine);
  Move->setDoesNotThrow();
  Value *To = Move->getArg(0), *From = Move->getArg(1), *Size = Move->getArg(2);
  auto NewBlock = [&] { return BasicBlock::Create(B.getContext(), "", Move); };
  BasicBlock *Entry = NewBlock(), *Copy = NewBlock(), *Discard = NewBlock();
  BasicBlock *Next = NewBlock(), *Exit = NewBlock();
  BranchInst::Create(Copy, Entry);
  ReturnInst::Create(B.getContext(), Exit);

  IRBuilder<> In(Copy);
  PHINode *Done = In.CreatePHI(S.Word, 2);
  Value *Source = In.CreatePtrAdd(From, Done);
  Value *Address = In.CreatePtrToInt(Source, S.Word);
  Value *Left = In.CreateSub(Size, Done);
  Value *Length = In.CreateBinaryIntrinsic(
      Intrinsic::umin, Left,
      In.CreateSub(S.number(Chunk), In.CreateAnd(Address, Chunk - 1)));
  In.CreateMemCpy(In.CreatePtrAdd(To, Done), Align(), Source, Align(), Length);
  In.CreateCondBr(In.CreateICmpEQ(Length, S.number(Chunk)), Discard, Next);
  In.SetInsertPoint(Discard);
  discardPages(In, Address, Length, S.M.getTargetTriple());
  In.CreateBr(Next);
  In.SetInsertPoint(Next);
  Done->addIncoming(S.number(0), Entry);
  Done->addIncoming(In.CreateAdd(Done, Length), Next);
  In.CreateCondBr(In.CreateICmpEQ(Length, Left), Exit, Copy);
  return Move;
}

void Storage::HeapRoutine::emitTaggedReallocation() {
  Value *Handle = Routine->getArg(0), *Bytes = bytesAsked();
  BasicBlock *Fresh = newBlock(), *Given = newBlock();
  BasicBlock *Emptied = newBlock(), *Resized = newBlock();
  B.CreateCondBr(B.CreateIsNull(Handle), Fresh, Given);
  B.SetInsertPoint(Fresh);
  B.CreateRet(emitTaggedAllocation(Bytes));

  B.SetInsertPoint(Given);
  Element Old = S.decode(B, Handle);
  Value *OldBlock = B.CreateLoad(S.Pointer, headerOf(Old.Base, BlockAddress));
  B.CreateCondBr(B.CreateIsNull(Bytes), Emptied, Resized);
  // C libraries differ on whether a size of 0 gives null.
  B.SetInsertPoint(Emptied);
  Value *Left = callReal(Bytes, OldBlock);
  returnIf(B.CreateIsNull(Left), Null);
  callFree(Left);
  B.CreateBr(Fresh);

  B.SetInsertPoint(Resized);
  Value *Count = countOf(Bytes), *Asked = headerOf(Old.Base, ElementsAsked);
  Value *OldCount = B.CreateLoad(S.Word, Asked);
  Value *Fits = B.CreateICmpEQ(S.spaced(B, S.capacityOfCode(B, codeFor(Count))),
                               Old.Capacity);
  B.CreateStore(B.CreateSelect(Fits, Count, OldCount), Asked);
  returnIf(Fits, Handle);
  Value *NewHandle = emitTaggedAllocation(Bytes);
  Element New = S.decode(B, NewHandle);
  Value *Kept = B.CreateBinaryIntrinsic(Intrinsic::umin, Count, OldCount);
  Function *Move = makeMoveRoutine();
  for (auto [Plane, Stride] : enumerate(S.L.Strides))
    B.CreateCall(Move, {S.partOf(B, New, Plane), S.partOf(B, Old, Plane),
                        B.CreateMul(Kept, S.number(Stride))});
  callFree(OldBlock);
  B.CreateRet(NewHandle);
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
    for (auto [Plane, Stride] : enumerate(S.L.Strides))
      B.CreateMemSet(S.partOf(B, E, Plane), B.getInt8(0), Stride, Align());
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
