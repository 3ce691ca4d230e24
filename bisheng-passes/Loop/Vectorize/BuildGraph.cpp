//===- BuildGraph.cpp - From a loop's blocks to masks and selects ---------===//
//
//   if (x[i] > 0) y = a[i];       m = x[i] > 0
//   else          y = 7;          y = m ? (load a[i] where m) : 7
//
// Blocks and tests that the segment's predicates decide are gone from the
// graph. An exit is not a branch here: a chunk commits only if no lane exits,
// so what follows an exit keeps the mask that it had.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/MathCalls.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Loop/Vectorize/Plan.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;

/// A table no larger than this is checked for overlap as a whole. A larger
/// range of indices usually overstates the table.
static constexpr int64_t MaxWholeTableBytes = 4096;

/// How many arrays one access may choose from.
static constexpr unsigned MaxAlternatives = 4;

namespace {

/// One of the values that a select or a merging phi may yield.
struct Alternative {
  Node *Mask;
  Value *V;
};

class GraphBuilder {
public:
  explicit GraphBuilder(Plan &P) : P(P), G(P.G), Forms(P.Forms), L(P.Cx.L) {}

  void run();

private:
  Node *nodeFor(Value *V);
  Node *translate(Instruction &I);
  Node *maskOf(BasicBlock *BB);
  Node *testFor(BasicBlock *From, BasicBlock *To);
  SmallVector<Alternative, 2> alternativesOf(Value *V);
  Node *merge(ArrayRef<std::pair<Node *, Node *>> MasksAndValues);

  void addAccess(Instruction &I, Node *Mask);
  Node *addAccessAt(Instruction &I, Node *Mask, AffineForm Address);
  bool addSelectedAccess(Instruction &I, Node *Mask);
  TableAddress describeTable(Value *Address);
  void addExit(BasicBlock &Exiting);
  Node *roundToInteger(Node *X, Intrinsic::ID How);
  Node *roundWrapping(Node *X);
  Node *roundClamping(Node *X);
  Node *roundAnyValue(Node *X, Intrinsic::ID How, const CallInst &Call);
  void addQuietCall(CallInst &Call, Node *Mask);
  void addLoudExit();

  Plan &P;
  Graph &G;
  AffineAnalysis &Forms;
  Loop &L;
  DenseMap<Value *, Node *> Nodes;
  DenseMap<BasicBlock *, Node *> Masks;
  /// The lanes in which a call might set errno.
  Node *Loud = nullptr;
};

} // namespace

Node *GraphBuilder::nodeFor(Value *V) {
  if (Node *Known = Nodes.lookup(V))
    return Known;
  Node *N = nullptr;
  bool UsableAsIs = L.isLoopInvariant(V) && P.Assumed.UnitStrides.empty();
  if (AffineForm Form = UsableAsIs ? AffineForm() : Forms.formOf(V))
    N = G.affine(Form);
  else if (UsableAsIs || P.Fixed.contains(V))
    N = G.invariant(V);
  else
    N = translate(*cast<Instruction>(V));
  return Nodes[V] = N;
}

Node *GraphBuilder::translate(Instruction &I) {
  if (I.getType()->isIntegerTy(1))
    if (std::optional<bool> Outcome = Forms.outcomeOf(&I))
      return G.invariant(ConstantInt::getBool(I.getType(), *Outcome));
  if (Value *Choice = Forms.choiceOf(I))
    return nodeFor(Choice);
  if (isa<PHINode>(I)) {
    SmallVector<std::pair<Node *, Node *>> Incoming;
    for (auto [Mask, V] : alternativesOf(&I))
      Incoming.emplace_back(Mask, nodeFor(V));
    return merge(Incoming);
  }
  SmallVector<Node *, 3> Operands;
  auto *Call = dyn_cast<CallInst>(&I);
  for (Value *Operand : Call ? Call->args() : I.operands())
    Operands.push_back(nodeFor(Operand));
  // A test that the segment decides drops out of a chain of them.
  if (I.getType()->isIntegerTy(1) && I.isBitwiseLogicOp() &&
      any_of(Operands, [](Node *Op) { return Op->asConstant(); }))
    return G.binary(I.getOpcode(), Operands[0], Operands[1]);
  Node *N = G.like(I, Operands);
  if (N->mayFault())
    N->Mask = maskOf(I.getParent());
  return N;
}

