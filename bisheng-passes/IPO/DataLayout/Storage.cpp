//===- Storage.cpp - Where the field arrays of an alias class lie
//---------------------===//

#include "bisheng-passes/IPO/DataLayout/Storage.h"
#include "bisheng-passes/Support/SortBy.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr Align LineAlignment = Align::Constant<costs::LineBytes>();

namespace {

/// The initial value of a field array.
struct Image {
  int64_t Size;
  /// Empty while all are zero.
  std::string Bytes = {};
  std::vector<std::pair<int64_t, Constant *>> Addresses = {};

  void write(int64_t Offset, StringRef Data);
  Constant *build(Module &M);
};

} // namespace

Function *ipo::makeRoutine(FunctionType *Type, const Twine &Name,
                           const Function &Model) {
  Function *Routine = Function::createWithDefaultAttr(
      Type, GlobalValue::InternalLinkage, 0, "bisheng.layout." + Name,
      const_cast<Module *>(Model.getParent()));
  for (StringRef Kind : {"target-cpu", "target-features"})
    if (Attribute A = Model.getFnAttribute(Kind); A.isValid())
      Routine->addFnAttr(A);
  return Routine;
}

Value *ipo::emitFloorDivision(IRBuilderBase &B, Value *Dividend,
                              int64_t Divisor) {
  Type *Word = Dividend->getType();
  Value *IsNegative = B.CreateAShr(Dividend, Word->getIntegerBitWidth() - 1);
  return B.CreateXor(B.CreateUDiv(B.CreateXor(Dividend, IsNegative),
                                  ConstantInt::get(Word, Divisor)),
                     IsNegative);
}

Storage::Storage(const AliasClass &F, const Layout &L, const PointsTo &Pointers)
    : F(F), L(L), M(*F.Functions.front()->getParent()),
      Word(M.getDataLayout().getIntPtrType(M.getContext())),
      Pointer(PointerType::getUnqual(M.getContext())) {
  for (CallBase *Call : F.ToDo.HeapCalls)
    HeapCalls.emplace_back(Call, Pointers.libraryCall(*Call));
  bool MovesLocals = L.How == Scheme::Static || F.IsRows || F.IsEmbedded;
  SmallVector<MemoryObject> Variables;
  for (unsigned Index : F.Objects)
    if (const MemoryObject &O = Pointers.objects()[Index];
        isa<GlobalVariable>(O.Site) || (MovesLocals && isa<AllocaInst>(O.Site)))
      Variables.push_back(O);
  moveVariables(Variables);

  if (L.How == Scheme::Single) {
    BaseVariable = makeState(Pointer, "bisheng.base");
    if (int64_t Size = Pointers.objects()[F.Objects.front()].Size;
        Size != Unbounded)
      FixedCapacity =
          alignTo(F.elementsIn(Size), CapacityMultiple) + SpareElements;
    else
      CapacityVariable = makeState(Word, "bisheng.capacity");
  } else if (L.How == Scheme::Growing) {
    while (FieldArrays.size() < L.Strides.size())
      FieldArrays.push_back(makeState(Pointer, "bisheng.base"));
    BaseVariable = FieldArrays.front();
    CapacityVariable = makeState(Word, "bisheng.capacity");
  } else if (L.How == Scheme::Pool) {
    constexpr int64_t SlabSize = 256 * 1024, FewestNodes = 64;
    int64_t Nodes = std::max(SlabSize / L.totalStride(), FewestNodes);
    SlabAlignment = bit_floor<uint64_t>(Nodes * handleStride());
    FixedCapacity =
        alignDown(SlabAlignment / handleStride() - 1, CapacityMultiple);
    FreeNodes = makeState(Pointer, "bisheng.pool.free");
    NextNode = makeState(Pointer, "bisheng.pool.next");
    EndOfSlab = makeState(Pointer, "bisheng.pool.end");
    Slabs = makeState(Pointer, "bisheng.pool.slabs");
    LiveNodes = makeState(Word, "bisheng.pool.live");
  }
}

GlobalVariable *Storage::makeGlobal(Type *T, const Twine &Name) {
  return new GlobalVariable(M, T, /*isConstant=*/false,
                            GlobalValue::InternalLinkage,
                            Constant::getNullValue(T), Name);
}

