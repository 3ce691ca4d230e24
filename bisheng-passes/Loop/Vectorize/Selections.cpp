//===- Selections.cpp - The best or the last element, and its index -------===//
//
//   if (p[i] > best) { best = p[i]; at = i; }
//   if (p[i] > p[at]) at = i;
//   if (p[i] < 0) last = i;
//
// Each lane keeps its own best key and the iteration that it came from. At the
// end the lanes that tie are told apart by that iteration, as the scalar loop
// would: the earliest wins under `>`, the latest under `>=`. So the result is
// exact for signed zeros too. A NaN never wins an ordered compare; where the
// compare is unordered, a chunk with a NaN goes to the scalar loop.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Loop/Vectorize/Updates.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/KnownFPClass.h"

using namespace llvm;
using namespace bisheng;

/// Iterations are told apart in 32 bits.
static constexpr uint64_t MaxIterations = uint64_t(1) << 30;

/// The most operations by which a key is computed from an element.
static constexpr int MaxKeyNodes = 32;

namespace {

/// `Guard && Candidate <Predicate> Best`
struct Contest {
  Node *Guard = nullptr;
  Node *Candidate = nullptr;
  Node *Best = nullptr;
  CmpInst::Predicate Predicate = CmpInst::BAD_ICMP_PREDICATE;

  bool isSameAs(const Contest &Other) const {
    // Which of two equal integers is kept shows only in the other members.
    return Candidate == Other.Candidate && Best == Other.Best &&
           implies(Guard, Other.Guard) && implies(Other.Guard, Guard);
  }
};

} // namespace

static bool isOrdering(CmpInst::Predicate Pred) {
  return CmpInst::isStrictPredicate(Pred) ||
         CmpInst::isNonStrictPredicate(Pred);
}

/// Adds to \p C that \p Test must be \p Outcome.
static bool addTest(Graph &G, Contest &C, Node *Test, bool Outcome,
                    Node &Carried) {
  if (!dependsOn(Test, &Carried)) {
    C.Guard = G.both(C.Guard, Outcome ? Test : G.negate(Test));
    return true;
  }
  if (Node *Opposite = matchNegation(Test))
    return addTest(G, C, Opposite, !Outcome, Carried);
  if (auto Parts = matchLogical(Test, /*Disjunction=*/!Outcome))
    return addTest(G, C, Parts->first, Outcome, Carried) &&
           addTest(G, C, Parts->second, Outcome, Carried);
  if (C.Best || Test->Kind != Node::Operation || !isOrdering(Test->predicate()))
    return false;
  C.Predicate = Outcome ? Test->predicate()
                        : CmpInst::getInversePredicate(Test->predicate());
  C.Candidate = Test->Operands[0];
  C.Best = Test->Operands[1];
  if (dependsOn(C.Candidate, &Carried)) {
    std::swap(C.Candidate, C.Best);
    C.Predicate = CmpInst::getSwappedPredicate(C.Predicate);
  }
  return !dependsOn(C.Candidate, &Carried);
}

/// Reads \p When as a contest against a value that comes from \p Carried.
static std::optional<Contest> asContest(Graph &G, Node *When, Node &Carried) {
  Contest C;
  return addTest(G, C, When, true, Carried) && C.Best ? std::optional(C)
                                                      : std::nullopt;
}

/// The contest by which \p Key takes its next value, if it keeps the winner.
static std::optional<Contest> contestOfKey(Graph &G, Node &Key) {
  Update U = asUpdate(G, Key).value_or(Update{nullptr, Key.next()});
  if (auto *Extreme = dyn_cast_if_present<MinMaxIntrinsic>(U.To->Origin);
      Extreme && U.To->Kind == Node::Operation &&
      is_contained(U.To->Operands, &Key)) {
    U.To = U.To->Operands[U.To->Operands[0] == &Key ? 1 : 0];
    U.When = G.both(U.When, G.compare(Extreme->getPredicate(), U.To, &Key));
  }
  std::optional<Contest> C = U.When ? asContest(G, U.When, Key) : std::nullopt;
  return C && C->Best == &Key && C->Candidate == U.To ? C : std::nullopt;
}

