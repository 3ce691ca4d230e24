//===- Exits.cpp - Loops that leave on what they read ---------------------===//
//
//   for (i = 0; i < n; i++) {       for each chunk {
//     if (a[i] < 0) break;            if (any(a[i:] < 0)) break;
//     b[i] = a[i] * 3;                b[i:] = a[i:] * 3;
//   }                               }  and the scalar loop does the rest
//
// A chunk tests its exits before it changes anything. The tests themselves run
// in lanes that the scalar loop may never reach, so they must not divide, and
// may read only what is sure to be there: the bound n promises nothing about
// memory. That is an object of known size, an aligned vector of which the
// source reads a byte (Alignment.cpp), or else the elements before the bound
// that lie in a page which the source touches.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Vectorize/Accesses.h"
#include "bisheng-passes/Loop/Vectorize/DependenceGraph.h"
#include "bisheng-passes/Loop/Vectorize/Lowering.h"
#include "bisheng-passes/Support/Refusal.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;
using namespace bisheng;

/// With a wider stride a page holds too few lanes.
static constexpr int64_t MaxReadAheadStride = 64;

/// Whether the iteration before the segment read the element before \p Load's
/// first. A loop that reads ahead always begins with scalar iterations.
static bool readPreviousElement(Plan &P, const Node &Load) {
  const auto *Address = dyn_cast<SCEVAddRecExpr>(
      P.Cx.SE.getSCEV(getLoadStorePointerOperand(Load.Origin)));
  return Address && Address->getLoop() == &P.Cx.L && Load.Width == 1 &&
         P.Cx.DT.dominates(Load.Origin->getParent(), P.Cx.L.getLoopLatch());
}

/// Ends segments where \p Load would leave the page of the byte that lies
/// \p KnownOffset after its first.
static void stayInPage(Plan &P, Node &Load, int64_t KnownOffset) {
  ScalarEvolution &SE = P.Cx.SE;
  Type *Ty = P.Cx.IndexTy;
  int64_t Step = Load.form().constantStep().value_or(0);
  const SCEV *Start = asInteger(SE, Load.form().Start);
  const SCEV *ToKnownByte = SE.getConstant(Ty, KnownOffset, /*isSigned=*/true);
  const SCEV *InPage =
      SE.getMinusSCEV(SE.getURemExpr(SE.getAddExpr(Start, ToKnownByte),
                                     SE.getConstant(Ty, PageBytes)),
                      ToKnownByte);
  P.Forms.require({RuntimePredicate::Settling, CmpInst::ICMP_ULE, InPage, Step,
                   SE.getConstant(Ty, PageBytes - bytesOf(Load))});
  if (P.Cx.Target.MayTagPointers)
    P.Checks.push_back({RuntimePredicate::Final, CmpInst::ICMP_ULT, Start, 0,
                        SE.getConstant(Ty, LeastTaggedAddress)});
  P.ReadsAhead = Load.edit<AccessData>().ReadsAhead = true;
}

/// Lets the second load of `p[i] == '\r' && p[i + 1] == '\n'` run in all lanes,
/// inside the page of the first.
static bool readBesideNeighbour(Plan &P, Node &Load) {
  for (Node *Other : P.G.Effects) {
    if (Other == &Load || Other->isSourceExit())
      return false;
    if (Other->Kind != Node::Load || Other->Mask ||
        !Other->access().ReadsAhead || Other->form().Step != Load.form().Step)
      continue;
    // Before any exit, its first lane is sure to run, or to be in this page.
    std::optional<int64_t> Offset =
        constantDistance(P.Cx.SE, Other->form().Start, Load.form().Start);
    if (Offset && std::abs(*Offset) <= MaxReadAheadStride) {
      Load.Mask = nullptr;
      stayInPage(P, Load, *Offset);
      return true;
    }
  }
  return false;
}

/// Whether the exits after \p Load are taken only in lanes of its mask. Then
/// the source reaches the first of those lanes, and so touches their page.
static bool guardsLaterExits(const Plan &P, const Node &Load) {
  return std::all_of(
      find(P.G.Effects, &Load), P.G.Effects.end(), [&](const Node *N) {
        return !N->isSourceExit() || implies(N->Operands[0], Load.Mask);
      });
}

static void orderAfterEarlierExits(Plan &P, Node &Load) {
  for (Node *Effect : P.G.Effects) {
    if (Effect == &Load)
      return;
    if (Effect->isSourceExit())
      P.Dependences.push_back({Effect, &Load, 0});
  }
}

/// Whether the next iteration tests \p Load's value before it gets to \p Load.
/// An aligned load has to wait for that test, so it cannot be a vector.
static bool feedsEarlierExit(const Plan &P, Node &Load) {
  return std::any_of(
      P.G.Effects.begin(), find(P.G.Effects, &Load), [&](Node *Effect) {
        return Effect->isSourceExit() && dependsOn(Effect, {&Load});
      });
}

/// Whether \p Test compares an element with a constant for equality.
static bool testsForSentinel(const Node *Test) {
  if (Test->Kind != Node::Operation || !Test->Ty->isIntegerTy(1))
    return false;
  if (Test->predicate() == CmpInst::ICMP_EQ ||
      Test->predicate() == CmpInst::ICMP_NE)
    return Test->Operands[0]->Kind == Node::Load &&
           Test->Operands[1]->asConstant();
  return !Test->isOperation(Instruction::ICmp) &&
         any_of(Test->Operands, [](const Node *Part) {
           return Part->Users.size() == 1 && testsForSentinel(Part);
         });
}

static bool isBounded(const Plan &P) {
  return any_of(P.Forms.predicates(), [](const RuntimePredicate &C) {
    return C.Role == RuntimePredicate::Exit;
  });
}