/// Another object's array may put the end of .bss out of the code's reach.
GlobalVariable *Storage::makeState(Type *T, const Twine &Name) {
  GlobalVariable *State = makeGlobal(T, Name);
  if (M.getTargetTriple().isOSBinFormatELF())
    State->setSection(".data");
  return State;
}

void Image::write(int64_t Offset, StringRef Data) {
  if (Bytes.empty() && Data.find_first_not_of('\0') == StringRef::npos)
    return;
  Bytes.resize(Size);
  copy(Data, Bytes.begin() + Offset);
}

Constant *Image::build(Module &M) {
  SmallVector<Constant *> Parts;
  int64_t Done = 0;
  auto FillTo = [&](int64_t End) {
    Type *Byte = Type::getInt8Ty(M.getContext());
    Parts.push_back(
        Bytes.empty()
            ? Constant::getNullValue(ArrayType::get(Byte, End - Done))
            : ConstantDataArray::getRaw(StringRef(Bytes).slice(Done, End),
                                        End - Done, Byte));
  };
  sortBy(Addresses, [](const auto &Address) { return Address.first; });
  for (auto [Offset, Address] : Addresses) {
    FillTo(Offset);
    Parts.push_back(Address);
    Done = Offset + M.getDataLayout().getTypeAllocSize(Address->getType());
  }
  FillTo(Size);
  return Parts.size() == 1 ? Parts.front()
                           : ConstantStruct::getAnon(Parts, /*Packed=*/true);
}

static std::string bytesOf(const Constant &Data) {
  if (const auto *Array = dyn_cast<ConstantDataSequential>(&Data))
    return Array->getRawDataValues().str();
  const auto *Real = dyn_cast<ConstantFP>(&Data);
  APInt Bits =
      Real ? Real->getValueAPF().bitcastToAPInt() : Data.getUniqueInteger();
  std::string Bytes(divideCeil(Bits.getBitWidth(), CHAR_BIT), '\0');
  StoreIntToMemory(Bits, reinterpret_cast<uint8_t *>(Bytes.data()),
                   Bytes.size());
  return Bytes;
}

/// Puts \p Part, which was declared \p Offset bytes into an array of elements,
/// in its field arrays.
static void scatter(Constant &Part, int64_t Offset, int64_t ElementSize,
                    const Layout &L, MutableArrayRef<Image> Images) {
  std::string Bytes = isPlainData(Part) ? bytesOf(Part) : "";
  StringRef Rest = Bytes;
  do {
    int64_t Within = Offset % ElementSize, Run = L.runAt(Offset, ElementSize);
    if (const Atom *A = L.atomAt(Within)) {
      int64_t To = Offset / ElementSize * L.Strides[A->FieldArray] + A->Offset +
                   Within - A->Begin;
      if (Bytes.empty())
        Images[A->FieldArray].Addresses.emplace_back(To, &Part);
      else
        Images[A->FieldArray].write(To, Rest.take_front(Run));
    }
    Offset += Run;
    Rest = Rest.substr(Run);
  } while (!Rest.empty());
}

SmallVector<GlobalVariable *>
Storage::makeFieldArrays(ArrayRef<MemoryObject> Variables,
                         ArrayRef<int64_t> Starts, int64_t Count) {
  SmallVector<Image, 0> Images;
  for (int64_t Stride : L.Strides)
    Images.push_back({Count * Stride});
  bool IsConstant = true;
  for (auto [Old, Start] : zip_first(Variables, Starts)) {
    auto *Global = dyn_cast<GlobalVariable>(Old.Site);
    IsConstant &= Global && Global->isConstant();
    if (!Global)
      continue;
    int64_t First = Start * F.ElementSize + F.lead();
    forEachInitialPart(*Global, [&](Constant &Part, int64_t Offset) {
      scatter(Part, First + Offset, F.ElementSize, L, Images);
    });
    Global->setInitializer(nullptr);
  }
  // The new names keep a debugger from taking them for what was declared.
  SmallVector<GlobalVariable *> Made;
  for (Image &FieldArray :
       drop_end(Images, L.How == Scheme::Pool ? Images.size() - 1 : 0)) {
    Constant *Value = FieldArray.build(M);
    Made.push_back(
        makeGlobal(Value->getType(), "bisheng.part" + Twine(Made.size()) + "." +
                                         Variables.front().Site->getName()));
    Made.back()->setInitializer(Value);
    Made.back()->setConstant(IsConstant);
    Made.back()->setAlignment(LineAlignment);
  }
  return Made;
}

