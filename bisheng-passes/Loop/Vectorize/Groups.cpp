//===- Groups.cpp - Accesses to the fields of one element -----------------===//
//
//   gray[i] = (rgb[3 * i] + rgb[3 * i + 1] + rgb[3 * i + 2]) / 3;
//
// The three loads become one wide load and three shuffles, and stores likewise.
// Where every field is treated alike, as in a loop unrolled by hand, the
// shuffles cancel and the work is done on the wide values:
//
//   y[i] += a * x[i]; y[i + 1] += a * x[i + 1]; y[i + 2] += a * x[i + 2];
//
// The fields may also be a part of a row, at any stride. Each lane
// then loads its own, and the rows are transposed.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/Channels.h"
#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"

#include <map>

using namespace llvm;
using namespace bisheng;

/// The most fields that are pulled apart by shuffles, and that are rerolled.
static constexpr unsigned MaxShuffledFields = 4;
static constexpr unsigned MaxFields = 16;

/// The number of elements that \p N steps over in each iteration, or zero.
static unsigned fieldsOf(const Node &N) {
  if (!N.isAccess() || N.Mask || N.Width > 1)
    return 0;
  int64_t Step = std::abs(N.form().constantStep().value_or(0));
  int64_t Fields = Step / bytesOf(N);
  return Step % bytesOf(N) == 0 && Fields >= 2 && Fields <= MaxFields ? Fields
                                                                      : 0;
}

/// Whether \p N could be a field of a row. In a long loop, the SLP vectorizer
/// does as well with neighbouring reals.
static bool mayBeInRow(const Plan &P, const Node &N) {
  return P.TakesRows && N.isAccess() && N.form() && !N.Mask && N.Width == 1 &&
         layoutOf(N) == Layout::GatherScatter && !N.Ty->isPointerTy() &&
         isPowerOf2_64(bytesOf(N)) &&
         (P.FixedTrips ? fieldsOf(N) != 3
                       : !fieldsOf(N) && N.Ty->isIntegerTy());
}

static bool walksDown(const Node &N) { return N.form().constantStep() < 0; }

/// How many elements \p B is ahead of \p A, if they walk one array together.
static std::optional<int64_t> elementsApart(Plan &P, const Node &A,
                                            const Node &B) {
  bool InRows = mayBeInRow(P, A) && mayBeInRow(P, B);
  if (A.Kind != B.Kind || A.Ty != B.Ty || A.form().Step != B.form().Step ||
      !(InRows || (fieldsOf(A) && fieldsOf(B))))
    return std::nullopt;
  std::optional<int64_t> Gap =
      constantDistance(P.Cx.SE, B.form().Start, A.form().Start);
  if (!Gap || *Gap % bytesOf(A) != 0)
    return std::nullopt;
  return (walksDown(A) && !InRows ? -*Gap : *Gap) / bytesOf(A);
}

/// The accesses to the hindmost element of \p Seed's array, by field. A field
/// that is not accessed is null.
static SmallVector<Node *> groupOf(Plan &P, Node *Seed) {
  for (Node *Other : P.G.Effects)
    if (elementsApart(P, *Seed, *Other).value_or(0) < 0)
      Seed = Other;
  SmallVector<Node *> Fields(fieldsOf(*Seed));
  for (Node *Other : P.G.Effects)
    if (uint64_t Field = elementsApart(P, *Seed, *Other).value_or(-1);
        Field < Fields.size() && !Fields[Field])
      Fields[Field] = Other;
  return Fields;
}