Node *GraphBuilder::merge(ArrayRef<std::pair<Node *, Node *>> MasksAndValues) {
  // Values that come by several edges take one select.
  SmallMapVector<Node *, Node *, 4> MaskOfValue;
  for (auto [Mask, N] : MasksAndValues)
    if (auto [Entry, IsNew] = MaskOfValue.try_emplace(N, Mask); !IsNew)
      Entry->second = G.either(Entry->second, Mask);
  // The value that needs no mask is best the one that leaves things unchanged.
  auto Entries = MaskOfValue.takeVector();
  auto *Unchanged = find_if(Entries, [](const auto &Entry) {
    return Entry.first->Kind == Node::Carried;
  });
  if (Unchanged != Entries.end())
    std::swap(Entries.front(), *Unchanged);
  Node *Merged = Entries.front().first;
  for (auto [N, Mask] : drop_begin(Entries))
    Merged = G.merge(Mask, N, Merged);
  return Merged;
}

/// The lanes that go from \p From to \p To, of those that reach \p From.
Node *GraphBuilder::testFor(BasicBlock *From, BasicBlock *To) {
  if (From->getUniqueSuccessor())
    return nullptr;
  if (auto *Branch = dyn_cast<BranchInst>(From->getTerminator())) {
    if (L.contains(To) && L.isLoopExiting(From))
      return nullptr;
    if (L.contains(To) &&
        !Forms.isTaken(From,
                       Branch->getSuccessor(Branch->getSuccessor(0) == To)))
      return nullptr;
    Node *Test = nodeFor(Branch->getCondition());
    return Branch->getSuccessor(0) == To ? Test : G.negate(Test);
  }
  auto *Switch = cast<SwitchInst>(From->getTerminator());
  if (L.contains(To) && all_of(successors(From), [&](BasicBlock *Next) {
        return Next == To || !L.contains(Next);
      }))
    return nullptr;
  bool IsDefault = Switch->getDefaultDest() == To;
  Node *AnyCase = G.negate(nullptr);
  for (auto Case : Switch->cases())
    if ((Case.getCaseSuccessor() == To) != IsDefault)
      AnyCase = G.either(AnyCase, G.compare(CmpInst::ICMP_EQ,
                                            nodeFor(Switch->getCondition()),
                                            nodeFor(Case.getCaseValue())));
  return IsDefault ? G.negate(AnyCase) : AnyCase;
}

Node *GraphBuilder::maskOf(BasicBlock *BB) {
  if (P.Cx.DT.dominates(BB, L.getLoopLatch()))
    return nullptr;
  if (auto Known = Masks.find(BB); Known != Masks.end())
    return Known->second;
  Node *Mask = G.negate(nullptr);
  for (BasicBlock *From :
       SmallSetVector<BasicBlock *, 4>(from_range, predecessors(BB)))
    if (Forms.isTaken(From, BB)) {
      Node *Reached = maskOf(From);
      Mask = G.either(Mask, G.both(Reached, testFor(From, BB)));
    }
  Node *Outer = maskOf(P.Cx.DT[BB]->getIDom()->getBlock());
  return Masks[BB] = implies(Outer, Mask) ? Outer : Mask;
}

