//===- DebugInfo.cpp - Hides a changed layout from the debugger -----------===//
//
// DWARF cannot describe field arrays or handles. So the structure loses its
// members, an array type of such rows loses its bounds, a variable that points
// into the alias class or holds such a pointer loses its location, and a member
// that holds one is left out.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/IPO/DataLayout/Plan.h"

#include "llvm/ADT/SmallSet.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"

#include <list>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// For each structure, the offsets at which it holds a pointer into an alias
/// class.
using HeldPointers = DenseMap<const Record *, SmallSet<int64_t, 2>>;

static bool describes(const DICompositeType &Type, const Record &R) {
  return int64_t(Type.getSizeInBits()) == R.Size * CHAR_BIT &&
         (Type.getLine() == R.Line ||
          (!Type.getName().empty() &&
           StringRef(R.Name).contains(Type.getName())));
}

/// Without typedefs and qualifiers.
static const DIType *bare(const DIType *Type) {
  while (isa_and_present<DIDerivedType>(Type) && !Type->getSizeInBits())
    Type = cast<DIDerivedType>(Type)->getBaseType();
  return Type;
}

static bool describesElements(const DICompositeType &Type,
                              const AliasClass &F) {
  if (Type.getTag() != dwarf::DW_TAG_array_type)
    return any_of(concat<const Record *const>(F.Records, F.Holders),
                  [&](const Record *R) { return describes(Type, *R); });
  const DIType *Element = bare(Type.getBaseType());
  DINodeArray Dimensions = Type.getElements();
  if (!F.IsRows || !Element || Dimensions.empty())
    return false;
  const auto *Last = dyn_cast<DISubrange>(Dimensions[Dimensions.size() - 1]);
  const auto *Count =
      Last ? dyn_cast_if_present<ConstantInt *>(Last->getCount()) : nullptr;
  return Count && Count->getZExtValue() * Element->getSizeInBits() ==
                      uint64_t(F.ElementSize) * CHAR_BIT;
}

static bool hasMoved(const DIType *Type, PlanList Plans) {
  const auto *Composite = dyn_cast_or_null<DICompositeType>(bare(Type));
  return Composite && any_of(make_first_range(Plans), [&](const AliasClass *F) {
           return describesElements(*Composite, *F);
         });
}

/// The members or dimensions that are still as \p Type says.
static SmallVector<Metadata *> partsLeft(const DICompositeType &Type,
                                         PlanList Plans,
                                         const HeldPointers &Held) {
  if (hasMoved(&Type, Plans)) {
    if (Type.getTag() == dwarf::DW_TAG_array_type)
      return {DISubrange::get(Type.getContext(), -1)};
    return {};
  }
  SmallVector<uint64_t> Bits;
  for (const auto &[R, Offsets] : Held)
    if (describes(Type, *R))
      for (int64_t Offset : Offsets)
        Bits.push_back(Offset * CHAR_BIT);
  auto IsRight = [&](const DINode *Part) {
    const auto *Member = dyn_cast_or_null<DIDerivedType>(Part);
    if (!Member || Member->getTag() != dwarf::DW_TAG_member)
      return true;
    const auto *Pointer =
        dyn_cast_or_null<DIDerivedType>(bare(Member->getBaseType()));
    return !(Pointer && hasMoved(Pointer->getBaseType(), Plans)) &&
           none_of(Bits, [&](uint64_t Bit) {
             return Bit - Member->getOffsetInBits() < Member->getSizeInBits();
           });
  };
  SmallVector<Metadata *> Parts;
  copy_if(Type.getElements(), std::back_inserter(Parts), IsRight);
  return Parts;
}

static void hideTypes(Module &M, PlanList Plans, const HeldPointers &Held) {
  DebugInfoFinder Finder;
  Finder.processModule(M);
  // A type that changes may be merged with another.
  std::list<std::pair<TypedTrackingMDRef<DICompositeType>, TrackingMDRef>>
      Edits;
  for (DIType *Type : Finder.types())
    if (auto *Composite = dyn_cast<DICompositeType>(Type))
      if (SmallVector<Metadata *> Parts = partsLeft(*Composite, Plans, Held);
          !equal(Parts, Composite->getElements()))
        Edits.emplace_back(Composite, MDTuple::get(M.getContext(), Parts));
  // replaceElements() may only add members.
  for (auto &[Type, Parts] : Edits)
    if (const Metadata *Old = Type->getRawElements())
      Type->replaceOperandWith(find(Type->operands(), Old) - Type->op_begin(),
                               Parts.get());
}

void ipo::hideFromDebugger(Module &M, PlanList Plans, const AliasClasses &All,
                           PlanningContext Context) {
  if (all_of(M.debug_compile_units(), [](const DICompileUnit *Unit) {
        return Unit->getEmissionKind() != DICompileUnit::FullDebug;
      }))
    return;
  const PointsTo &Pointers = Context.Pointers;
  auto IsMoved = [&](const Place &P) {
    return is_contained(make_first_range(Plans), All.of(P));
  };
  auto PointsIntoMoved = [&](const Value *V) {
    return V && (any_of(Pointers.placesOf(V), IsMoved) ||
                 (isa<Constant>(V) && V->getType()->isPointerTy() &&
                  IsMoved({Pointers.objectAt(getUnderlyingObject(V))})));
  };
  SmallPtrSet<const Value *, 8> Holders;
  HeldPointers Held;
  for (Function &F : M) {
    for (Instruction &I : instructions(F)) {
      if (!isa<LoadInst, StoreInst>(I) ||
          !PointsIntoMoved(isa<LoadInst>(I) ? &I : I.getOperand(0)))
        continue;
      for (const Place &P : Pointers.placesOf(getLoadStorePointerOperand(&I))) {
        Holders.insert(Pointers.objects()[P.Object].Site);
        for (const Record *R : Context.Table.usedAt(I))
          Held[R].insert(P.Offset % std::max<int64_t>(R->Size, 1));
      }
    }
  }
  hideTypes(M, Plans, Held);
  for (GlobalVariable &Global : M.globals())
    if (Holders.contains(&Global))
      Global.eraseMetadata(LLVMContext::MD_dbg);

  auto IsHidden = [&](const Value *V) {
    return PointsIntoMoved(V) ||
           (isa_and_present<AllocaInst>(V) && Holders.contains(V));
  };
  for (Function &F : M) {
    for (Instruction &I : instructions(F)) {
      for (DbgVariableRecord &Variable : filterDbgVars(I.getDbgRecordRange())) {
        if (any_of(Variable.location_ops(), IsHidden))
          Variable.setKillLocation();
        if (Variable.isDbgAssign() && IsHidden(Variable.getAddress()))
          Variable.setKillAddress();
      }
    }
  }
}