/// Whether \p Best is computed as \p Candidate is, but from loads and carried
/// values, which are then added to \p Leaves beside their counterparts.
static bool pairLeaves(Node *Candidate, Node *Best, int &Budget,
                       SmallMapVector<Node *, Node *, 2> &Leaves) {
  if (Best->Uniform || --Budget < 0 || Best->Mask || Best->mayFault())
    return Best->Uniform && Best == Candidate;
  if (Best->Kind == Node::Load || Best->Kind == Node::Carried)
    return Candidate->Ty == Best->Ty &&
           Leaves.try_emplace(Best, Candidate).first->second == Candidate;
  return isSameOperation(*Best, *Candidate) && hasVectorForm(*Best) &&
         all_of(zip(Candidate->Operands, Best->Operands), [&](auto Pair) {
           auto [Own, Other] = Pair;
           return (Other->Uniform || Other->Kind == Node::Carried ||
                   Other->Users.size() == 1) &&
                  pairLeaves(Own, Other, Budget, Leaves);
         });
}

/// Where \p Best reads as the segment begins, if it reads what \p Element did
/// once \p At has become \p Winner.
static AffineForm firstPlaceOf(Plan &P, Node &Best, Node &Element, PHINode &At,
                               AffineForm Winner) {
  if (Element.Kind != Node::Load || !Element.form() || Best.form() ||
      Element.access().Packed || followsAnExit(P.G, &Best) ||
      any_of(P.G.Effects, [&](Node *N) {
        return N->Kind == Node::Store && P.Cx.mayFlow(*N->Origin, *Best.Origin);
      }))
    return {};
  Value *Address = getLoadStorePointerOperand(Best.Origin);
  AffineForm OfWinner = P.Forms.formInTermsOf(At, Winner, Address);
  if (!OfWinner || OfWinner.Step != Element.form().Step)
    return {};
  ScalarEvolution &SE = P.Cx.SE;
  if (OfWinner.Start != Element.form().Start)
    P.Forms.require({RuntimePredicate::Final, CmpInst::ICMP_EQ,
                     asInteger(SE, OfWinner.Start), 0,
                     asInteger(SE, Element.form().Start)});
  return P.Forms.formInTermsOf(
      At, P.Forms.invariant(P.Symbols.firstValueOf(At, {})), Address);
}

/// Whether \p Carried takes \p To exactly in the lanes in \p When.
static bool isUpdatedTo(Graph &G, Node &Carried, Node *To, Node *When) {
  std::optional<Update> U = asUpdate(G, Carried);
  return U && U->To == To && implies(U->When, When) && implies(When, U->When);
}

/// Turns `if (f(p[i]) > f(p[at])) at = i` and `if (f(p[i]) > f(x)) x = p[i]`
/// into a contest with a carried key.
static void carryBestElement(Plan &P, Node &At) {
  Graph &G = P.G;
  auto *Phi = dyn_cast_if_present<PHINode>(At.Origin);
  std::optional<Update> U = Phi ? asUpdate(G, At) : std::nullopt;
  std::optional<Contest> C = U ? asContest(G, U->When, At) : std::nullopt;
  SmallMapVector<Node *, Node *, 2> Leaves;
  int Budget = MaxKeyNodes;
  if (!C || C->Best->Kind == Node::Carried ||
      !pairLeaves(C->Candidate, C->Best, Budget, Leaves))
    return;
  SmallVector<std::pair<Node *, AffineForm>, 2> Places;
  for (auto [Best, Element] : Leaves) {
    if (Best->Kind == Node::Carried) {
      if (!isUpdatedTo(G, *Best, Element, U->When))
        return;
      continue;
    }
    AffineForm Place =
        U->To->Kind == Node::Affine
            ? firstPlaceOf(P, *Best, *Element, *Phi, U->To->form())
            : AffineForm();
    if (!Place)
      return;
    Places.emplace_back(Best, Place);
  }

  // For the hazards that name them, this is now all that the loads read.
  for (auto [Best, Place] : Places) {
    Best->edit<AccessData>().Form = Place;
    Best->edit<AccessData>().Table = {};
    Best->Operands.clear();
    erase(G.Effects, Best);
  }
  Node *Key = G.create(Node::Carried, C->Best->Ty);
  Key->edit<CarriedData>().Initial = C->Best;
  Key->edit<CarriedData>().Next = G.select(U->When, C->Candidate, Key);
  G.replace(C->Best, Key);
  G.Results.push_back(Key);
  G.tidy();
  P.use(Transformation::Selection);
}

