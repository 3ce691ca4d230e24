//===- AddressCache.cpp - Each thread's table of TLS addresses ------------===//
//
//   if (key >= 0 && (table = pthread_getspecific(key)) && (p = table[slot]))
//     return p;
//   return remember(slot, __emutls_get_address(&x));
//
// The SDK's runtime still owns every variable, so code that does not know of
// the cache sees the same ones. The cache's code is in each object that uses
// it, and needs no library of ours.
//
// A library has one key. A slot is a word in one section, whose address is its
// index; the key's value is the table less the section's start. The table is
// itself an emulated variable. So the key needs no destructor, which dlclose
// could unmap.
//
// As a thread ends, musl clears every key in the first round of destructors,
// and the runtime frees the variables in the second. A table sets the key only
// once, so that a destructor cannot bring the cache back.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Scalar/TlsLookup/AddressCache.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace bisheng;

/// Objects of different releases share these names, so a change to what they
/// mean needs new ones.
static constexpr StringLiteral KeyName = "__bisheng_tls_key";
static constexpr StringLiteral SlotSection = "bisheng_tls_slots";

static constexpr StringLiteral Imports[] = {"pthread_getspecific",
                                            "pthread_setspecific",
                                            "pthread_key_create",
                                            "pthread_key_delete",
                                            "sysconf",
                                            "__emutls_get_address"};

/// The key's values while there is none.
static constexpr int NotMadeYet = -1, Unavailable = -2;
/// musl's _SC_THREAD_KEYS_MAX.
static constexpr int KeyLimitQuery = 74;

bool AddressCache::fits(const Module &M) {
  // A wrapper of one of these may use thread-local variables.
  return !M.getNamedValue(KeyName) && all_of(Imports, [&](StringRef Name) {
    const GlobalValue *Known = M.getNamedValue(Name);
    return !Known || (isa<Function>(Known) && Known->isDeclaration());
  });
}

template <typename GlobalT> GlobalT *AddressCache::shared(GlobalT *Global) {
  Global->setVisibility(GlobalValue::HiddenVisibility);
  Global->setComdat(M.getOrInsertComdat(KeyName));
  return Global;
}

AddressCache::AddressCache(Module &M)
    : M(M), Int(Type::getInt32Ty(M.getContext())),
      Word(M.getDataLayout().getIntPtrType(M.getContext())),
      Pointer(PointerType::getUnqual(M.getContext())),
      Key(shared(new GlobalVariable(
          M, Int, false, GlobalValue::LinkOnceODRLinkage,
          ConstantInt::getSigned(Int, NotMadeYet), KeyName))) {
  defineRemember();
  defineClose();
}

Function *AddressCache::addFunction(StringRef Name, Type *Result,
                                    ArrayRef<Type *> Parameters) {
  Function *F = Function::createWithDefaultAttr(
      FunctionType::get(Result, Parameters, false),
      GlobalValue::LinkOnceODRLinkage, 0, Name, &M);
  F->addFnAttr(Attribute::NoUnwind);
  F->addFnAttr(Attribute::OptimizeForSize);
  return shared(F);
}

static Value *call(IRBuilder<> &B, StringRef Name, Type *Result,
                   ArrayRef<Value *> Arguments) {
  auto Types = map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  CallInst *Call =
      B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                       Name, FunctionType::get(Result, Types, false)),
                   Arguments);
  Call->setDoesNotThrow();
  return Call;
}

static BasicBlock *addBlock(IRBuilder<> &B, const Twine &Name) {
  BasicBlock *Current = B.GetInsertBlock();
  return BasicBlock::Create(B.getContext(), Name, Current->getParent(),
                            Current->getNextNode());
}

