//===- Storage.cpp - Where the planes of a family lie ---------------------===//

#include "bisheng-passes/Layout/Storage.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr Align LineAlignment = Align::Constant<64>();

Storage::Storage(const Family &F, const Layout &L, const PointsTo &Pointers)
    : F(F), L(L), M(*F.Functions.front()->getParent()),
      Word(M.getDataLayout().getIntPtrType(M.getContext())),
      Pointer(PointerType::getUnqual(M.getContext())) {
  for (CallBase *Call : F.ToDo.HeapCalls)
    HeapCalls.emplace_back(Call, Pointers.libraryCall(*Call));
  bool MovesLocals = L.How == Scheme::Static || F.IsRows;
  SmallVector<MemoryObject> Variables;
  for (unsigned Index : F.Objects)
    if (const MemoryObject &O = Pointers.objects()[Index];
        isa<GlobalVariable>(O.Site) || (MovesLocals && isa<AllocaInst>(O.Site)))
      Variables.push_back(O);
  moveVariables(Variables);

  if (L.How == Scheme::Single) {
    BaseVariable = makeGlobal(Pointer, "bisheng.base");
    if (int64_t Size = Pointers.objects()[F.Objects.front()].Size;
        Size != Unbounded)
      FixedCapacity =
          alignTo(Size / F.ElementSize, CapacityMultiple) + SpareElements;
    else
      CapacityVariable = makeGlobal(Word, "bisheng.capacity");
  } else if (L.How == Scheme::Pool) {
    constexpr int64_t SlabSize = 256 * 1024, FewestNodes = 64;
    int64_t Nodes = std::max(SlabSize / L.totalStride(), FewestNodes);
    SlabAlignment = bit_floor<uint64_t>(Nodes * handleStride());
    FixedCapacity =
        alignDown(SlabAlignment / handleStride() - 1, CapacityMultiple);
    FreeNodes = makeGlobal(Pointer, "bisheng.pool.free");
    NextNode = makeGlobal(Pointer, "bisheng.pool.next");
    EndOfSlab = makeGlobal(Pointer, "bisheng.pool.end");
    Slabs = makeGlobal(Pointer, "bisheng.pool.slabs");
    LiveNodes = makeGlobal(Word, "bisheng.pool.live");
  }
}

GlobalVariable *Storage::makeGlobal(Type *T, const Twine &Name) {
  return new GlobalVariable(M, T, /*isConstant=*/false,
                            GlobalValue::InternalLinkage,
                            Constant::getNullValue(T), Name);
}

void Storage::moveVariables(ArrayRef<MemoryObject> Variables) {
  auto MakeArray = [&](int64_t Count, int64_t Stride, const Twine &Name) {
    Type *Part = ArrayType::get(Type::getInt8Ty(M.getContext()), Stride);
    GlobalVariable *New = makeGlobal(ArrayType::get(Part, Count), Name);
    New->setAlignment(LineAlignment);
    return New;
  };
  // The new names keep a debugger from taking them for what was declared.
  if (L.How != Scheme::Static) {
    for (const MemoryObject &Old : Variables)
      replaceVariable(*Old.Site,
                      *MakeArray(Old.Size / F.ElementSize, handleStride(),
                                 "bisheng.moved." + Old.Site->getName()),
                      0);
    return;
  }
  SmallVector<int64_t> Starts = {0};
  for (const MemoryObject &Old : Variables)
    Starts.push_back(
        alignTo(Starts.back() + Old.Size / F.ElementSize, CapacityMultiple) +
        SpareElements);
  for (auto [Plane, Stride] : enumerate(L.Strides))
    Planes.push_back(MakeArray(Starts.back(), Stride,
                               "bisheng.part" + Twine(Plane) + "." +
                                   Variables.front().Site->getName()));
  for (auto [Old, Start] : zip_first(Variables, Starts))
    replaceVariable(*Old.Site, *Planes.front(), Start);
}