/// Drops the `else` from `if (x < low) low = x; else if (x > high) high = x;`,
/// which decides nothing unless the segment begins with low above high.
static void separateExtremes(Plan &P, Node &High) {
  Graph &G = P.G;
  std::optional<Contest> Rises = contestOfKey(G, High);
  if (!Rises || !Rises->Guard || CmpInst::isUnordered(Rises->Predicate) ||
      !CmpInst::isStrictPredicate(Rises->Predicate))
    return;
  auto IsBeatenFromBelow = [&](std::optional<Contest> C, Node *Low) {
    return C && !C->Guard && C->Best == Low &&
           C->Candidate == Rises->Candidate &&
           C->Predicate == CmpInst::getSwappedPredicate(Rises->Predicate);
  };
  auto *Low = find_if(G.Results, [&](Node *N) {
    return IsBeatenFromBelow(contestOfKey(G, *N), N) &&
           IsBeatenFromBelow(asContest(G, G.negate(Rises->Guard), *N), N);
  });
  if (Low == G.Results.end() || !isa_and_present<PHINode>((*Low)->Origin) ||
      !isa_and_present<PHINode>(High.Origin) ||
      !P.Cx.Public.contains((*Low)->Origin) ||
      !P.Cx.Public.contains(High.Origin))
    return;

  Node *Crossed = G.compare(Rises->Predicate, G.invariant((*Low)->Origin),
                            G.invariant(High.Origin));
  G.Effects.push_back(G.create(Node::Exit, Crossed->Ty, Crossed));
  Node *Wins = G.compare(Rises->Predicate, Rises->Candidate, &High);
  High.edit<CarriedData>().Next = G.select(Wins, Rises->Candidate, &High);
  for (Node *Other : G.Results) {
    std::optional<Update> U = asUpdate(G, *Other);
    std::optional<Contest> C = U ? asContest(G, U->When, High) : std::nullopt;
    if (C && C->isSameAs(*Rises) && C->Predicate == Rises->Predicate)
      Other->edit<CarriedData>().Next = G.select(Wins, U->To, Other);
  }
  P.use(Transformation::Selection);
  P.Applied.Recurrences = true;
}

/// Whether zeros of both signs can never win \p C, so that keys which tie are
/// the same.
static bool tiesAreAlike(const Plan &P, const Contest &C) {
  if (!CmpInst::isFPPredicate(C.Predicate) ||
      !CmpInst::isStrictPredicate(C.Predicate) ||
      P.Cx.F.getDenormalMode(C.Best->Ty->getFltSemantics()) !=
          DenormalMode::getIEEE())
    return false;
  Instruction *Candidate = C.Candidate->Origin;
  if (Candidate && Candidate->getType() == C.Candidate->Ty &&
      computeKnownFPClass(Candidate, P.Cx.DL, fcNegZero).isKnownNeverNegZero())
    return true;
  auto *Phi = dyn_cast_if_present<PHINode>(C.Best->Origin);
  auto *Start = Phi ? dyn_cast<ConstantFP>(Phi->getIncomingValueForBlock(
                          P.Cx.L.getLoopPreheader()))
                    : nullptr;
  return Start &&
         !FCmpInst::compare(APFloat::getZero(C.Best->Ty->getFltSemantics()),
                            Start->getValue(), C.Predicate);
}