/// A wide access in the place of the first of the loads or the last of the
/// stores in \p Fields, or null if they cannot all move there.
static Node *join(Plan &P, ArrayRef<Node *> Fields) {
  Graph &G = P.G;
  auto Members = to_vector(make_filter_range(
      G.Effects, [&](Node *N) { return is_contained(Fields, N); }));
  Node *Anchor =
      Members.front()->Kind == Node::Load ? Members.front() : Members.back();
  for (Node *Member : Members)
    if (Member != Anchor &&
        !allowMovingPast(P, *Member, effectsBetween(G, Member, Anchor)))
      return nullptr;
  Node *Wide = G.copy(*Fields.front());
  Wide->edit<AccessData>().IsRow = mayBeInRow(P, *Wide);
  if (walksDown(*Wide) && !Wide->isRow())
    Wide->edit<AccessData>().Form = Fields.back()->form();
  Wide->Width = Fields.size();
  Wide->edit<AccessData>().Joined.assign(Members);
  G.Effects.insert(find(G.Effects, Anchor), Wide);
  P.Applied.WideAccesses = true;
  return Wide;
}

static SmallVector<Node *> operandOfEach(ArrayRef<Node *> Nodes, unsigned K) {
  return map_to_vector(Nodes, [&](Node *N) { return N->Operands[K]; });
}

static bool areAdjacentLoads(Plan &P, ArrayRef<Node *> Fields) {
  return all_of(enumerate(Fields), [&](const auto &Field) {
    return Field.value()->Kind == Node::Load &&
           (mayBeInRow(P, *Field.value())
                ? isPowerOf2_64(Fields.size())
                : fieldsOf(*Field.value()) == Fields.size()) &&
           elementsApart(P, *Fields.front(), *Field.value()) ==
               int64_t(Field.index());
  });
}

namespace {

/// Builds one wide value from fields that are computed alike.
class Reroller {
public:
  explicit Reroller(Plan &P) : P(P) {}

  /// Whether that takes no shuffle in the loop, other than shifts by one.
  bool canReroll(ArrayRef<Node *> Fields);
  /// Whether an exit comes before all of a wide load that was accepted.
  bool loadsAfterAnExit() const {
    return any_of(make_first_range(Accepted), [&](const Node *First) {
      return First->Kind == Node::Load && followsAnExit(P.G, First);
    });
  }
  Node *reroll(ArrayRef<Node *> Fields);
  /// For a row: rerolls the last steps that the fields share, and transposes
  /// what goes into them. That pays if they widen it or bring in other rows, or
  /// if the row is too short for a register.
  Node *rerollLastSteps(ArrayRef<Node *> Fields, bool AreTooShort);

private:
  /// Whether they are invariants, or one value for a whole row.
  bool areUniform(ArrayRef<Node *> Fields) const {
    return (P.FixedTrips && all_equal(Fields)) ||
           all_of(Fields, [](const Node *N) { return N->Uniform; });
  }
  SmallVector<Node *> operands(ArrayRef<Node *> Fields, unsigned K);
  std::optional<unsigned> onlyUnlikeOperand(ArrayRef<Node *> Fields);
  bool meetsRow(ArrayRef<Node *> Fields);

  Plan &P;
  /// By first field. A field that pairs up in two ways is refused.
  DenseMap<Node *, SmallVector<Node *>> Accepted;
  DenseMap<Node *, Node *> Built;
};

} // namespace

/// Operand \p K of each field. LLVM orders the operands of a commutative
/// operation by when they were computed, which differs between the fields.
SmallVector<Node *> Reroller::operands(ArrayRef<Node *> Fields, unsigned K) {
  SmallVector<Node *> Column = operandOfEach(Fields, K);
  const Node *Model = Fields.front();
  if (!Instruction::isCommutative(Model->opcode()))
    return Column;
  unsigned Side = Model->Operands[0]->Kind == Node::Carried;
  auto Resembles = [&, A = Model->Operands[Side]](const Node *B,
                                                  int64_t Apart) {
    return A->Kind == Node::Load
               ? elementsApart(P, *A, *B) == Apart
               : isSameOperation(*A, *B) || (A->Uniform && B->Uniform);
  };
  for (auto [Index, Field, Operand] : enumerate(Fields, Column))
    if (!Resembles(Field->Operands[Side], Index) &&
        Resembles(Field->Operands[1 - Side], Index))
      Operand = Field->Operands[1 - K];
  return Column;
}

