//===- AliasClass.cpp - Objects that must share a layout ------------------===//

#include "bisheng-passes/IPO/DataLayout/AliasClass.h"
#include "bisheng-passes/Support/SortBy.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// Returns 0 for an object that can be in no alias class.
static int64_t elementSizeOf(const MemoryObject &O) {
  constexpr int64_t Smallest = 8;
  if (!O.Site || O.Escape || isa<Function, Argument>(O.Site))
    return 0;
  if (const auto *Global = dyn_cast<GlobalVariable>(O.Site);
      Global && !O.Period && !Global->getInitializer()->isNullValue())
    return 0;
  int64_t Size = O.Period ? O.Period : O.Size;
  return Size >= Smallest && Size != Unbounded ? Size : 0;
}

namespace {

class Grouping {
public:
  explicit Grouping(const PointsTo &Pointers)
      : Classes(Pointers.objects().size()), Pointers(Pointers) {}

  void add(const Instruction &I) {
    for (const Value *Operand : I.operands())
      joinAll(Pointers.placesOf(Operand));
    // Only a copy between objects of one layout can be of any length.
    if (const auto *Copy = dyn_cast<MemTransferInst>(&I)) {
      ArrayRef<Place> To = Pointers.placesOf(Copy->getRawDest());
      ArrayRef<Place> From = Pointers.placesOf(Copy->getRawSource());
      if (!To.empty() && !From.empty() &&
          blockSize(*Copy) > MostElementsInPieces * sizeAt(To.front()))
        join(To.front(), From.front());
    }
  }

  IntEqClasses Classes;

private:
  int64_t sizeAt(const Place &P) const {
    return elementSizeOf(Pointers.objects()[P.Object]);
  }

  bool join(const Place &A, const Place &B) {
    const MemoryObject &First = Pointers.objects()[A.Object];
    const MemoryObject &Second = Pointers.objects()[B.Object];
    // A lone variable would keep an array from being split. Left apart, it only
    // makes the pointers that it shares plain.
    auto IsLoneBeside = [](const MemoryObject &O, const MemoryObject &Other) {
      return !O.Period && Other.Period && !isa<CallBase>(O.Site);
    };
    int64_t Size = sizeAt(A);
    if (!Size || Size != sizeAt(B) || A.isInArray() || B.isInArray() ||
        (A.Offset - B.Offset) % Size != 0 || IsLoneBeside(First, Second) ||
        IsLoneBeside(Second, First))
      return false;
    Classes.join(A.Object, B.Object);
    return true;
  }

  void joinAll(ArrayRef<Place> Places) {
    for (auto [Index, P] : enumerate(Places))
      for (const Place &Earlier : Places.take_front(Index))
        if (join(P, Earlier))
          break;
  }

  const PointsTo &Pointers;
};

/// What the code says that a class of objects is made of.
struct Evidence {
  MapVector<const Record *, unsigned> Votes;
  SetVector<const Record *> OfOtherSizes;
  bool IsRows = false, IsTable = false;
  /// Where elements start, by a mark and by the type of a subscript.
  std::optional<int64_t> MarkedOrigin, TypedOrigin;
  Instruction *FirstUse = nullptr;

  void add(Instruction &I, const Place &P, int64_t Size,
           const RecordTable &Table, const PointsTo &Pointers);
};

} // namespace

void Evidence::add(Instruction &I, const Place &P, int64_t Size,
                   const RecordTable &Table, const PointsTo &Pointers) {
  if (auto *GEP = dyn_cast<GetElementPtrInst>(&I)) {
    Type *Element = GEP->getResultElementType();
    if (!TypedOrigin && !P.isInArray() && Element->isStructTy() &&
        int64_t(I.getDataLayout().getTypeAllocSize(Element)) == Size)
      TypedOrigin = P.Offset;
    return;
  }
  FirstUse = FirstUse ? FirstUse : &I;
  for (const Record *R : Table.usedAt(I))
    if (R->Size == Size)
      ++Votes[R];
    else
      OfOtherSizes.insert(R);
  std::optional<Mark> Marked = markOf(I);
  if (!Marked || P.isInArray() || !Pointers.objects()[P.Object].Period)
    return;
  bool IsRow = Marked->mayBeRow() && Marked->Extent == Size;
  bool IsOpen = Marked->isTableOf(2 * Size);
  if (IsRow || (IsOpen && !MarkedOrigin))
    MarkedOrigin = P.Offset;
  IsRows |= IsRow;
  IsTable |= IsOpen;
}