void Storage::replaceVariable(Value &Variable, GlobalVariable &New,
                              int64_t FirstIndex) {
  auto HandleOf = [&](int64_t Index) {
    return ConstantExpr::getGetElementPtr(
        Type::getInt8Ty(M.getContext()), &New,
        number((FirstIndex + Index) * handleStride()));
  };
  if (auto *Local = dyn_cast<AllocaInst>(&Variable)) {
    Local->replaceUsesWithIf(HandleOf(0), [](Use &U) {
      return !cast<Instruction>(U.getUser())->isLifetimeStartOrEnd();
    });
    return;
  }
  auto &Old = cast<GlobalVariable>(Variable);
  Old.removeDeadConstantUsers();
  SmallVector<Constant *> Addresses = {&Old};
  for (size_t I = 0; I < Addresses.size(); ++I)
    for (User *U : Addresses[I]->users())
      if (isa<Constant>(U) && isa<GEPOperator>(U))
        Addresses.push_back(cast<Constant>(U));
  for (Constant *Address : reverse(Addresses)) {
    APInt Offset(Word->getBitWidth(), 0);
    Address->stripAndAccumulateConstantOffsets(M.getDataLayout(), Offset, true);
    Address->replaceAllUsesWith(
        HandleOf(divideFloorSigned(Offset.getSExtValue(), F.ElementSize)));
    if (Address != &Old)
      Address->destroyConstant();
  }
  Old.eraseFromParent();
}

Value *Storage::capacityOfCode(IRBuilderBase &B, Value *Code) const {
  constexpr unsigned LeadingOne = 1U << MantissaBits;
  Value *Mantissa = B.CreateOr(B.CreateAnd(Code, LeadingOne - 1), LeadingOne);
  return B.CreateLShr(B.CreateShl(Mantissa, B.CreateLShr(Code, MantissaBits)),
                      1);
}

Value *Storage::spaced(IRBuilderBase &B, Value *Capacity) const {
  return B.CreateAdd(
      Capacity,
      B.CreateBinaryIntrinsic(Intrinsic::umin,
                              B.CreateUDiv(Capacity, number(CapacityMultiple)),
                              number(SpareElements)));
}

Element Storage::decode(IRBuilderBase &B, Value *Handle) const {
  Value *Bits = B.CreatePtrToInt(Handle, Word);
  Constant *Stride = number(handleStride());
  if (L.How == Scheme::Tagged) {
    Value *Code = B.CreateAnd(B.CreateLShr(Bits, CodeShift), CodeMask);
    Value *Window = B.CreateShl(number(1 << WindowOverExponent),
                                B.CreateLShr(Code, MantissaBits));
    Value *Within = B.CreateAnd(Bits, B.CreateSub(Window, number(1)));
    Value *Base = B.CreateAnd(B.CreateXor(Bits, Within),
                              ~(uint64_t(CodeMask) << CodeShift));
    return {B.CreateIntToPtr(Base, Pointer), spaced(B, capacityOfCode(B, Code)),
            B.CreateSub(Within, B.CreateLShr(Window, 2))};
  }
  if (L.How == Scheme::Pool) {
    Value *Within = B.CreateAnd(Bits, SlabAlignment - 1);
    return {B.CreatePtrAdd(Handle, B.CreateNeg(Within)), number(FixedCapacity),
            B.CreateUDiv(Within, Stride)};
  }
  Element E = {nullptr, number(FixedCapacity), nullptr};
  if (BaseVariable)
    E.Base = B.CreateLoad(Pointer, BaseVariable);
  else
    E.Base = Planes.front();
  if (CapacityVariable)
    E.Capacity = B.CreateLoad(Word, CapacityVariable);
  E.Index = B.CreateExactSDiv(B.CreateSub(Bits, B.CreatePtrToInt(E.Base, Word)),
                              Stride);
  return E;
}

Value *Storage::partOf(IRBuilderBase &B, Element E, unsigned Plane) const {
  Value *Start =
      L.How == Scheme::Static
          ? Planes[Plane]
          : B.CreatePtrAdd(
                E.Base, B.CreateMul(E.Capacity, number(L.bytesBefore(Plane))));
  return B.CreateInBoundsGEP(ArrayType::get(B.getInt8Ty(), L.Strides[Plane]),
                             Start, E.Index);
}