static void createSelection(Plan &P, const Contest &C, ArrayRef<Node *> Members,
                            ArrayRef<Node *> Values) {
  Node *Selection = P.G.create(Node::Selection, Values.front()->Ty, Values);
  Selection->Mask = C.Guard;
  Selection->edit<SelectionData>().Predicate = C.Predicate;
  Selection->edit<SelectionData>().Members.assign(Members);
  Selection->edit<SelectionData>().KeyAlone =
      Members.size() == 1 && tiesAreAlike(P, C);
  for (Node *Member : Members)
    Member->edit<CarriedData>().Next = Selection;
  if (!Selection->selection().KeyAlone)
    limitSegmentLength(P, MaxIterations, RuntimePredicate::Final);
  P.use(Transformation::Selection);
  P.Applied.Recurrences = true;
}

/// Sends chunks with a NaN to the scalar loop, after which \p C may be ordered.
static bool ruleOutNaN(Plan &P, Contest &C) {
  Graph &G = P.G;
  if (!CmpInst::isUnordered(C.Predicate))
    return true;
  // The best key is computed from every candidate.
  if (!isa_and_present<PHINode>(C.Best->Origin) ||
      !P.Cx.Public.contains(C.Best->Origin))
    return false;
  Node *HasNaN = G.both(C.Guard, G.compare(CmpInst::FCMP_UNO, C.Candidate,
                                           G.invariant(C.Best->Origin)));
  G.Effects.push_back(G.create(Node::Exit, HasNaN->Ty, HasNaN));
  C.Predicate = FCmpInst::getOrderedPredicate(C.Predicate);
  return true;
}

static void selectByKey(Plan &P, Node &Key) {
  Graph &G = P.G;
  std::optional<Contest> C = contestOfKey(G, Key);
  if (!C || Key.Ty->isPointerTy())
    return;
  SmallVector<Node *> Members = {&Key};
  SmallVector<Node *> Values = {C->Candidate};
  for (Node *Other : G.Results) {
    if (Other == &Key || !dependsOn(Other, &Key))
      continue;
    std::optional<Update> U = asUpdate(G, *Other);
    std::optional<Contest> Own = U ? asContest(G, U->When, Key) : std::nullopt;
    if (!Own || !Own->isSameAs(*C))
      return;
    // The first other member may say how an integer key's ties are broken.
    if (Members.size() == 1 && Key.Ty->isIntegerTy() &&
        Own->Predicate == CmpInst::getFlippedStrictnessPredicate(C->Predicate))
      C->Predicate = Own->Predicate;
    if (Own->Predicate != C->Predicate)
      return;
    Members.push_back(Other);
    Values.push_back(U->To);
  }
  // An integer extreme on its own is a plain reduction.
  if ((Members.size() == 1 && Key.Ty->isIntegerTy()) ||
      dependsOn(C->Guard, Members) ||
      any_of(Values, [&](Node *V) { return dependsOn(V, Members); }) ||
      !isUsedOnlyByItself(G, Members) || !ruleOutNaN(P, *C))
    return;
  createSelection(P, *C, Members, Values);
}

static void selectLast(Plan &P, Node &Carried) {
  std::optional<Update> U = asUpdate(P.G, Carried);
  // A flag is a plain reduction.
  if (U && !Carried.Ty->isIntegerTy(1) && !dependsOn(U->When, &Carried) &&
      !dependsOn(U->To, &Carried) && isUsedOnlyByItself(P.G, &Carried))
    createSelection(P, {U->When}, &Carried, U->To);
}

void bisheng::findSelections(Plan &P) {
  if (!isEnabled(P.Cx.F, Transformation::Selection))
    return;
  for (auto *Step :
       {carryBestElement, separateExtremes, selectByKey, selectLast})
    for (Node *Carried : to_vector(P.G.Results))
      Step(P, *Carried);
  P.G.tidy();
}
