//===- LayoutPass.cpp - Splits, reorders and pads data --------------------===//

#include "bisheng-passes/IPO/DataLayout/LayoutPass.h"
#include "bisheng-passes/Analysis/WholeProgram/Census.h"
#include "bisheng-passes/IPO/DataLayout/Plan.h"
#include "bisheng-passes/Support/SortBy.h"
#include "bisheng-passes/Target/Costs.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;
using ore::NV;

static std::string describe(const Record &R) {
  return ("'" + R.Name + "' (" + sys::path::remove_leading_dotslash(R.File) +
          ":" + Twine(R.Line) + ")")
      .str();
}

static StringRef declaredName(const Value &Symbol) {
  return Symbol.getName() == AlignedAllocator ? "posix_memalign"
                                              : Symbol.getName();
}

static std::string describe(const Value &At) {
  if (isa<GlobalValue>(At))
    return "'" + demangle(declaredName(At)) + "'";
  const auto &I = cast<Instruction>(At);
  std::string Text;
  if (const auto *Call = dyn_cast<CallBase>(&I);
      Call && Call->getCalledFunction() && !isa<IntrinsicInst>(I))
    Text = describe(*Call->getCalledFunction()) + ", ";
  std::string Where = fileAndLine(I.getDebugLoc());
  return Text + (Where.empty() ? "in " + describe(*I.getFunction()) : Where);
}

static std::string describeArray(const Value &Site) {
  if (const auto *A = dyn_cast<Argument>(&Site))
    return "an argument of " + describe(*A->getParent());
  return isa<GlobalValue>(Site) ? describe(Site)
                                : "the array from " + describe(Site);
}

static std::string describe(const AliasClass &F, const PointsTo &Pointers) {
  return F.IsRows ? describeArray(*Pointers.objects()[F.Objects.front()].Site)
                  : describe(*F.Records.front());
}

namespace {

/// A remark that a later round may overrule.
struct Refusal {
  Refusal(const Instruction &At, bool IsRows, std::string Subject,
          Obstacle What, std::string Where)
      : Code(At.getFunction()), Line(At.getDebugLoc()), IsRows(IsRows),
        Subject(std::move(Subject)), What(What), Where(std::move(Where)) {}

  void emit() const;

  const Function *Code;
  DebugLoc Line;
  bool IsRows;
  std::string Subject;
  Obstacle What;
  std::string Where;
};

} // namespace

void Refusal::emit() const {
  OptimizationRemarkMissed Remark(
      remarkPassName(IsRows ? Transformation::ArrayPadding
                            : Transformation::StructSplit),
      nameOf(What), Line, &Code->front());
  Remark << NV("Subject", Subject)
         << " keeps its layout: " << NV("Reason", messageOf(What));
  if (!Where.empty())
    Remark << " (" << NV("Where", Where) << ")";
  Code->getContext().diagnose(Remark);
}

/// The fields that have a byte in \p FieldArray, or else those that are in
/// none.
static std::string fieldsIn(const Record &R, const Layout &L,
                            std::optional<unsigned> FieldArray) {
  SmallVector<std::pair<int64_t, StringRef>> Found;
  for (const Record::Field &Field : R.Fields) {
    auto Holder = find_if(L.Atoms, [&](const Atom &A) {
      return A.Begin < Field.End && Field.Begin < A.End &&
             A.FieldArray == FieldArray.value_or(A.FieldArray);
    });
    if ((Holder != L.Atoms.end()) == FieldArray.has_value())
      Found.emplace_back(FieldArray ? Holder->Offset : 0, Field.Name);
  }
  sortBy(Found, [](const auto &Field) { return Field.first; });
  return join(to_vector(make_second_range(Found)), ", ");
}

static void remarkOnChange(const AliasClass &F, const Layout &L,
                           const PointsTo &Pointers) {
  static constexpr StringLiteral Schemes[] = {"InPlace", "Static", "Single",
                                              "Growing", "Tagged", "Pool"};
  OptimizationRemark Remark(remarkPassName(L.What),
                            Schemes[to_underlying(L.How)], F.FirstUse);
  NV Subject("Subject", describe(F, Pointers)), Size("Size", F.ElementSize);
  if (F.IsRows) {
    Remark << "padded each row of " << Subject << " from " << Size << " to "
           << NV("NewSize", L.totalStride()) << " bytes";
    return F.FirstUse->getContext().diagnose(Remark);
  }
  Remark << (L.What == Transformation::StructSplit ? "split " : "reordered ")
         << Subject << " of " << Size << " bytes into";
  const Record &R = *F.Records.front();
  for (auto [FieldArray, Stride] : enumerate(L.Strides))
    Remark << " {" << NV("Fields", fieldsIn(R, L, FieldArray)) << ": "
           << NV("NewSize", Stride) << "}";
  if (std::string Dropped = fieldsIn(R, L, std::nullopt); !Dropped.empty())
    Remark << "; dropped unread " << NV("Dropped", Dropped);
  if (L.How == Scheme::Pool)
    Remark << "; nodes come from a pool";
  F.FirstUse->getContext().diagnose(Remark);
}

