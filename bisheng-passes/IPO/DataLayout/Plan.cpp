//===- Plan.cpp - Chooses the scheme and the atoms of an alias class
//------------===//

#include "bisheng-passes/IPO/DataLayout/Plan.h"
#include "bisheng-passes/IPO/DataLayout/Growth.h"
#include "bisheng-passes/Target/Costs.h"
#include "bisheng-passes/Target/TargetModel.h"

#include "llvm/Analysis/MemoryBuiltins.h"

#include <numeric>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr int64_t LargestAlignment = 8, MallocAlignment = 16;
/// Each field array has spare elements, and each slab many nodes.
static constexpr int64_t LargestStructure = 64 * 1024, LargestNodeInPool = 4096;
static constexpr int64_t MostThreads = 1024;

const Atom *Layout::atomAt(int64_t Offset) const {
  auto Found =
      partition_point(Atoms, [&](const Atom &A) { return A.End <= Offset; });
  return Found != Atoms.end() && Found->Begin <= Offset ? &*Found : nullptr;
}

int64_t Layout::runAt(int64_t Offset, int64_t ElementSize) const {
  Offset %= ElementSize;
  auto Next =
      partition_point(Atoms, [&](const Atom &A) { return A.End <= Offset; });
  if (Next == Atoms.end())
    return ElementSize - Offset;
  return (Next->Begin <= Offset ? Next->End : Next->Begin) - Offset;
}

bool ipo::isPlainData(const Constant &C) {
  return isa<ConstantDataSequential>(C) ||
         (isa<ConstantInt, ConstantFP>(C) && !C.getType()->isVectorTy());
}

int64_t Layout::bytesBefore(unsigned FieldArray) const {
  return std::accumulate(Strides.begin(), Strides.begin() + FieldArray,
                         int64_t(0));
}

bool ipo::isFirstElement(const Value &Handle, const PointsTo &Pointers) {
  return Pointers.objectAt(&Handle) ||
         none_of(Pointers.placesOf(&Handle), std::mem_fn(&Place::HasMoved));
}

/// The bytes of an element in which a stray load may find more than zeros.
static BitVector bytesReadByStrays(const AliasClass &F,
                                   const PointsTo &Pointers) {
  BitVector Found(F.ElementSize);
  for (const Edits::Stray &S : F.ToDo.Strays)
    if (isa<LoadInst>(S.Pointer->getUser()))
      for (int64_t Byte : seq(std::min(S.Bytes.size(), F.ElementSize)))
        Found.set(mod(S.Offset + S.Bytes.Begin + Byte, F.ElementSize));
  for (int64_t Byte : Found.set_bits())
    Found[Byte] = any_of(F.Objects, [&](unsigned Object) {
      return Pointers.distanceToZero(Object,
                                     mod(Byte + F.Origin, F.ElementSize)) != 0;
    });
  return Found;
}

static std::vector<Atom> atomsOf(const AliasClass &F,
                                 const PointsTo &Pointers) {
  // For each byte: whether it must stay beside the one before, whether an atom
  // is known to start with it, and whether its value is ever needed.
  BitVector Joined(F.ElementSize + 1), Edge(F.ElementSize + 1);
  BitVector Needed = bytesReadByStrays(F, Pointers);
  for (int64_t Byte : seq<int64_t>(1, F.ElementSize))
    Edge[Byte] = Needed.test(Byte) != Needed.test(Byte - 1);
  for (const Touch &T : F.Touches) {
    if (T.What == Touch::CopyIn || T.Begin == T.End)
      continue;
    Edge.set(T.Begin).set(T.End);
    if (T.What != Touch::CopyOut)
      Joined.set(T.Begin + 1, T.End);
    if (T.What != Touch::Write || !T.IsByHandle)
      Needed.set(T.Begin, T.End);
  }
  Edge.set(F.ElementSize).reset(Joined);
  std::vector<Atom> Atoms;
  int64_t Begin = 0;
  for (int64_t End : Edge.set_bits()) {
    if (Needed.find_first_in(Begin, End) >= 0)
      Atoms.push_back(
          {Begin, End,
           int64_t(MinAlign(Begin | End | F.ElementSize, LargestAlignment))});
    Begin = End;
  }
  return Atoms;
}