SmallVector<Alternative, 2> GraphBuilder::alternativesOf(Value *V) {
  SmallVector<Alternative, 2> All;
  if (L.isLoopInvariant(V))
    return All;
  if (auto *Select = dyn_cast<SelectInst>(V)) {
    Node *Test = nodeFor(Select->getCondition());
    return {{Test, Select->getTrueValue()},
            {G.negate(Test), Select->getFalseValue()}};
  }
  auto *Phi = dyn_cast<PHINode>(V);
  if (!Phi || Phi->getParent() == L.getHeader())
    return All;
  for (auto [From, Incoming] : zip(Phi->blocks(), Phi->incoming_values()))
    if (Forms.isTaken(From, Phi->getParent())) {
      Node *Reached = maskOf(From);
      All.push_back(
          {G.both(Reached, testFor(From, Phi->getParent())), Incoming});
    }
  return All;
}

TableAddress GraphBuilder::describeTable(Value *Address) {
  ScalarEvolution &SE = P.Cx.SE;
  unsigned Bits = P.Cx.IndexTy->getBitWidth();
  SmallMapVector<Value *, APInt, 4> Scales;
  APInt Offset(Bits, 0);
  while (!Forms.formOf(Address).isInvariant()) {
    auto *GEP = dyn_cast<GetElementPtrInst>(Address);
    if (!GEP || !GEP->collectOffset(P.Cx.DL, Bits, Scales, Offset))
      return {};
    Address = GEP->getPointerOperand();
  }

  TableAddress Table;
  Table.Base =
      SE.getAddExpr(Forms.formOf(Address).Start, SE.getConstant(Offset));
  ConstantRange Offsets(APInt(Bits, 0));
  unsigned VaryingIndices = 0;
  for (const auto &[Index, Scale] : Scales) {
    if (AffineForm Form = Forms.formOf(Index); Form.isInvariant()) {
      Table.Base = SE.getAddExpr(
          Table.Base,
          SE.getMulExpr(SE.getTruncateOrSignExtend(Form.Start, P.Cx.IndexTy),
                        SE.getConstant(Scale)));
      continue;
    }
    ConstantRange Range =
        SE.getSignedRange(SE.getSCEV(Index))
            .intersectWith(computeConstantRange(Index, /*ForSigned=*/true));
    Offsets = Offsets.add(Range.sextOrTrunc(Bits).multiply(Scale));
    bool IsOnlyIndex = ++VaryingIndices == 1 && Scale.isStrictlyPositive() &&
                       Scale.isIntN(24) &&
                       Index->getType()->getIntegerBitWidth() <= Bits;
    Table.Index = IsOnlyIndex ? nodeFor(Index) : nullptr;
    Table.Scale = Scale.getSExtValue();
  }
  if (!Offsets.isEmptySet() &&
      Offsets.getSignedMin().sge(-MaxWholeTableBytes) &&
      Offsets.getSignedMax().slt(MaxWholeTableBytes))
    Table.Offsets = {Offsets.getSignedMin().getSExtValue(),
                     Offsets.getSignedMax().getSExtValue()};
  return Table.Offsets || Table.Index ? Table : TableAddress();
}

Node *GraphBuilder::addAccessAt(Instruction &I, Node *Mask,
                                AffineForm Address) {
  auto *Store = dyn_cast<StoreInst>(&I);
  Node *N = G.create(Store ? Node::Store : Node::Load, getLoadStoreType(&I));
  N->Origin = &I;
  N->Mask = Mask;
  N->edit<AccessData>().Form = Address;
  if (Store)
    N->Operands.push_back(nodeFor(Store->getValueOperand()));
  if (!Address) {
    N->Operands.push_back(nodeFor(getLoadStorePointerOperand(&I)));
    N->edit<AccessData>().Table = describeTable(getLoadStorePointerOperand(&I));
  }
  G.Effects.push_back(N);
  return N;
}