/// What follows each of \p Fields, of which the first is carried over from the
/// iteration before.
static SmallVector<Node *> shifted(ArrayRef<Node *> Fields) {
  SmallVector<Node *> Later(Fields.drop_front());
  Later.push_back(Fields.front()->next());
  return Later;
}

static bool areAlike(ArrayRef<Node *> Fields) {
  const Node &Model = *Fields.front();
  return Model.Kind == Node::Operation && hasVectorForm(Model) &&
         all_of(Fields, [&](Node *N) {
           return isSameOperation(Model, *N) && !N->mayFault();
         });
}

bool Reroller::canReroll(ArrayRef<Node *> Fields) {
  if (areUniform(Fields))
    return true;
  Node &Model = *Fields.front();
  if (auto [Entry, IsNew] = Accepted.try_emplace(&Model, Fields); !IsNew)
    return equal(Entry->second, Fields);
  if (areAdjacentLoads(P, Fields))
    return true;
  if (Model.Kind == Node::Carried)
    return none_of(shifted(Fields),
                   [&](Node *N) { return dependsOn(N, &Model); }) &&
           canReroll(shifted(Fields));
  return areAlike(Fields) &&
         all_of(seq<unsigned>(Model.Operands.size()), [&](unsigned K) {
           SmallVector<Node *> Column = operands(Fields, K);
           return isScalarOperand(Model, K) ? all_equal(Column)
                                            : canReroll(Column);
         });
}

Node *Reroller::reroll(ArrayRef<Node *> Fields) {
  Node &Model = *Fields.front();
  if (areUniform(Fields))
    return interleave(P.G, Fields);
  if (Node *Known = Built.lookup(&Model))
    return Known;
  Node *Wide = nullptr;
  if (Model.Kind == Node::Load) {
    Wide = join(P, Fields);
  } else if (Model.Kind == Node::Carried) {
    Wide = P.G.copy(Model);
    Wide->Width = Fields.size();
    Wide->edit<CarriedData>().Next = reroll(shifted(Fields));
  } else {
    SmallVector<Node *, 3> Operands;
    for (unsigned K : seq<unsigned>(Model.Operands.size()))
      Operands.push_back(isScalarOperand(Model, K)
                             ? Model.Operands[K]
                             : reroll(operands(Fields, K)));
    Wide = P.G.retyped(Model, Model.Ty, Operands);
  }
  return Built[&Model] = Wide ? Wide : interleave(P.G, Fields);
}

/// The operand of \p Fields that cannot be rerolled, if all the others can.
std::optional<unsigned> Reroller::onlyUnlikeOperand(ArrayRef<Node *> Fields) {
  const Node &Model = *Fields.front();
  if (!areAlike(Fields) ||
      any_of(Fields, [](Node *N) { return N->Users.size() > 1; }))
    return std::nullopt;
  SmallVector<unsigned, 3> Unlike;
  for (unsigned K : seq<unsigned>(Model.Operands.size())) {
    SmallVector<Node *> Column = operands(Fields, K);
    if (isScalarOperand(Model, K) && !all_equal(Column))
      return std::nullopt;
    if (!isScalarOperand(Model, K) && !Reroller(P).canReroll(Column))
      Unlike.push_back(K);
  }
  if (Unlike.size() != 1)
    return std::nullopt;
  // Only such elements can be transposed.
  unsigned Bits = Model.Operands[Unlike[0]]->Ty->getScalarSizeInBits();
  return Bits >= 8 && isPowerOf2_32(Bits) ? std::optional(Unlike[0])
                                          : std::nullopt;
}

/// Whether those last steps bring in values that are rows already.
bool Reroller::meetsRow(ArrayRef<Node *> Fields) {
  std::optional<unsigned> Unlike = onlyUnlikeOperand(Fields);
  return Unlike &&
         any_of(enumerate(Fields.front()->Operands), [&](const auto &Operand) {
           return Operand.index() == *Unlike
                      ? meetsRow(operands(Fields, *Unlike))
                      : !Operand.value()->Uniform;
         });
}