/// The bytes that \p O has beyond whole elements, if that is known.
static std::optional<int64_t> surplusOf(const MemoryObject &O, int64_t Size,
                                        const PointsTo &Pointers) {
  if (O.Size != Unbounded)
    return O.Size % Size;
  auto *Call = dyn_cast<CallBase>(O.Site);
  if (!Call)
    return std::nullopt;
  LibraryCall Known = Pointers.libraryCall(*Call);
  int64_t Rest = Size;
  for (unsigned Index : Known.SizeArguments) {
    Congruence Bytes = Pointers.congruenceOfSize(*Call->getArgOperand(Index));
    if (Known.SizeArguments.size() == 1 && Bytes.Modulus % Size == 0)
      return (Bytes.Remainder % Size + Size) % Size;
    Rest /= std::gcd(Rest, Bytes.divisor());
  }
  return Rest == 1 ? std::optional<int64_t>(0) : std::nullopt;
}

/// Any origin is correct. The right one keeps fields and rows in one piece.
static void findOrigin(AliasClass &F, const Evidence &Seen,
                       const PointsTo &Pointers) {
  const MemoryObject &O = Pointers.objects()[F.Objects.front()];
  int64_t Surplus = surplusOf(O, F.ElementSize, Pointers).value_or(0);
  F.Origin = Seen.MarkedOrigin.value_or(
      Surplus ? Seen.TypedOrigin.value_or(Surplus) : 0);
  F.IsEmbedded = F.Origin || Seen.IsTable ||
                 (Surplus && any_of(Seen.OfOtherSizes, [&](const Record *R) {
                    return R->Size == O.Size;
                  }));
  copy_if(Seen.OfOtherSizes, std::back_inserter(F.Holders),
          [&](const Record *R) {
            return F.IsEmbedded || R->Pin == Obstacle::FlexibleArray ||
                   (R->Size == O.Size && !R->Pin);
          });
}

AliasClasses::AliasClasses(Module &M, const PointsTo &Pointers,
                           const RecordTable &Table)
    : Pointers(Pointers), ByObject(Pointers.objects().size()) {
  ArrayRef<MemoryObject> Objects = Pointers.objects();
  Grouping Groups(Pointers);
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      Groups.add(I);
  Groups.Classes.compress();

  MapVector<unsigned, Evidence> Found;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      for (const Place &P : Pointers.placesOf(
               markOf(I) ? I.getOperand(0) : getPointerOperand(&I)))
        if (int64_t Size = elementSizeOf(Objects[P.Object]))
          Found[Groups.Classes[P.Object]].add(I, P, Size, Table, Pointers);

  DenseMap<unsigned, AliasClass *> ByClass;
  for (auto &[Class, Seen] : Found) {
    if (!Seen.IsRows && Seen.Votes.empty())
      continue;
    AliasClass &New = *(ByClass[Class] = &All.emplace_back());
    New.IsRows = Seen.IsRows;
    New.FirstUse = Seen.FirstUse;
    auto Votes = Seen.Votes.takeVector();
    sortBy(Votes, [](const auto &Vote) { return -int64_t(Vote.second); });
    append_range(New.Records, make_first_range(Votes));
  }
  for (auto [Index, O] : enumerate(Objects)) {
    if (AliasClass *F = ByObject[Index] =
            ByClass.lookup(Groups.Classes[Index])) {
      F->Objects.push_back(Index);
      F->ElementSize = elementSizeOf(O);
    }
  }
  for (AliasClass &F : All)
    findOrigin(F, Found[Groups.Classes[F.Objects.front()]], Pointers);
}

std::optional<Cause> ipo::checkObjects(AliasClass &F, const AliasClasses &All,
                                       const PointsTo &Pointers) {
  for (unsigned Index : F.Objects) {
    const MemoryObject &O = Pointers.objects()[Index];
    std::optional<int64_t> Surplus = surplusOf(O, F.ElementSize, Pointers);
    auto *Call = dyn_cast<CallBase>(O.Site);
    auto *Global = dyn_cast<GlobalVariable>(O.Site);
    if ((!Surplus && !Call) || (Surplus.value_or(0) && !F.IsEmbedded) ||
        (Call && (!All.handleOffset(Call, F) ||
                  Pointers.libraryCall(*Call).SizeArguments.empty())) ||
        (Global && (Global->isThreadLocal() || Global->hasComdat() ||
                    Global->getAddressSpace() != 0)))
      return Cause{Obstacle::Allocation, O.Site};
    if (Call)
      F.ToDo.HeapCalls.insert(Call);
  }
  return std::nullopt;
}

SmallVector<AliasClass *, 1> AliasClasses::reachedBy(const Value *V) const {
  SmallVector<AliasClass *, 1> Reached;
  for (const Place &P : Pointers.placesOf(V))
    if (AliasClass *F = of(P); F && !is_contained(Reached, F))
      Reached.push_back(F);
  return Reached;
}

std::optional<int64_t> AliasClasses::handleOffset(ArrayRef<Place> Places,
                                                  const AliasClass &F) const {
  std::optional<int64_t> Offset;
  for (const Place &P : Places) {
    if (of(P) != &F || P.isInArray() || (Offset && Offset != F.offsetOf(P)))
      return std::nullopt;
    Offset = F.offsetOf(P);
  }
  return Offset;
}