/// Why the memory at \p P is in no alias class.
static Cause causeAt(const Place &P, const PointsTo &Pointers, int64_t Size) {
  if (P.isOutside())
    return Pointers.objects()[P.Offset].Escape.value_or(
        Cause{Obstacle::UnknownOrigin, nullptr});
  const MemoryObject &O = Pointers.objects()[P.Object];
  bool IsWalked = O.Period && O.Period < Size;
  return {IsWalked ? Obstacle::FlatWalk : Obstacle::Embedded, nullptr};
}

/// Gives one reason for each structure and array that is in no alias class.
static std::vector<Refusal> refusalsOfTheRest(Module &M,
                                              const RecordTable &Table,
                                              AliasClasses &All,
                                              const PointsTo &Pointers) {
  std::vector<Refusal> Rest;
  DenseSet<const void *> Done;
  for (const AliasClass &F : All.all())
    if (F.Stop.value_or(Cause{}).What != Obstacle::Embedded)
      Done.insert_range(F.Records);
  MapVector<const Record *, std::pair<Instruction *, Cause>> Refused;
  for (Function &Code : M) {
    for (Instruction &I : instructions(Code)) {
      std::optional<Mark> Marked = markOf(I);
      ArrayRef<Place> Places = Pointers.placesOf(
          Marked ? I.getOperand(0) : getLoadStorePointerOperand(&I));
      if (Places.empty())
        continue;
      const Place &P = Places.back();
      const MemoryObject &Reached =
          Pointers.objects()[P.isOutside() ? P.Offset : P.Object];
      for (const Record *R : Table.usedAt(I)) {
        // All that a macro expands to has one position.
        if (Reached.Size < R->Size)
          continue;
        Cause Why = causeAt(P, Pointers, R->Size);
        auto &Kept = Refused.try_emplace(R, &I, Why).first->second;
        if (!Kept.second.At && Why.What != Obstacle::Embedded)
          Kept = {&I, Why};
      }
      const Value *Site = Reached.Site;
      if (!Marked || Marked->What != Mark::Row || !Site || P.isInArray() ||
          (All.of(P) && All.of(P)->IsRows) || !Done.insert(Site).second)
        continue;
      Cause Why = causeAt(P, Pointers, Marked->Extent);
      Rest.emplace_back(I, /*IsRows=*/true, describeArray(*Site), Why.What,
                        Why.At ? describe(*Why.At) : "");
    }
  }
  for (auto &[R, Found] : Refused) {
    auto [At, Why] = Found;
    if (!Done.contains(R))
      Rest.emplace_back(*At, /*IsRows=*/false, describe(*R),
                        R->Pin.value_or(Why.What),
                        R->Pin   ? R->PinnedAt
                        : Why.At ? describe(*Why.At)
                                 : "");
  }
  return Rest;
}

/// The file of the program's that sees what \p Allocation asks for, or "".
static std::string ownerOfAllocator(const CallBase &Allocation,
                                    Surroundings &Around) {
  const Module &M = *Allocation.getModule();
  SmallVector<StringRef> Names = {declaredName(*Allocation.getCalledFunction()),
                                  "malloc", "free"};
  if (Names.front().starts_with("_Z"))
    Names.append(
        {"_ZdlPv", "_ZdlPvm", "_ZdlPvj", "_ZdaPv", "_ZdaPvm", "_ZdaPvj"});
  for (StringRef Name : Names) {
    for (const std::string &Symbol : {Name.str(), ("__wrap_" + Name).str()}) {
      if (const Function *Own = M.getFunction(Symbol); Own && !Own->empty())
        return describe(*Own);
      if (std::string File = Around.definerOf(Symbol); !File.empty())
        return File;
    }
  }
  return "";
}

static void applyPins(AliasClass &F, const PointsTo &Pointers,
                      Surroundings *Around, std::string &Where) {
  for (const Record *R : concat<const Record *>(F.Holders, F.Records)) {
    if (R->Pin) {
      F.Stop = {*R->Pin, nullptr};
      Where = R->PinnedAt;
    }
  }
  for (unsigned Index : F.Objects) {
    if (!Around || F.Stop)
      return;
    const Value *Site = Pointers.objects()[Index].Site;
    if (isa<GlobalVariable>(Site) &&
        !(Where = Around->scriptNaming(Site->getName())).empty())
      F.Stop = {Obstacle::LinkerScript, nullptr};
    if (const auto *Call = dyn_cast<CallBase>(Site);
        Call && !(Where = ownerOfAllocator(*Call, *Around)).empty())
      F.Stop = {Obstacle::OwnAllocator, nullptr};
  }
}

namespace {

/// Works in two rounds. The first takes a table within a structure as a whole,
/// so that the pointers beside it can be followed. The second opens the tables.
class LayoutChanger {
public:
  LayoutChanger(Module &M, FunctionAnalysisManager &FAM, Surroundings *Around)
      : M(M), FAM(FAM), Around(Around), Table(M) {}