/// Whether \p Loads, which all read ahead, are to be aligned. Several arrays
/// may never be so at once, and a vector of two lanes gains nothing, so those
/// are aligned only where the bound is likely to overstate them.
static bool shouldAlign(const Plan &P, ArrayRef<Node *> Loads) {
  auto CanAlign = [&](const Node *Load) {
    return is_contained({Layout::Forward, Layout::Backward}, layoutOf(*Load)) &&
           Load->Width == 1 && isPowerOf2_64(bytesOf(*Load)) &&
           none_of(Loads, [&](const Node *Other) {
             return Other->form().Start &&
                    constantDistance(P.Cx.SE, Load->form().Start,
                                     Other->form().Start)
                        .value_or(0);
           });
  };
  if (!all_of(Loads, CanAlign))
    return false;
  return !isBounded(P) ||
         (Loads.size() == 1 &&
          4 * 8 * bytesOf(*Loads.front()) <= P.Cx.Target.VectorBits) ||
         any_of(P.G.Effects, [](const Node *N) {
           return N->isSourceExit() && testsForSentinel(N->Operands[0]);
         });
}

/// Makes it safe to run \p Load before the exit tests that need it.
static Error allowEarlyLoad(Plan &P, Node &Load, bool Aligned) {
  std::optional<int64_t> Step = Load.form().constantStep();
  if (!Step || std::abs(*Step) > MaxReadAheadStride || Load.access().Packed ||
      (Load.Mask && *Step == 0))
    return refuse(Reason::ExitMayFault);
  if (*Step == 0) {
    orderAfterEarlierExits(P, Load);
    return Error::success();
  }
  if (!allowsReadAhead(P.Cx.F))
    return refuse(Reason::ReadAheadForbidden);

  if (!isBounded(P) && (!Aligned || feedsEarlierExit(P, Load)))
    return refuse(Reason::ReadAheadUnaligned);
  if (!Aligned && Load.Mask && readBesideNeighbour(P, Load))
    return Error::success();
  if (Load.Mask && !guardsLaterExits(P, Load))
    return refuse(Reason::ExitMayFault);

  // The first lane is sure to run only once the exits before it are ruled out.
  bool UsePrevious =
      !Aligned && followsAnExit(P.G, &Load) && readPreviousElement(P, Load);
  if (!UsePrevious)
    orderAfterEarlierExits(P, Load);
  if (Aligned)
    P.ReadsAhead = Load.edit<AccessData>().ReadsAhead =
        Load.edit<AccessData>().IsAligned = true;
  else
    stayInPage(P, Load, UsePrevious ? -*Step : 0);
  return Error::success();
}

/// Whether \p N might fault for a quiet call's result, which is not the
/// source's in a lane that exits.
static bool trustsRounding(const Plan &P, Node *N) {
  if (!P.Used.count(Transformation::QuietMath) ||
      !(N->mayFault() || (N->Kind == Node::Load && (N->Mask || !N->form()))))
    return false;
  return dependsOn(N, filter_to_vector(P.G.nodes(), [](const Node *Step) {
                     return !Step->Origin &&
                            (Step->intrinsic() == Intrinsic::lrint ||
                             Step->isOperation(Instruction::FPToSI));
                   }));
}

Error bisheng::orderExits(Plan &P) {
  SmallVector<Node *> Exits;
  SmallVector<Node *> SourceExits;
  for (Node *Effect : P.G.Effects)
    if (Effect->Kind == Node::Exit)
      (Effect->isSourceExit() ? SourceExits : Exits).push_back(Effect);
  if (!SourceExits.empty() && !P.use(Transformation::EarlyExit))
    return refuse(Reason::SwitchedOff);
  Exits.append(SourceExits);
  if (Exits.empty())
    return Error::success();

  DependenceGraph Order(P, MaxLanes);
  BitVector BeforeAnyExit = Order.ancestorsOf(Exits);
  BitVector Speculated = Order.ancestorsOf(SourceExits);
  SmallVector<Node *> EarlyLoads;
  for (Node *N : P.G.nodes()) {
    if (N->Kind == Node::Store) {
      if (BeforeAnyExit[N->Position])
        return refuse(Reason::ExitNeedsStore);
      for (Node *Exit : Exits)
        P.Dependences.push_back({Exit, N, 0});
    } else if (N->Kind != Node::Load && !N->mayFault()) {
      continue;
    } else if ((BeforeAnyExit[N->Position] && trustsRounding(P, N)) ||
               (Speculated[N->Position] && N->mayFault())) {
      return refuse(Reason::ExitMayFault);
    } else if (!Speculated[N->Position]) {
      for (Node *Exit : SourceExits)
        P.Dependences.push_back({Exit, N, 0});
    } else if (!staysInsideObject(P, *N)) {
      EarlyLoads.push_back(N);
    }
  }
  bool Aligned =
      shouldAlign(P, filter_to_vector(EarlyLoads, [](const Node *Load) {
                    return layoutOf(*Load) != Layout::Uniform;
                  }));
  for (Node *Load : EarlyLoads)
    if (Error Refusal = allowEarlyLoad(P, *Load, Aligned))
      return Refusal;
  // With no state, no effects and one test, other lanes can simply be ignored.
  P.MayOverrun =
      P.ReadsAhead && !P.NeedsSpareIteration && P.G.Results.empty() &&
      none_of(P.Forms.predicates(),
              std::mem_fn(&RuntimePredicate::allowsNextSegment)) &&
      all_of(P.G.Effects, [&](const Node *N) {
        return N->isSourceExit() ||
               (N->access().IsAligned && !N->Mask && !followsAnExit(P.G, N));
      });
  return Error::success();
}