namespace {

class SchemeChooser {
public:
  SchemeChooser(const AliasClass &F, PlanningContext Context)
      : F(F), Context(Context),
        Target(F.FirstUse->getModule()->getTargetTriple()) {
    for (unsigned Index : F.Objects) {
      const MemoryObject &O = Context.Pointers.objects()[Index];
      if (auto *Call = dyn_cast<CallBase>(O.Site))
        Allocations.push_back(Call);
      if (auto *Local = dyn_cast<AllocaInst>(O.Site))
        HasLocals |=
            !Context.Graph.runsOnce(*Local) ||
            !Context.Memory.hasRoomForStaticData() ||
            (!ignoresLayoutCosts() && Context.Memory.sharesStack(*Local));
      HasGlobals |= isa<GlobalVariable>(O.Site);
      IsNodes &= !O.Period;
      TotalSize = std::min(TotalSize + O.Size, Unbounded);
    }
    Reallocates = any_of(Allocations, [&](const CallBase *Call) {
      return Context.Pointers.libraryCall(*Call).What ==
             LibraryCall::Reallocate;
    });
    IsNodes &= !Reallocates;
  }

  std::optional<Obstacle> reasonToLeave() const;
  Scheme splittingScheme() const;

private:
  bool canPool() const;
  bool canTag() const;
  bool takesHandlesApartOften() const;
  bool isMadeAnewForEachUse() const;
  bool canGrowByFieldArray() const;
  double heaviestUse() const;

  const AliasClass &F;
  PlanningContext Context;
  const Triple &Target;
  SmallVector<const CallBase *> Allocations;
  /// A local array that can become a global counts as neither.
  bool HasLocals = false, HasGlobals = false;
  bool IsNodes = true, Reallocates = false;
  int64_t TotalSize = 0;
};

} // namespace

std::optional<Obstacle> SchemeChooser::reasonToLeave() const {
  bool IsRepeated = any_of(Allocations, [&](const CallBase *Call) {
    return !Context.Graph.runsOnce(*Call);
  });
  if (IsNodes && !IsRepeated)
    return Obstacle::Embedded;
  // Blocks lie a whole number of such elements apart, so a program can count
  // the elements by which realloc moved one.
  bool CountsBetweenBlocks =
      Reallocates && MallocAlignment % F.ElementSize == 0;
  if ((IsNodes || CountsBetweenBlocks) && !F.ToDo.Differences.empty())
    return Obstacle::Compared;
  if (!F.IsRows && F.ElementSize > LargestStructure)
    return Obstacle::Large;
  if ((F.IsRows || F.IsEmbedded) && HasLocals)
    return Obstacle::Allocation;
  if (HasGlobals && !Context.Memory.hasRoomForStaticData())
    return Obstacle::StaticData;
  if (ignoresLayoutCosts())
    return std::nullopt;
  if (!IsNodes && TotalSize < costs::FirstLevelBytes)
    return Obstacle::Small;
  // An array with an element for each thread may be padded on purpose.
  bool MayBeFew = TotalSize == Unbounded ||
                  (!IsNodes && TotalSize / F.ElementSize <= MostThreads);
  if (!F.IsRows && MayBeFew && Context.Graph.startsThreads() &&
      any_of(F.Touches, [&](const Touch &T) {
        return T.What == Touch::Write &&
               Context.Graph.mayRunConcurrently(*T.instruction().getFunction());
      }))
    return Obstacle::Threads;
  return std::nullopt;
}

/// A pool has no lock, and gives out addresses in an order of its own.
bool SchemeChooser::canPool() const {
  auto AllocatorOf = [&](CallBase *Call) {
    return getAllocationFamily(
        Call,
        &Context.FAM.getResult<TargetLibraryAnalysis>(*Call->getFunction()));
  };
  return Target.isOSLinux() && !F.IsOrdered && F.ToDo.Strays.empty() &&
         F.ElementSize <= LargestNodeInPool &&
         all_of(F.ToDo.Steps,
                [&](const Edits::Step &S) {
                  return all_of(
                      Context.Pointers.placesOf(S.GEP), [&](const Place &P) {
                        return P.Offset >= 0 && P.Offset < F.ElementSize;
                      });
                }) &&
         all_of(F.ToDo.HeapCalls,
                [&](CallBase *Call) {
                  return !Context.Graph.mayRunConcurrently(
                             *Call->getFunction()) &&
                         !Call->getArgOperandWithAttribute(
                             Attribute::AllocAlign) &&
                         AllocatorOf(Call) ==
                             AllocatorOf(F.ToDo.HeapCalls.front());
                }) &&
         (ignoresLayoutCosts() || !Context.Memory.tradesMemory(F));
}