  bool change(const PointsTo &Pointers, bool OnlyEmbedded);
  void remarkOnRefusals() const;

private:
  void noteRefusal(AliasClass &F, const PointsTo &Pointers, StringRef PinnedAt);

  Module &M;
  FunctionAnalysisManager &FAM;
  Surroundings *Around;
  RecordTable Table;
  std::vector<Refusal> OfAliasClasses, OfRest;
  /// The embedded arrays, and the holders of those that changed.
  StringSet<> Explained;
};

} // namespace

void LayoutChanger::noteRefusal(AliasClass &F, const PointsTo &Pointers,
                                StringRef PinnedAt) {
  // A variable of the type beside its arrays is of no interest.
  if (all_of(F.Objects, [&](unsigned Index) {
        const MemoryObject &O = Pointers.objects()[Index];
        return !O.Period && !isa<CallBase>(O.Site);
      }))
    F.Stop = {Obstacle::Embedded, nullptr};
  if (F.Stop->What != Obstacle::Embedded)
    OfAliasClasses.emplace_back(
        *F.FirstUse, F.IsRows, describe(F, Pointers), F.Stop->What,
        F.Stop->At ? describe(*F.Stop->At) : PinnedAt.str());
}

void LayoutChanger::remarkOnRefusals() const {
  StringSet<> Said;
  for (const Refusal &R : OfAliasClasses)
    if (Said.insert(R.Subject + nameOf(R.What).str()).second)
      R.emit();
  for (const Refusal &R : OfRest)
    if (!Explained.contains(R.Subject))
      R.emit();
}

bool LayoutChanger::change(const PointsTo &Pointers, bool OnlyEmbedded) {
  AliasClasses All(M, Pointers, Table);
  std::vector<std::string> PinnedAt(All.all().size());
  for (auto [F, Where] : zip(All.all(), PinnedAt))
    if (OnlyEmbedded && !F.IsEmbedded)
      F.Stop = {Obstacle::Embedded, nullptr};
    else
      applyPins(F, Pointers, Around, Where);
  checkUses(M, All, Pointers, FAM);

  Calls Graph(M, Pointers, FAM, Around);
  Footprint Memory(M, Pointers, Graph, FAM, Around);
  PlanningContext Context = {Pointers, Graph, FAM, Table, Memory};
  std::vector<std::pair<AliasClass *, Layout>> Plans;
  for (AliasClass &F : All.all())
    if (!F.Stop)
      if (std::optional<Layout> L = planLayout(F, Context))
        Plans.emplace_back(&F, std::move(*L));

  if (M.getContext().getLLVMRemarkStreamer() ||
      M.getContext().getDiagHandlerPtr()->isAnyRemarkEnabled()) {
    for (const auto &[F, L] : Plans) {
      remarkOnChange(*F, L, Pointers);
      for (const Record *Holder : F->Holders) {
        std::string Subject = describe(*Holder);
        Explained.insert(Subject);
        erase_if(OfAliasClasses, [&](const Refusal &R) {
          return R.Subject == Subject && R.What == Obstacle::FlatWalk;
        });
      }
    }
    for (auto [F, Where] : zip(All.all(), PinnedAt)) {
      if (F.IsEmbedded)
        Explained.insert(describe(F, Pointers));
      if (F.Stop)
        noteRefusal(F, Pointers, Where);
    }
    if (!OnlyEmbedded)
      OfRest = refusalsOfTheRest(M, Table, All, Pointers);
  }
  if (!Plans.empty())
    applyLayouts(M, Plans, All, Context);
  return !Plans.empty();
}

/// Whether the program subscripts a table in memory that no other code sees.
static bool hasPrivateTable(Module &M, const PointsTo &Pointers,
                            int64_t LeastBytes) {
  return any_of(M, [&](Function &F) {
    return any_of(instructions(F), [&](Instruction &I) {
      std::optional<Mark> Marked = markOf(I);
      return Marked && Marked->isTableOf(LeastBytes) &&
             any_of(Pointers.placesOf(&I), std::mem_fn(&Place::isInArray));
    });
  });
}

bool ipo::changeLayouts(Module &M, const PointsTo &Pointers,
                        FunctionAnalysisManager &FAM, Surroundings *Around) {
  int64_t SmallestTable = ignoresLayoutCosts() ? 1 : costs::FirstLevelBytes;
  bool HasTables = hasPrivateTable(M, Pointers, SmallestTable);
  LayoutChanger Changer(M, FAM, Around);
  bool Changed = Changer.change(Pointers, /*OnlyEmbedded=*/false);
  if (HasTables)
    if (std::unique_ptr<PointsTo> Open = PointsTo::solve(M, FAM, SmallestTable))
      Changed |= Changer.change(*Open, /*OnlyEmbedded=*/true);
  Changer.remarkOnRefusals();
  return Changed;
}

void ipo::remarkOnNoAnalysis(Module &M, Obstacle Why) {
  auto Defined = find_if(M, [](const Function &F) { return !F.empty(); });
  if (Defined != M.end())
    Refusal(Defined->front().front(), /*IsRows=*/false, "all data", Why, "")
        .emit();
}