void Storage::moveVariables(ArrayRef<MemoryObject> Variables) {
  if (L.How != Scheme::Static) {
    for (const MemoryObject &Old : Variables)
      replaceVariable(*Old.Site,
                      *makeFieldArrays(Old, 0, F.elementsIn(Old.Size)).front(),
                      0);
    return;
  }
  SmallVector<int64_t> Starts = {0};
  for (const MemoryObject &Old : Variables)
    Starts.push_back(
        alignTo(Starts.back() + F.elementsIn(Old.Size), CapacityMultiple) +
        SpareElements);
  FieldArrays = makeFieldArrays(Variables, Starts, Starts.back());
  for (auto [Old, Start] : zip_first(Variables, Starts))
    replaceVariable(*Old.Site, *FieldArrays.front(), Start);
}

/// \p Global and the live constants that hold it, each after one that it uses.
static SmallVector<Constant *, 0> constantsMadeOf(GlobalVariable &Global) {
  Global.removeDeadConstantUsers();
  SetVector<Constant *> Found;
  Found.insert(&Global);
  for (size_t I = 0; I < Found.size(); ++I)
    if (I == 0 || !isa<GlobalValue>(Found[I]))
      for (User *U : Found[I]->users())
        if (auto *Holder = dyn_cast<Constant>(U))
          Found.insert(Holder);
  return Found.takeVector();
}

static bool isAddressIn(const Constant &C, const GlobalVariable &Global) {
  const auto *GEP = dyn_cast<GEPOperator>(&C);
  return GEP ? isAddressIn(*cast<Constant>(GEP->getPointerOperand()), Global)
             : &C == &Global;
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
  auto HandleAt = [&](const Constant *Address) {
    APInt Offset(Word->getBitWidth(), 0);
    Address->stripAndAccumulateConstantOffsets(M.getDataLayout(), Offset, true);
    return HandleOf(
        divideFloorSigned(Offset.getSExtValue() + F.lead(), F.ElementSize));
  };
  // Replacing the addresses one by one would rebuild a table for each.
  ValueToValueMapTy Handles;
  SmallVector<GlobalVariable *> Tables;
  for (Constant *User : constantsMadeOf(Old))
    if (isAddressIn(*User, Old))
      Handles[User] = HandleAt(User);
    else if (auto *Table = dyn_cast<GlobalVariable>(User))
      Tables.push_back(Table);
  for (GlobalVariable *Table : Tables)
    Table->setInitializer(MapValue(Table->getInitializer(), Handles));
  Handles.clear();
  SmallVector<Constant *, 0> Addresses = constantsMadeOf(Old);
  erase_if(Addresses, [&](Constant *C) { return !isAddressIn(*C, Old); });
  for (Constant *Address : reverse(Addresses)) {
    Address->replaceAllUsesWith(HandleAt(Address));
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
    E.Base = FieldArrays.front();
  if (CapacityVariable)
    E.Capacity = B.CreateLoad(Word, CapacityVariable);
  E.Index = B.CreateExactSDiv(B.CreateSub(Bits, B.CreatePtrToInt(E.Base, Word)),
                              Stride);
  return E;
}

Value *Storage::partOf(IRBuilderBase &B, Element E, unsigned FieldArray) const {
  Value *Start = nullptr;
  if (L.How == Scheme::Static)
    Start = FieldArrays[FieldArray];
  // A field array may have moved even where realloc has left the handles as
  // they were.
  else if (L.How == Scheme::Growing)
    Start = B.CreateLoad(Pointer, FieldArrays[FieldArray]);
  else
    Start = B.CreatePtrAdd(
        E.Base, B.CreateMul(E.Capacity, number(L.bytesBefore(FieldArray))));
  return B.CreateInBoundsGEP(
      ArrayType::get(B.getInt8Ty(), L.Strides[FieldArray]), Start, E.Index);
}