/// Goes to \p Otherwise unless \p Test holds, as it usually does.
static void require(IRBuilder<> &B, Value *Test, BasicBlock *Otherwise) {
  BasicBlock *Next = addBlock(B, "tls.next");
  B.CreateCondBr(Test, Next, Otherwise,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
  B.SetInsertPoint(Next);
}

/// What follows reads only at addresses that depend on the key, which every
/// processor of OHOS keeps in order.
Value *AddressCache::loadKey(IRBuilder<> &B) {
  LoadInst *Load = B.CreateLoad(Int, Key);
  Load->setAtomic(AtomicOrdering::Monotonic);
  return Load;
}

Value *AddressCache::boundOfSlots(StringRef Prefix) {
  auto *Bound = M.getOrInsertGlobal((Prefix + SlotSection).str(), Word);
  Bound->setVisibility(GlobalValue::HiddenVisibility);
  return ConstantExpr::getPtrToInt(Bound, Word);
}

/// Threads may race to make it, and the losers delete theirs.
Value *AddressCache::makeKey(IRBuilder<> &B) {
  Value *Place = B.CreateAlloca(Int);
  BasicBlock *Done = addBlock(B, "done");
  Value *None = ConstantInt::getSigned(Int, NotMadeYet);
  require(B, B.CreateICmpEQ(loadKey(B), None), Done);

  Value *Failed = ConstantInt::getSigned(Int, Unavailable);
  B.CreateStore(Failed, Place);
  call(B, "pthread_key_create", Int,
       {Place, ConstantPointerNull::get(Pointer)});
  Value *Made = B.CreateLoad(Int, Place);
  // musl hands keys out in order. The second half is left to code that cannot
  // do without.
  Value *Limit =
      B.CreateTrunc(call(B, "sysconf", Word, {B.getInt32(KeyLimitQuery)}), Int);
  Value *IsSpare = B.CreateICmpULT(Made, B.CreateLShr(Limit, 1));
  Value *Swap = B.CreateAtomicCmpXchg(
      Key, None, B.CreateSelect(IsSpare, Made, Failed), {},
      AtomicOrdering::AcquireRelease, AtomicOrdering::Acquire);
  Value *IsKept = B.CreateAnd(IsSpare, B.CreateExtractValue(Swap, 1));
  require(B, B.CreateAnd(B.CreateIsNotNeg(Made), B.CreateNot(IsKept)), Done);
  call(B, "pthread_key_delete", Int, {Made});
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
  return loadKey(B);
}

/// The table's first word says whether it has set the key.
void AddressCache::defineRemember() {
  // The runtime's record of a variable: size, alignment, index, initial value.
  auto *RecordType = ArrayType::get(Word, 4);
  Constant *Zero = ConstantInt::get(Word, 0);
  Constant *WordSize = ConstantInt::get(Word, Word->getBitWidth() / 8);
  auto *Record = shared(new GlobalVariable(
      M, RecordType, false, GlobalValue::LinkOnceODRLinkage,
      ConstantArray::get(RecordType, {Zero, WordSize, Zero, Zero}),
      "__bisheng_tls_table"));

  Remember = addFunction("__bisheng_tls_remember", Pointer, {Pointer, Word});
  Value *Address = Remember->getArg(0);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Remember));
  BasicBlock *Done = addBlock(B, "done");
  Value *Made = makeKey(B);
  require(B, B.CreateIsNotNeg(Made), Done);

  Value *Bias = B.CreateSub(WordSize, boundOfSlots("__start_"));
  B.CreateStore(B.CreateAdd(Bias, boundOfSlots("__stop_")), Record)
      ->setAtomic(AtomicOrdering::Monotonic);
  Value *Table = call(B, "__emutls_get_address", Pointer, {Record});
  Value *Biased = B.CreatePtrAdd(Table, Bias);
  B.CreateStore(Address, B.CreatePtrAdd(Biased, Remember->getArg(1)));
  require(B, B.CreateIsNull(B.CreateLoad(Word, Table)), Done);
  B.CreateStore(WordSize, Table);
  call(B, "pthread_setspecific", Int, {Made, Biased});
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
  B.CreateRet(Address);
}

/// Returns the key when the library is closed. LTO may list this many times.
void AddressCache::defineClose() {
  constexpr int DefaultPriority = 65535;
  Function *Close =
      addFunction("__bisheng_tls_close", Type::getVoidTy(M.getContext()), {});
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Close));
  BasicBlock *Done = addBlock(B, "done");
  Value *Last = B.CreateAtomicRMW(AtomicRMWInst::Xchg, Key,
                                  ConstantInt::getSigned(Int, Unavailable), {},
                                  AtomicOrdering::AcquireRelease);
  require(B, B.CreateIsNotNeg(Last), Done);
  call(B, "pthread_key_delete", Int, {Last});
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
  B.CreateRetVoid();
  appendToGlobalDtors(M, Close, DefaultPriority, Key);
}

Value *AddressCache::lookUp(IRBuilder<> &B, GlobalValue &Variable) {
  GlobalVariable *&Slot = Slots[&Variable];
  if (!Slot) {
    Slot = new GlobalVariable(M, Word, false, GlobalValue::PrivateLinkage,
                              ConstantInt::get(Word, 0), "tls.slot");
    Slot->setSection(SlotSection);
  }
  Value *Index = ConstantExpr::getPtrToInt(Slot, Word);
  BasicBlock *Found = addBlock(B, "tls.found");
  BasicBlock *Miss = addBlock(B, "tls.miss");

  Value *Made = loadKey(B);
  require(B, B.CreateIsNotNeg(Made), Miss);
  Value *Table = call(B, "pthread_getspecific", Pointer, {Made});
  require(B, B.CreateIsNotNull(Table), Miss);
  Value *Cached = B.CreateLoad(Pointer, B.CreatePtrAdd(Table, Index));
  require(B, B.CreateIsNotNull(Cached), Miss);
  BasicBlock *Hit = B.GetInsertBlock();
  B.CreateBr(Found);

  B.SetInsertPoint(Miss);
  Value *Fresh =
      B.CreateCall(Remember, {B.CreateThreadLocalAddress(&Variable), Index});
  B.CreateBr(Found);

  B.SetInsertPoint(Found);
  PHINode *Address = B.CreatePHI(Pointer, 2);
  Address->addIncoming(Cached, Hit);
  Address->addIncoming(Fresh, Miss);
  return Address;
}