double SchemeChooser::heaviestUse() const {
  double Heaviest = 0;
  for (const Touch &T : F.Touches)
    if (!T.IsInArray)
      Heaviest = std::max(Heaviest, Context.Graph.frequencyOf(T.instruction()));
  return Heaviest;
}

/// An array that is made again and again may be too short to gain, and its
/// spare elements come from memory that has been used.
bool SchemeChooser::isMadeAnewForEachUse() const {
  double Heaviest = heaviestUse();
  SmallPtrSet<const Instruction *, 8> Hottest;
  for (const Touch &T : F.Touches)
    if (Context.Graph.frequencyOf(T.instruction()) >= Heaviest)
      Hottest.insert(&T.instruction());
  return Context.Graph.mayRunInTurn(
      [&](const Instruction &I) { return Hottest.contains(&I); },
      [&](const Instruction &I) {
        return is_contained(Allocations, &I) && !Context.Graph.runsOnce(I);
      });
}

/// A program may go on with its old pointers if realloc fails or returns the
/// same block. Handles are then still good, but the address of a field is not.
bool SchemeChooser::canGrowByFieldArray() const {
  return growsOneArray(Allocations, Context) &&
         none_of(F.Plain, [&](const Value *Address) {
           return mayOutliveAllocation(*Address, Allocations, Context);
         });
}

/// Taking a tagged handle apart pays once for an array, but not for each of
/// many short ones, for each link that is followed, or for each step of a walk.
bool SchemeChooser::takesHandlesApartOften() const {
  // In LLVM's estimate, that is one loop around each use, or more than one.
  double UsesThatRepayOne = F.ElementSize >= costs::LineBytes ? 8 : 64;
  double Heaviest = heaviestUse();
  auto VariesOften = [&](Instruction &At, Value *Address, bool OnlyInOrder) {
    Function &Code = *At.getFunction();
    const Loop *Around =
        Context.FAM.getResult<LoopAnalysis>(Code).getLoopFor(At.getParent());
    auto &SE = Context.FAM.getResult<ScalarEvolutionAnalysis>(Code);
    const SCEV *S = SE.getSCEV(Address);
    return Around && !SE.isLoopInvariant(S, Around) &&
           (!OnlyInOrder || SE.containsAddRecurrence(S)) &&
           Context.Graph.frequencyOf(At) * UsesThatRepayOne > Heaviest;
  };
  auto LoadsOneOfMany = [&](Value *V) {
    auto *Load = dyn_cast<LoadInst>(V);
    return Load &&
           any_of(Context.Pointers.placesOf(Load->getPointerOperand()),
                  [&](const Place &P) { return Context.Memory.isInBulk(P); }) &&
           VariesOften(*Load, Load->getPointerOperand(), false);
  };
  auto WalksFromMiddle = [&](const Touch &T) {
    if (!T.IsByHandle)
      return false;
    SmallVector<const Value *> Starts;
    getUnderlyingObjects(*T.Pointer, Starts, nullptr, /*MaxLookup=*/0);
    return any_of(Starts,
                  [&](const Value *Start) {
                    return !isFirstElement(*Start, Context.Pointers);
                  }) &&
           VariesOften(T.instruction(), *T.Pointer, true);
  };
  return any_of(F.Pointers, LoadsOneOfMany) ||
         any_of(F.Touches, WalksFromMiddle);
}

bool SchemeChooser::canTag() const {
  bool HasSpareBits =
      hasSparePointerBits(Target) &&
      F.FirstUse->getDataLayout().getPointerSize() == sizeof(uint64_t);
  return HasSpareBits &&
         (ignoresLayoutCosts() ||
          !(Context.Memory.hasManyBlocks(F) || takesHandlesApartOften() ||
            isMadeAnewForEachUse()));
}

