//===- Plan.cpp - Chooses the scheme and the atoms of a family ------------===//

#include "bisheng-passes/Layout/Plan.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include <numeric>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr int64_t LargestAlignment = 8;
/// Each plane has spare elements, and each slab many nodes.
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

int64_t Layout::bytesBefore(unsigned Plane) const {
  return std::accumulate(Strides.begin(), Strides.begin() + Plane, int64_t(0));
}

static std::vector<Atom> atomsOf(const Family &F) {
  // For each byte: whether it must stay beside the one before, whether an atom
  // is known to start with it, and whether its value is ever needed.
  BitVector Joined(F.ElementSize + 1), Edge(F.ElementSize + 1);
  BitVector Needed(F.ElementSize);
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
  SchemeChooser(const Family &F, PlanningContext Context)
      : F(F), Context(Context),
        Target(F.FirstUse->getModule()->getTargetTriple()) {
    for (unsigned Index : F.Objects) {
      const MemoryObject &O = Context.Pointers.objects()[Index];
      if (auto *Call = dyn_cast<CallBase>(O.Site))
        Allocations.push_back(Call);
      if (auto *Local = dyn_cast<AllocaInst>(O.Site))
        HasLocals |= !Context.Graph.runsOnce(*Local);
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
  bool hasManyArrays() const;
  bool shiftsBase() const;

  const Family &F;
  PlanningContext Context;
  const Triple &Target;
  SmallVector<const CallBase *> Allocations;
  /// A local array that is made only once can become a global.
  bool HasLocals = false;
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
  if (IsNodes && !F.ToDo.Differences.empty())
    return Obstacle::Compared;
  if (!F.IsRows && F.ElementSize > LargestStructure)
    return Obstacle::Large;
  if ((F.IsRows || F.IsEmbedded) && HasLocals)
    return Obstacle::Allocation;
  if (ignoresLayoutCosts())
    return std::nullopt;
  if (!IsNodes && TotalSize < SmallestWorthChanging)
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
  return Target.isOSLinux() && !F.IsOrdered &&
         F.ElementSize <= LargestNodeInPool &&
         all_of(F.ToDo.Steps,
                [&](const Edits::Step &S) {
                  return all_of(
                      Context.Pointers.placesOf(S.GEP), [&](const Place &P) {
                        return P.Offset >= 0 && P.Offset < F.ElementSize;
                      });
                }) &&
         all_of(F.ToDo.HeapCalls, [&](CallBase *Call) {
           return !Context.Graph.mayRunConcurrently(*Call->getFunction()) &&
                  !Call->getArgOperandWithAttribute(Attribute::AllocAlign) &&
                  AllocatorOf(Call) == AllocatorOf(F.ToDo.HeapCalls.front());
         });
}

/// Taking a tagged handle apart pays once for an array, but not for each of
/// many short ones, nor for each link that is followed.
bool SchemeChooser::hasManyArrays() const {
  constexpr int64_t LargestTableOfArrays = 256;
  // In LLVM's estimate, that is one loop around each use, or more than one.
  double UsesThatRepayOneLoad = F.ElementSize >= LineSize ? 8 : 64;
  auto IsMany = [&](const Place &P) {
    const MemoryObject &Holder = Context.Pointers.objects()[P.Object];
    auto *Call = dyn_cast_or_null<CallBase>(Holder.Site);
    return (Holder.Period && Holder.Size > LargestTableOfArrays) ||
           (Call && !Context.Graph.runsOnce(*Call));
  };
  double Heaviest = 0;
  for (const Touch &T : F.Touches)
    if (!T.IsInArray)
      Heaviest = std::max(Heaviest, Context.Graph.frequencyOf(T.instruction()));
  return any_of(F.Pointers, [&](Value *V) {
    auto *Load = dyn_cast<LoadInst>(V);
    if (!Load ||
        none_of(Context.Pointers.placesOf(Load->getPointerOperand()), IsMany))
      return false;
    Function &Code = *Load->getFunction();
    const Loop *Around =
        Context.FAM.getResult<LoopAnalysis>(Code).getLoopFor(Load->getParent());
    auto &SE = Context.FAM.getResult<ScalarEvolutionAnalysis>(Code);
    return Around &&
           !SE.isLoopInvariant(SE.getSCEV(Load->getPointerOperand()), Around) &&
           Context.Graph.frequencyOf(*Load) * UsesThatRepayOneLoad > Heaviest;
  });
}

/// malloc(...) - First makes an array that starts at any index. A tagged handle
/// that far outside its array could not be taken apart.
bool SchemeChooser::shiftsBase() const {
  using namespace PatternMatch;
  return any_of(F.ToDo.Steps, [&](const Edits::Step &S) {
    if (!is_contained(Allocations, getUnderlyingObject(S.GEP)))
      return false;
    auto Negated =
        m_CombineOr(m_Sub(m_ImmConstant(), m_Value()), m_Not(m_Value()));
    Value *Index = S.GEP->getOperand(1);
    return (match(Index, m_SExtOrSelf(Negated)) ||
            Context.Pointers.movementOf(*cast<GEPOperator>(S.GEP))
                    .Distances.front() < -F.ElementSize) &&
           PointerMayBeCaptured(S.GEP, /*ReturnCaptures=*/true);
  });
}

Scheme SchemeChooser::splittingScheme() const {
  if (IsNodes)
    return canPool() ? Scheme::Pool : Scheme::InPlace;
  if (Allocations.empty())
    return HasLocals ? Scheme::InPlace : Scheme::Static;
  if (Allocations.size() != F.Objects.size())
    return Scheme::InPlace;
  if (Allocations.size() == 1 && !Reallocates &&
      Context.Graph.runsOnce(*Allocations.front()))
    return Scheme::Single;
  // Linux gives out no address above 48 bits unless it is asked for one.
  bool HasSpareBits =
      Target.isOSLinux() &&
      (Target.isAArch64() || Target.getArch() == Triple::x86_64) &&
      F.FirstUse->getDataLayout().getPointerSize() == sizeof(uint64_t);
  return HasSpareBits && !shiftsBase() &&
                 (ignoresLayoutCosts() || !hasManyArrays())
             ? Scheme::Tagged
             : Scheme::InPlace;
}

static bool isEnabledFor(const Family &F, Transformation What) {
  return all_of(F.Functions, [&](const Function *Code) {
    return isEnabled(*Code, What) && !Code->hasOptNone();
  });
}

/// Numbers can be cut anywhere, but an address cannot.
static bool canMoveInitialValues(const Family &F, const Layout &L,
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

std::optional<Layout> ipo::planLayout(Family &F, PlanningContext Context) {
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
              atomsOf(F),
              {}};
  if (L.Atoms.empty())
    return Refuse(Obstacle::NoGain);
  if (!canMoveInitialValues(F, L, Context.Pointers))
    return Refuse(Obstacle::Initializer);
  if (L.How != Scheme::InPlace && arrangeFields(F, L, Context)) {
    if (L.Strides.size() > 1)
      return L;
    // With one plane, only a pool has more to give than the plain scheme.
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