Node *Reroller::rerollLastSteps(ArrayRef<Node *> Fields, bool AreTooShort) {
  Node &Model = *Fields.front();
  std::optional<unsigned> Unlike = onlyUnlikeOperand(Fields);
  bool Widens = Model.isOperation(Instruction::SExt) ||
                Model.isOperation(Instruction::ZExt);
  if (!Unlike || !(AreTooShort || Widens || meetsRow(Fields)) ||
      !P.use(Transformation::Reroll)) {
    Node *Rows = interleave(P.G, Fields);
    Rows->edit<ShuffleData>().IsRow = true;
    return Rows;
  }
  SmallVector<Node *, 3> Operands;
  for (unsigned K : seq<unsigned>(Model.Operands.size()))
    Operands.push_back(isScalarOperand(Model, K) ? Model.Operands[K]
                       : K == *Unlike
                           ? rerollLastSteps(operands(Fields, K), AreTooShort)
                           : Reroller(P).reroll(operands(Fields, K)));
  return P.G.retyped(Model, Model.Ty, Operands);
}

static bool canShuffle(const Plan &P, ArrayRef<Node *> Fields) {
  return mayBeInRow(P, *Fields.front()) ||
         (Fields.size() <= MaxShuffledFields && !walksDown(*Fields.front()));
}

/// Whether \p Fields are most of the channels of several pixels.
static bool arePixels(const Plan &P, ArrayRef<Node *> Fields) {
  const Node &First = *Fields.front();
  return Fields.size() > MaxShuffledFields && !P.FixedTrips && !P.hasExits() &&
         !mayBeInRow(P, First) && !walksDown(First) &&
         First.Ty->isIntegerTy() && bytesOf(First) <= 2 &&
         (Fields.size() % 4 == 0 ||
          (Fields.size() % 3 == 0 && P.Cx.Target.HasByteShuffle)) &&
         4 * size_t(count(Fields, nullptr)) <= Fields.size() &&
         isEnabled(P.Cx.F, Transformation::Reroll);
}

/// This follows the grouping of loads, whose fields it rerolls.
static void groupPixelStores(Plan &P, ArrayRef<Node *> Fields) {
  if (is_contained(Fields, nullptr) || !arePixels(P, Fields))
    return;
  Node *Pixels = rerollChannels(P, operandOfEach(Fields, 0));
  Node *Wide = Pixels ? join(P, Fields) : nullptr;
  if (!Wide)
    return;
  P.use(Transformation::Reroll);
  Wide->Operands[0] = Pixels;
  erase_if(P.G.Effects, [&](Node *N) { return is_contained(Fields, N); });
}

static void groupStores(Plan &P, ArrayRef<Node *> Fields) {
  if (is_contained(Fields, nullptr))
    return;
  SmallVector<Node *> Values = operandOfEach(Fields, 0);
  Reroller Alike(P);
  bool Rerolls =
      isEnabled(P.Cx.F, Transformation::Reroll) && Alike.canReroll(Values);
  Node *Wide = Rerolls || canShuffle(P, Fields) ? join(P, Fields) : nullptr;
  if (!Wide)
    return;
  if (Rerolls)
    P.use(Transformation::Reroll);
  Wide->Operands[0] = Rerolls ? Alike.reroll(Values)
                      : Wide->isRow()
                          ? Alike.rerollLastSteps(Values, bytesOf(*Wide) < 8)
                          : interleave(P.G, Values);
  erase_if(P.G.Effects, [&](Node *N) { return is_contained(Fields, N); });
}