/// Undoes the merging of `a[i]` and `b[i]` into `(c ? a : b)[i]`.
bool GraphBuilder::addSelectedAccess(Instruction &I, Node *Mask) {
  Value *Address = getLoadStorePointerOperand(&I);
  Value *Selected = Address;
  while (isa<GetElementPtrInst, CastInst>(Selected)) {
    auto Parts = cast<Instruction>(Selected)->operand_values();
    auto Varying = find_if(Parts, [&](Value *V) { return !Forms.formOf(V); });
    if (Varying == Parts.end())
      return false;
    Selected = *Varying;
  }

  SmallVector<Alternative, 4> Work = {{Mask, Selected}};
  SmallVector<std::pair<Node *, AffineForm>, 4> Places;
  while (!Work.empty() && Work.size() + Places.size() <= MaxAlternatives) {
    auto [Where, V] = Work.pop_back_val();
    if (AffineForm Part = Forms.formOf(V)) {
      Places.emplace_back(Where, Forms.formGiven(*Selected, Part, Address));
      if (!Places.back().second)
        return false;
      continue;
    }
    SmallVector<Alternative, 2> Inner = alternativesOf(V);
    if (Inner.empty())
      return false;
    for (auto [Test, Choice] : reverse(Inner))
      Work.push_back({G.both(Where, Test), Choice});
  }
  if (!Work.empty() || !P.use(Transformation::ConditionalStore))
    return false;

  SmallVector<std::pair<Node *, Node *>> Parts;
  for (auto [Where, Form] : Places)
    Parts.emplace_back(Where, addAccessAt(I, Where, Form));
  if (isa<LoadInst>(I))
    Nodes[&I] = merge(Parts);
  return true;
}

void GraphBuilder::addAccess(Instruction &I, Node *Mask) {
  AffineForm Address = Forms.formOf(getLoadStorePointerOperand(&I));
  if (Address || !addSelectedAccess(I, Mask))
    Nodes[&I] = addAccessAt(I, Mask, Address);
}

void GraphBuilder::addExit(BasicBlock &Exiting) {
  Node *Leaves = G.negate(nullptr);
  for (BasicBlock *To :
       SmallSetVector<BasicBlock *, 4>(from_range, successors(&Exiting)))
    if (!L.contains(To))
      Leaves = G.either(Leaves, testFor(&Exiting, To));
  Leaves = G.truthOf(G.both(maskOf(&Exiting), Leaves));
  Node *Exit = G.create(Node::Exit, Leaves->Ty, Leaves);
  Exit->Origin = Exiting.getTerminator();
  G.Effects.push_back(Exit);
}

/// \p X must round to a value of 32 bits.
Node *GraphBuilder::roundToInteger(Node *X, Intrinsic::ID How) {
  Type *Int = Type::getInt32Ty(X->Ty->getContext());
  auto Truncated = [&](Node *N) {
    return G.operation(Instruction::FPToSI, Int, N);
  };
  if (How == Intrinsic::lrint)
    return G.intrinsic(Intrinsic::lrint, X, Int);
  if (P.Cx.Target.HasFullRounding)
    return Truncated(G.intrinsic(Intrinsic::round, X));
  // x86 would call whatever is named round, or add a half in the current
  // rounding mode. Each of these steps is exact.
  Node *Whole = Truncated(X);
  Node *Rest = G.binary(Instruction::FSub, X,
                        G.operation(Instruction::SIToFP, X->Ty, Whole));
  return G.binary(Instruction::Add, Whole,
                  Truncated(G.binary(Instruction::FAdd, Rest, Rest)));
}

/// Whether the C library's \p How is one instruction, which never sets errno,
/// as in glibc, musl and bionic.
static bool roundsByInstruction(const LoopContext &Cx, Intrinsic::ID How) {
  return Cx.F.getParent()->getTargetTriple().isOSLinux() &&
         (How == Intrinsic::lrint ||
          (How == Intrinsic::lround && Cx.Target.HasFullRounding));
}

/// Whether only the low 32 bits of \p Call's result are used.
static bool isTruncated(const CallInst &Call) {
  return all_of(Call.users(), [](const User *U) {
    return isa<TruncInst>(U) && U->getType()->getIntegerBitWidth() <= 32;
  });
}