Scheme SchemeChooser::splittingScheme() const {
  if (IsNodes)
    return canPool() ? Scheme::Pool : Scheme::InPlace;
  if (!Context.Memory.isPaged() ||
      (!ignoresLayoutCosts() && Context.Memory.mayBeSparse(F)))
    return Scheme::InPlace;
  if (Allocations.empty())
    return HasLocals ? Scheme::InPlace : Scheme::Static;
  if (Allocations.size() != F.Objects.size())
    return Scheme::InPlace;
  // Another thread may have a handle before a fence lets it read our globals.
  bool IsLoadedAtomically = any_of(F.Pointers, [](const Value *V) {
    return isa<LoadInst>(V) && cast<LoadInst>(V)->isAtomic();
  });
  if (Reallocates)
    return !IsLoadedAtomically && canGrowByFieldArray() ? Scheme::Growing
                                                        : Scheme::InPlace;
  if (Allocations.size() == 1 && !IsLoadedAtomically &&
      Context.Graph.runsOnce(*Allocations.front()))
    return Scheme::Single;
  return canTag() ? Scheme::Tagged : Scheme::InPlace;
}

static bool isEnabledFor(const AliasClass &F, Transformation What) {
  return all_of(F.Functions, [&](const Function *Code) {
    return isEnabled(*Code, What) && !Code->hasOptNone();
  });
}

/// Numbers can be cut anywhere, but an address cannot.
static bool canMoveInitialValues(const AliasClass &F, const Layout &L,
                                 const PointsTo &Pointers) {
  // Beside an initial value, they would take room in the program's file.
  constexpr int64_t MostZeroBytes = 1 << 20;
  const DataLayout &DL = F.FirstUse->getDataLayout();
  bool HasValues = false, CutsAddress = false;
  int64_t ZeroBytes = 0;
  for (unsigned Index : F.Objects) {
    const MemoryObject &O = Pointers.objects()[Index];
    bool IsZero = true;
    if (auto *Global = dyn_cast<GlobalVariable>(O.Site))
      forEachInitialPart(*Global, [&](Constant &Part, int64_t Offset) {
        IsZero = false;
        int64_t Begin = F.offsetOf({Index, Offset});
        int64_t Size = DL.getTypeAllocSize(Part.getType());
        CutsAddress |=
            !isPlainData(Part) && L.runAt(Begin, F.ElementSize) < Size;
      });
    HasValues |= !IsZero;
    ZeroBytes += IsZero && !isa<CallBase>(O.Site) ? O.Size : 0;
  }
  return !HasValues ||
         (DL.isLittleEndian() && !CutsAddress && ZeroBytes <= MostZeroBytes);
}

std::optional<Layout> ipo::planLayout(AliasClass &F, PlanningContext Context) {
  auto Refuse = [&](Obstacle What) {
    F.Stop = {What, nullptr};
    return std::nullopt;
  };
  SchemeChooser Chooser(F, Context);
  if (std::optional<Obstacle> Why = Chooser.reasonToLeave())
    return Refuse(*Why);

  if (F.IsRows) {
    if (!isEnabledFor(F, Transformation::ArrayPadding))
      return Refuse(Obstacle::SwitchedOff);
    int64_t Padding = paddingFor(F, Context);
    if (!Padding)
      return Refuse(Obstacle::NoGain);
    Layout L = {Transformation::ArrayPadding,
                Scheme::InPlace,
                {{0, F.ElementSize, LargestAlignment}},
                {F.ElementSize + Padding}};
    if (!canMoveInitialValues(F, L, Context.Pointers))
      return Refuse(Obstacle::Initializer);
    return L;
  }

  bool Splits = isEnabledFor(F, Transformation::StructSplit);
  bool Reorders = isEnabledFor(F, Transformation::FieldReorder);
  Layout L = {Transformation::StructSplit,
              Splits ? Chooser.splittingScheme() : Scheme::InPlace,
              atomsOf(F, Context.Pointers),
              {}};
  if (L.Atoms.empty())
    return Refuse(Obstacle::NoGain);
  if (!canMoveInitialValues(F, L, Context.Pointers))
    return Refuse(Obstacle::Initializer);
  if (L.How != Scheme::InPlace && arrangeFields(F, L, Context)) {
    if (L.Strides.size() > 1)
      return L;
    // With one field array, only a pool has more to give than the plain scheme.
    if (L.How == Scheme::Pool && L.Strides.front() < F.ElementSize &&
        Reorders) {
      L.What = Transformation::FieldReorder;
      return L;
    }
  }
  L.What = Transformation::FieldReorder;
  L.How = Scheme::InPlace;
  if (Reorders && arrangeFields(F, L, Context))
    return L;
  return Refuse(Splits && Reorders ? Obstacle::NoGain : Obstacle::SwitchedOff);
}