/// Joins the tests of a search that was unrolled by hand, as the GNU C++
/// library's are. A wide load reads ahead from its first field, so the source
/// must read that before the first test.
static void groupExits(Plan &P) {
  Graph &G = P.G;
  auto Exits = to_vector(make_filter_range(
      G.Effects, [](Node *N) { return N->Kind != Node::Load; }));
  if (Exits.size() < 2 || !isPowerOf2_64(Exits.size()) ||
      !all_of(Exits, [](Node *N) { return N->isSourceExit(); }))
    return;
  SmallVector<Node *> Tests = operandOfEach(Exits, 0);
  Reroller Alike(P);
  if (!Alike.canReroll(Tests) || Alike.loadsAfterAnExit() ||
      !P.use(Transformation::Reroll))
    return;
  erase_if(G.Effects, [&](Node *N) { return is_contained(Exits, N); });
  Node *Joined = Exits.front();
  Joined->Operands[0] = Alike.reroll(Tests);
  Joined->Width = Tests.size();
  // The loads that feed it are wide ones, and those go before all others.
  auto Narrow = to_vector(
      make_filter_range(G.Effects, [](Node *N) { return N->Width == 1; }));
  erase_if(G.Effects, [](Node *N) { return N->Width == 1; });
  G.Effects.push_back(Joined);
  G.Effects.append(Narrow);
}

static void groupLoads(Plan &P, ArrayRef<Node *> Fields) {
  // Bytes between two fields that are read lie inside the array. Those after
  // the last one do if the next iteration is sure to run, and a load that an
  // exit tests is kept inside its page anyway.
  bool HasGaps = is_contained(Fields, nullptr);
  bool IsTested = any_of(P.G.Effects, [&](Node *N) {
    return N->isSourceExit() && dependsOn(N, Fields.front());
  });
  bool ArePixels = arePixels(P, Fields);
  if (!(ArePixels || canShuffle(P, Fields)) ||
      (HasGaps && isMemoryChecked(P.Cx.F)) ||
      (!Fields.back() && P.hasExits() && !IsTested))
    return;
  Node *Wide = join(P, Fields);
  if (!Wide)
    return;
  if (ArePixels)
    P.use(Transformation::Reroll);
  P.NeedsSpareIteration |= !Fields.back() && !IsTested;
  for (auto [Index, Load] : enumerate(Fields)) {
    if (!Load)
      continue;
    Node *Field = P.G.create(Node::Field, Load->Ty, Wide);
    Field->edit<ShuffleData>().FieldIndex = Index;
    Field->edit<ShuffleData>().IsRow = Wide->isRow();
    P.G.replace(Load, Field);
    erase(P.G.Effects, Load);
  }
}

/// The first accesses of the row that \p Seed is in, as many as a vector holds.
static SmallVector<Node *> rowOf(Plan &P, Node *Seed) {
  std::map<int64_t, Node *> Near;
  for (Node *Other : P.G.Effects)
    if (std::optional<int64_t> Field = elementsApart(P, *Seed, *Other))
      Near.emplace(*Field, Other);
  int64_t First = 0;
  while (Near.count(First - 1))
    --First;
  SmallVector<Node *> Fields;
  for (auto Next = Near.find(First);
       Next != Near.end() && Next->first == First + int64_t(Fields.size()) &&
       Fields.size() < MaxFields;
       ++Next)
    Fields.push_back(Next->second);
  Fields.resize(bit_floor(Fields.size()));
  return Fields;
}

void bisheng::groupAccesses(Plan &P) {
  groupExits(P);
  P.G.tidy();
  for (auto [Kind, Group] : {std::pair(Node::Store, &groupStores),
                             std::pair(Node::Load, &groupLoads),
                             std::pair(Node::Store, &groupPixelStores)}) {
    for (Node *Seed : to_vector(P.G.Effects)) {
      if (Seed->Kind != Kind || !is_contained(P.G.Effects, Seed))
        continue;
      SmallVector<Node *> Fields;
      if (mayBeInRow(P, *Seed))
        Fields = rowOf(P, Seed);
      else if (fieldsOf(*Seed))
        Fields = groupOf(P, Seed);
      if (Fields.size() > 1)
        Group(P, Fields);
    }
    P.G.tidy();
  }
}