/// Whether \p V is used only once it is clamped to a range within 32 bits.
static bool isClamped(const Value &V, bool FromBelow = false,
                      bool FromAbove = false) {
  return (FromBelow && FromAbove) || all_of(V.users(), [&](const User *U) {
           const auto *Limit = dyn_cast<MinMaxIntrinsic>(U);
           const auto *Bound =
               Limit ? dyn_cast<ConstantInt>(Limit->getRHS()) : nullptr;
           return Bound && Limit->isSigned() &&
                  Bound->getValue().isSignedIntN(31) &&
                  isClamped(*U, FromBelow || Limit->isMax(),
                            FromAbove || Limit->isMin());
         });
}

/// The low 32 bits of x86's conversion of the float \p X to 64.
Node *GraphBuilder::roundWrapping(Node *X) {
  Type *Int = Type::getInt32Ty(X->Ty->getContext());
  auto Real = [&](double V) { return G.invariant(ConstantFP::get(X->Ty, V)); };
  // Those bits are zero for a larger number, and for one that does not convert.
  X = G.select(G.compare(CmpInst::FCMP_OLT, G.intrinsic(Intrinsic::fabs, X),
                         Real(0x1p56)),
               X, Real(0));
  Node *Upper = G.operation(Instruction::FPToSI, Int,
                            G.binary(Instruction::FMul, X, Real(0x1p-31)));
  Node *Lower = G.binary(
      Instruction::FSub, X,
      G.binary(Instruction::FMul,
               G.operation(Instruction::SIToFP, X->Ty, Upper), Real(0x1p31)));
  return G.binary(Instruction::Add, G.intrinsic(Intrinsic::lrint, Lower, Int),
                  G.binary(Instruction::Shl, Upper,
                           G.invariant(ConstantInt::get(Int, 31))));
}

/// x86's conversion of \p X to 64 bits, clamped to 31. It gives the least
/// number for all that does not fit.
Node *GraphBuilder::roundClamping(Node *X) {
  auto Real = [&](double V) { return G.invariant(ConstantFP::get(X->Ty, V)); };
  auto Unless = [&](CmpInst::Predicate Within, double Bound, double Otherwise) {
    X = G.select(G.compare(Within, X, Real(Bound)), X, Real(Otherwise));
  };
  Unless(CmpInst::FCMP_OLT, 0x1p63, -0x1p30);
  Unless(CmpInst::FCMP_OLT, 0x1p30, 0x1p30);
  Unless(CmpInst::FCMP_OGT, -0x1p30, -0x1p30);
  return G.intrinsic(Intrinsic::lrint, X,
                     Type::getInt32Ty(X->Ty->getContext()));
}

/// What that instruction gives the users of \p Call for any \p X, with no test
/// of its size.
Node *GraphBuilder::roundAnyValue(Node *X, Intrinsic::ID How,
                                  const CallInst &Call) {
  Type *Ty = Call.getType();
  if (!P.Cx.Target.HasFullRounding) {
    // Before AVX-512, vectors convert to 32 bits only.
    if (Ty->isIntegerTy(64) && isClamped(Call))
      return G.operation(Instruction::SExt, Ty, roundClamping(X));
    if (Ty->isIntegerTy(64) && X->Ty->isFloatTy() && isTruncated(Call))
      return G.operation(Instruction::SExt, Ty, roundWrapping(X));
    return G.intrinsic(Intrinsic::lrint, X, Ty);
  }
  Node *Whole = G.intrinsic(
      How == Intrinsic::lrint ? Intrinsic::rint : Intrinsic::round, X);
  return G.intrinsic(Intrinsic::fptosi_sat, Whole, Ty);
}

