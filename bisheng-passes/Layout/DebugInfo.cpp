//===- DebugInfo.cpp - Hides a changed layout from the debugger -----------===//
//
// DWARF cannot describe planes or handles. So the structure loses its members,
// an array type of the row's size loses its bound, and a variable that points
// into the family, or that holds such a pointer, loses its location.
//
//===----------------------------------------------------------------------===//

#include "llvm/IR/DebugInfo.h"
#include "bisheng-passes/Layout/Plan.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static bool describesElements(const DICompositeType &Type, const Family &F) {
  if (int64_t(Type.getSizeInBits()) != F.ElementSize * CHAR_BIT)
    return false;
  if (F.IsRows)
    return Type.getTag() == dwarf::DW_TAG_array_type;
  return any_of(F.Records, [&](const Record *R) {
    return Type.getLine() == R->Line ||
           (!Type.getName().empty() &&
            StringRef(R->Name).contains(Type.getName()));
  });
}

static void hideTypes(Module &M, ArrayRef<std::pair<Family *, Layout>> Plans) {
  DebugInfoFinder Finder;
  Finder.processModule(M);
  // A type that changes may be merged with another.
  SmallVector<TypedTrackingMDRef<DICompositeType>> Hidden;
  for (DIType *Type : Finder.types())
    if (auto *Composite = dyn_cast<DICompositeType>(Type))
      if (any_of(make_first_range(Plans), [&](const Family *F) {
            return describesElements(*Composite, *F);
          }))
        Hidden.emplace_back(Composite);
  LLVMContext &Context = M.getContext();
  for (auto &Type : Hidden) {
    SmallVector<Metadata *, 1> Parts;
    if (Type->getTag() == dwarf::DW_TAG_array_type)
      Parts.push_back(DISubrange::get(Context, -1));
    // replaceElements() may only add members.
    if (const Metadata *Old = Type->getRawElements())
      Type->replaceOperandWith(find(Type->operands(), Old) - Type->op_begin(),
                               MDTuple::get(Context, Parts));
  }
}

void ipo::hideFromDebugger(Module &M,
                           ArrayRef<std::pair<Family *, Layout>> Plans,
                           const Families &All, const PointsTo &Pointers) {
  if (all_of(M.debug_compile_units(), [](const DICompileUnit *Unit) {
        return Unit->getEmissionKind() != DICompileUnit::FullDebug;
      }))
    return;
  hideTypes(M, Plans);

  auto IsMoved = [&](const Place &P) {
    return is_contained(make_first_range(Plans), All.of(P));
  };
  auto PointsIntoMoved = [&](const Value *V) {
    return V && (any_of(Pointers.placesOf(V), IsMoved) ||
                 (isa<Constant>(V) && V->getType()->isPointerTy() &&
                  IsMoved({Pointers.objectAt(getUnderlyingObject(V))})));
  };
  SmallPtrSet<const Value *, 8> Holders;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (isa<LoadInst, StoreInst>(I) &&
          PointsIntoMoved(isa<LoadInst>(I) ? &I : I.getOperand(0)))
        for (const Place &P : Pointers.placesOf(getLoadStorePointerOperand(&I)))
          Holders.insert(Pointers.objects()[P.Object].Site);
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