void GraphBuilder::addQuietCall(CallInst &Call, Node *Mask) {
  // Whatever is below this rounds to an integer of 32 bits.
  constexpr double RoundsWell = 2e9;
  Node *X = nodeFor(Call.getArgOperand(0));
  auto Real = [&](double V) { return G.invariant(ConstantFP::get(X->Ty, V)); };
  Intrinsic::ID Quiet = quietFormOf(Call, P.Cx.TLI);
  if (roundsByInstruction(P.Cx, Quiet) &&
      !P.Cx.Public.contains(Call.getArgOperand(0))) {
    Nodes[&Call] = roundAnyValue(G.select(Mask, X, Real(0)), Quiet, Call);
    return;
  }
  // Stock code, or the library, tests the argument's size too.
  Node *Fails = nullptr;
  if (Quiet == Intrinsic::sqrt) {
    Fails = G.compare(CmpInst::FCMP_OLT, X, Real(0));
    // A lane that the source skips must not raise an exception.
    Nodes[&Call] = G.intrinsic(Intrinsic::sqrt, G.select(Mask, X, Real(1)));
  } else {
    Fails = G.compare(CmpInst::FCMP_UGE, G.intrinsic(Intrinsic::fabs, X),
                      Real(RoundsWell));
    Node *Rounded = roundToInteger(G.select(Mask, X, Real(0)), Quiet);
    Nodes[&Call] =
        Call.getType() == Rounded->Ty
            ? Rounded
            : G.operation(Instruction::SExt, Call.getType(), Rounded);
  }
  Fails = G.both(Mask, Fails);
  Loud = Loud ? G.truthOf(G.either(Loud, Fails)) : Fails;
}

/// Whether \p I loads an int that is no field, element or variable in sight.
static bool mayReadErrno(const Loop &L, const Instruction &I) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  if (!Load || !Load->getType()->isIntegerTy(32))
    return false;
  const Value *Address = Load->getPointerOperand();
  const auto *Global = dyn_cast<GlobalValue>(Address);
  return L.isLoopInvariant(Address) && !isa<GEPOperator, AllocaInst>(Address) &&
         (!Global || Global->getName() == "errno");
}

void GraphBuilder::addLoudExit() {
  Node *Exit = G.Effects.emplace_back(G.create(Node::Exit, Loud->Ty, Loud));
  // A loop that looks at errno may end where that is set, and its arrays too.
  for (BasicBlock *BB : P.Cx.Blocks)
    if (any_of(*BB, [&](Instruction &I) { return mayReadErrno(L, I); }))
      Exit->Origin = L.getLoopLatch()->getTerminator();
}

void GraphBuilder::run() {
  for (PHINode &Phi : L.getHeader()->phis()) {
    if (!Forms.formOf(&Phi)) {
      Node *Carried = G.create(Node::Carried, Phi.getType());
      Carried->Origin = &Phi;
      Nodes[&Phi] = Carried;
      G.Results.push_back(Carried);
    }
    P.Phis.push_back(nodeFor(&Phi));
  }
  for (BasicBlock *BB : P.Cx.Blocks) {
    if (!Forms.isReached(BB))
      continue;
    if (!maskOf(BB))
      P.Unconditional.insert(BB);
    for (Instruction &I : *BB)
      if (isa<LoadInst, StoreInst>(I) && !P.Fixed.contains(&I))
        addAccess(I, maskOf(BB));
      else if (auto *Call = dyn_cast<CallInst>(&I);
               Call && quietFormOf(*Call, P.Cx.TLI) &&
               P.use(Transformation::QuietMath))
        addQuietCall(*Call, maskOf(BB));
    if (L.isLoopExiting(BB) && !Forms.isCounted(BB))
      addExit(*BB);
  }
  if (Loud)
    addLoudExit();
  for (Node *Carried : G.Results)
    Carried->edit<CarriedData>().Next =
        nodeFor(cast<PHINode>(Carried->Origin)
                    ->getIncomingValueForBlock(L.getLoopLatch()));
  G.tidy();
}

void bisheng::buildGraph(Plan &P) { GraphBuilder(P).run(); }
