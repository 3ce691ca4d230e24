//===- Constraints.cpp - The points-to rule of each instruction -----------===//
//
// Optimized code copies pointers as integers, so an integer of a pointer's
// width is followed like a pointer for as long as it is only moved about. A
// plain number counts as Outside, since it might be an address from elsewhere.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/WholeProgram/Constraints.h"
#include "bisheng-passes/Analysis/WholeProgram/Assembly.h"
#include "bisheng-passes/Analysis/WholeProgram/Bounds.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr auto EmptyNode = MemoryGraph::EmptyNode;
static constexpr auto OutsideNode = MemoryGraph::OutsideNode;

bool ipo::runsBody(const CallBase &Call, const Function &Callee) {
  return Callee.hasExactDefinition() &&
         (Callee.isDSOLocal() || Callee.hasLocalLinkage()) &&
         !Callee.hasFnAttribute(Attribute::Naked) &&
         Call.getFunctionType() == Callee.getFunctionType();
}

bool ipo::holdsNoAddress(const Value *V) {
  const auto *C = dyn_cast<Constant>(V);
  return C && (C->isNullValue() || isa<UndefValue>(C));
}

/// How many of the \p Size bytes of \p V come before the zeros at its end.
static int64_t significantBytes(const Value &V, int64_t Size,
                                const DataLayout &DL) {
  if (const auto *Array = dyn_cast<ConstantDataSequential>(&V);
      Array && Array->getElementByteSize() == 1)
    return Array->getRawDataValues().rtrim('\0').size();
  const auto *Number = dyn_cast<ConstantInt>(&V);
  return Number && V.getType()->isIntegerTy() && DL.isLittleEndian()
             ? int64_t(divideCeil(Number->getValue().getActiveBits(), CHAR_BIT))
             : Size;
}

unsigned PointsTo::Builder::objectFor(Value &Site, int64_t Size) {
  auto [Entry, IsNew] =
      Result.ObjectBySite.try_emplace(&Site, Result.Objects.size());
  if (!IsNew)
    return Entry->second;
  MemoryObject &New = Result.Objects.emplace_back();
  New.Site = &Site;
  New.Size = Size;
  if (auto *Global = dyn_cast<GlobalVariable>(&Site))
    for (Type *T = Global->getValueType();
         T->isArrayTy() &&
         (!New.Period || T->getArrayElementType()->isArrayTy());
         T = T->getArrayElementType())
      New.Period = DL.getTypeAllocSize(T->getArrayElementType());
  return Entry->second;
}

PointsTo::Builder::NodeId PointsTo::Builder::nodeOf(Value *V) {
  if (holdsNoAddress(V))
    return EmptyNode;
  auto *C = dyn_cast<Constant>(V);
  bool IsFollowed = canHoldAddress(*V, DL);
  if (!IsFollowed && !isa_and_present<ConstantExpr, ConstantAggregate>(C)) {
    // This tells a number from null to those who ask later.
    if (V->getType()->isIntegerTy(DL.getPointerSizeInBits()))
      Result.NodeByValue[V] = OutsideNode;
    return OutsideNode;
  }
  if (NodeId Known = Result.NodeByValue.lookup(V))
    return Known;
  NodeId Node = Result.NodeByValue[V] = G.makeNode();
  if (C)
    addConstant(*C, Node);
  return Node;
}

void PointsTo::Builder::addConstant(Constant &C, NodeId Node) {
  if (auto *Global = dyn_cast<GlobalVariable>(&C)) {
    Type *T = Global->getValueType();
    int64_t Size = T->isSized() ? int64_t(DL.getTypeAllocSize(T)) : Unbounded;
    return G.add(Node, {objectFor(C, Size)});
  }
  if (isa<Function>(C))
    return G.add(Node, {objectFor(C, 0)});
  if (canHoldAddress(C, DL)) {
    if (auto *GEP = dyn_cast<GEPOperator>(&C))
      return addMovement(*GEP, Node);
    if (isa<PtrToIntOperator>(C))
      return G.flow(nodeOf(C.getOperand(0)), Node);
  }
  G.flow(OutsideNode, Node);
  for (Value *Part : C.operands())
    escape(Part, {Obstacle::AddressAsNumber, nullptr});
}

PointsTo::Builder::NodeId PointsTo::Builder::returnedBy(const Function &F) {
  NodeId &Node = Result.Returned[&F];
  if (!Node)
    Node = G.makeNode();
  return Node;
}

void PointsTo::Builder::escape(Value *V, Cause Why) {
  G.escapeAll(nodeOf(V), Why);
}

void PointsTo::Builder::addGlobals() {
  AssemblyWords Assembly(Result.M);
  for (GlobalValue &Symbol : Result.M.global_values()) {
    auto *Global = dyn_cast<GlobalVariable>(&Symbol);
    if (Symbol.getName().ends_with(".used") && Symbol.hasAppendingLinkage())
      escape(&Symbol, {Obstacle::Used, nullptr});
    else if (!Symbol.hasLocalLinkage() ||
             (Global && Global->isExternallyInitialized()))
      escape(&Symbol, {Obstacle::Visible, &Symbol});
    else if (Assembly.mayName(Symbol))
      escape(&Symbol, {Obstacle::Assembly, &Symbol});
    else if (Global && (Global->hasSection() || Global->hasImplicitSection()))
      escape(&Symbol, {Obstacle::Section, &Symbol});

    if (Global && Global->hasInitializer())
      addInitializer(*Global);
    else // An alias's target, a resolver or a personality routine.
      for (Value *Operand : Symbol.operands())
        escape(Operand, {Obstacle::Visible, &Symbol});
  }
}

void PointsTo::Builder::addInitializer(GlobalVariable &Global) {
  constexpr uint64_t FuelPerPart = 4;
  forEachInitialPart(Global, [&](Constant &Part, int64_t Offset) {
    Result.Fuel += Result.Fuel ? FuelPerPart : 0;
    nodeOf(&Global);
    int64_t Size =
        significantBytes(Part, DL.getTypeStoreSize(Part.getType()), DL);
    G.flow(nodeOf(&Part), G.written({Result.objectAt(&Global), Offset}, Size,
                                    {Obstacle::Visible, &Global}));
  });
}

void PointsTo::Builder::addFunction(Function &F) {
  for (Argument &A : F.args())
    if (A.hasByValAttr())
      G.add(nodeOf(&A), {objectFor(A, A.getPassPointeeByValueCopySize(DL))});
  nodeOf(&F);
  G.onEscape(Result.objectAt(&F), [this, &F](Cause Why) {
    for (Argument &A : F.args())
      if (A.hasByValAttr())
        escape(&A, Why);
      else if (A.getType()->isPointerTy())
        G.flow(OutsideNode, nodeOf(&A));
    G.escapeAll(returnedBy(F), Why);
  });
  for (Instruction &I : instructions(F))
    addInstruction(I);
}

void PointsTo::Builder::addUnknown(Instruction &I, Obstacle What) {
  auto *Call = dyn_cast<CallBase>(&I);
  for (Use &Operand : Call ? Call->data_ops() : I.operands())
    escape(Operand, {What, &I});
  if (canHoldAddress(I, DL))
    G.flow(OutsideNode, nodeOf(&I));
}

void PointsTo::Builder::addMovement(GEPOperator &GEP, NodeId Node) {
  for (Value *Index : GEP.indices())
    escape(Index, {Obstacle::AddressAsNumber, dyn_cast<Instruction>(&GEP)});
  if (holdsNoAddress(GEP.getPointerOperand()))
    return G.flow(GEP.isInBounds() ? EmptyNode : OutsideNode, Node);
  // Until there is a solution, a difference counts as whole elements.
  bool IsDeferred = false;
  Movement By = ipo::movementOf(GEP, DL, [&](const Difference &) {
    IsDeferred = true;
    return 0;
  });
  if (IsDeferred)
    Deferred.push_back(&GEP);
  NodeId Base = nodeOf(GEP.getPointerOperand());
  for (int64_t Distance : By.Distances)
    G.watch(Base, [=, &G = G, Stride = By.Stride](Place P) {
      if (P.isInArray() && IsDeferred)
        P.Inner = Place::Varying;
      // A result that has come back as an operand shows a walk.
      else if (!P.isInArray() && !Stride &&
               G.holds(Base, {P.Object, P.Offset - Distance}))
        G.shortenPeriod(P.Object, Distance);
      P.HasMoved |= IsDeferred && !P.isInArray() && !P.isOutside();
      G.add(Node, G.moved(P, Distance, Stride));
    });
}

void PointsTo::Builder::addAccess(Use &Pointer, int64_t Size,
                                  const Effect &Apply) {
  G.watch(nodeOf(Pointer), [=](Place P) { Apply(P, Size); });
  Open.push_back({&Pointer, Apply, /*IsString=*/false});
}

void PointsTo::Builder::addReadAsData(Use &Pointer, int64_t Size) {
  addAccess(Pointer, Size, [At = Pointer.getUser(), this](Place P, int64_t N) {
    G.readAsData(P, N, At);
  });
}

void PointsTo::Builder::addLoad(LoadInst &Load) {
  Use &Pointer = Load.getOperandUse(LoadInst::getPointerOperandIndex());
  if (!canHoldAddress(Load, DL))
    return addReadAsData(Pointer, accessedSize(Load));
  NodeId Node = nodeOf(&Load);
  if (Load.isVolatile())
    G.flow(OutsideNode, Node);
  addAccess(Pointer, accessedSize(Load),
            [Node, this](Place P, int64_t N) { G.flow(G.read(P, N), Node); });
}

void PointsTo::Builder::addWrite(Use &Pointer, int64_t Size, NodeId Written) {
  addAccess(Pointer, Size,
            [At = Pointer.getUser(), Written, this](Place P, int64_t N) {
              if (!P.isOutside() || Written > OutsideNode)
                G.flow(Written, G.written(P, N, {Obstacle::UnknownMemory, At}));
            });
}

void PointsTo::Builder::addCopy(NodeId To, Use &From, int64_t Size) {
  const Value *At = From.getUser();
  G.watch(To, [=, Sources = nodeOf(From), &G = G](Place Target) {
    G.watch(Sources,
            [=, &G](Place Source) { G.copy(Target, Source, Size, At); });
  });
  // A copy that strays keeps no field in its place.
  auto Stray = [=](Place Source, int64_t N) {
    G.watch(To, [=, Read = G.read(Source, N)](Place Target) {
      G.flow(Read, G.written(Target, Size, {Obstacle::UnknownMemory, At}));
    });
  };
  Open.push_back({&From, Stray, /*IsString=*/false});
}

void PointsTo::Builder::addTransfer(MemTransferInst &Copy) {
  Use &To = Copy.getRawDestUse(), &From = Copy.getRawSourceUse();
  int64_t Size = blockSize(Copy);
  escape(Copy.getLength(), {Obstacle::AddressAsNumber, &Copy});
  // The bytes of a string constant all fall together, its terminator included.
  auto *Literal = dyn_cast<GlobalVariable>(From);
  if (StringRef Text;
      Size != Unbounded && Literal && Literal->getValueType()->isArrayTy() &&
      Literal->getValueType()->getArrayElementType()->isIntegerTy(8) &&
      getConstantStringInfo(From, Text, false)) {
    nodeOf(From);
    return addWrite(To, Text.take_front(Size).rtrim('\0').size(), OutsideNode);
  }
  addCopy(nodeOf(To), From, Size);
  auto Stray = [=, &Copy, &From](Place Target, int64_t N) {
    NodeId Written = G.written(Target, N, {Obstacle::UnknownMemory, &Copy});
    G.watch(nodeOf(From),
            [=](Place Source) { G.flow(G.read(Source, Size), Written); });
  };
  Open.push_back({&To, Stray, /*IsString=*/false});
}

void PointsTo::Builder::addInstruction(Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return addCall(*Call);
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return addLoad(*Load);
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    if (Store->isVolatile())
      escape(Store->getValueOperand(), {Obstacle::VolatileOrAtomic, &I});
    Value *Stored = Store->getValueOperand();
    return addWrite(Store->getOperandUse(StoreInst::getPointerOperandIndex()),
                    significantBytes(*Stored, accessedSize(I), DL),
                    nodeOf(Stored));
  }
  if (auto *Alloca = dyn_cast<AllocaInst>(&I)) {
    std::optional<TypeSize> Size = Alloca->getAllocationSize(DL);
    bool IsFixed = Size && Size->isFixed();
    return G.add(nodeOf(&I),
                 {objectFor(I, IsFixed ? int64_t(*Size) : Unbounded)});
  }
  if (isa<ReturnInst>(I) && I.getFunction()->getReturnType()->isPointerTy())
    return G.flow(nodeOf(I.getOperand(0)), returnedBy(*I.getFunction()));
  if (isa<ICmpInst>(I) && !I.getType()->isVectorTy()) {
    NodeId Left = nodeOf(I.getOperand(0)), Right = nodeOf(I.getOperand(1));
    if (I.getOperand(0)->getType()->isIntegerTy() && Left && Right)
      Pairs.emplace_back(Left, Right, &I);
    return;
  }
  if (std::optional<Difference> D = differenceOf(I, DL)) {
    Pairs.emplace_back(nodeOf(D->Left), nodeOf(D->Right), &I);
    return;
  }
  if (I.getOpcode() == Instruction::Add && isPartOfDifferences(I, DL))
    return;
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return addUnknown(I, Obstacle::VolatileOrAtomic);
  if (!canHoldAddress(I, DL))
    return addUnknown(I, isa<InsertValueInst, InsertElementInst>(I)
                             ? Obstacle::AddressAsData
                             : Obstacle::AddressAsNumber);
  if (auto *GEP = dyn_cast<GEPOperator>(&I))
    return addMovement(*GEP, nodeOf(&I));
  if (!isa<PHINode, SelectInst, FreezeInst, PtrToIntInst, IntToPtrInst>(I))
    return addUnknown(I, Obstacle::AddressAsData);
  for (Value *Operand : drop_begin(I.operands(), isa<SelectInst>(I)))
    G.flow(nodeOf(Operand), nodeOf(&I));
}

void PointsTo::Builder::addIntrinsic(IntrinsicInst &Call) {
  if (isHint(Call)) {
    for (Value *Operand : Call.data_ops())
      nodeOf(Operand);
  } else if (auto *Copy = dyn_cast<MemTransferInst>(&Call)) {
    addTransfer(*Copy);
  } else if (auto *Fill = dyn_cast<MemSetInst>(&Call)) {
    escape(Fill->getLength(), {Obstacle::AddressAsNumber, &Call});
    addWrite(Fill->getRawDestUse(), blockSize(*Fill), nodeOf(Fill->getValue()));
  } else if (std::optional<Mark> M = markOf(Call);
             M && !M->isTableOf(Result.SmallestOpenTable)) {
    G.watch(nodeOf(Call.getArgOperand(0)),
            [M = *M, Node = nodeOf(&Call), &G = G](Place P) {
              G.add(Node, G.marked(P, M));
            });
  } else if (Call.getIntrinsicID() == Intrinsic::strip_invariant_group ||
             Call.getIntrinsicID() == Intrinsic::threadlocal_address) {
    G.flow(nodeOf(Call.getArgOperand(0)), nodeOf(&Call));
  } else {
    addUnknown(Call, Obstacle::UnseenCall);
  }
}

void PointsTo::Builder::addText(Use &Argument, const LibraryCall &Known) {
  auto &Call = *cast<CallBase>(Argument.getUser());
  bool IsFirst = Argument.getOperandNo() == 0;
  // What a stream returns is the stream, which its library keeps using.
  if (IsFirst && Call.getType()->isPointerTy() && !Known.ReturnsFirst &&
      !Known.CopiesText)
    return escape(Argument, {Obstacle::UnseenCall, &Call});
  if (IsFirst && Known.ReturnsFirst)
    G.watch(nodeOf(Argument),
            [this, &Call](Place P) { G.add(nodeOf(&Call), G.moved(P, 0, 1)); });
  bool Writes = Known.writesThrough(Argument);
  int64_t Zeros = Known.Writes == LibraryCall::Terminated;
  auto Apply = [=, &Call](Place P, int64_t Size) {
    G.readAsData(P, Size, &Call);
    if (Writes)
      G.add(G.written(P, Size - Zeros, {Obstacle::Library, &Call}), Place());
  };
  Open.push_back({&Argument, Apply, /*IsString=*/true});
}

void PointsTo::Builder::addLibraryCall(CallBase &Call,
                                       const LibraryCall &Known) {
  int64_t Size = constantSizeOf(Call, Known).value_or(Unbounded);
  bool Allocates = Known.allocates();
  if (Allocates)
    G.add(nodeOf(&Call), {objectFor(Call, Size)});
  else if (Call.getType()->isPointerTy() && !Known.ReturnsFirst)
    G.flow(OutsideNode, nodeOf(&Call));
  if (Allocates && Known.SizeArguments.empty())
    G.add(G.written({objectFor(Call, Size)}, Unbounded,
                    {Obstacle::Library, &Call}),
          Place());

  for (auto [Index, Argument] : enumerate(Call.args())) {
    NodeId Node = nodeOf(Argument);
    if (!Argument->getType()->isPointerTy()) {
      G.escapeAll(Node, {Obstacle::AddressAsNumber, &Call});
    } else if (Known.What == LibraryCall::Reallocate) {
      // The old object lives on under the new address.
      G.flow(Node, nodeOf(&Call));
      G.watch(Node, [this, New = objectFor(Call, Size)](Place P) {
        G.shortenPeriod(New, Result.Objects[P.Object].Period);
        G.shortenPeriod(P.Object, Result.Objects[New].Period);
      });
    } else if (Known.takesStrings()) {
      addText(Argument, Known);
    } else if (Known.What == LibraryCall::Free) {
      continue;
    } else if (Call.doesNotCapture(Index)) {
      int64_t Accessed = Allocates ? Unbounded : Size;
      addReadAsData(Argument, Accessed);
      if (!Call.onlyReadsMemory(Index))
        addWrite(Argument, Accessed, OutsideNode);
      G.watch(Node, [this, &Call](Place P) {
        if (isa_and_present<Function>(Result.Objects[P.Object].Site))
          G.escape(P.Object, {Obstacle::UnseenCall, &Call});
      });
    } else {
      G.escapeAll(Node, {Obstacle::UnseenCall, &Call});
    }
  }
}

void PointsTo::Builder::addCallOf(CallBase &Call, Value *Callee) {
  auto *F = dyn_cast_or_null<Function>(Callee);
  if (!F || !runsBody(Call, *F)) {
    if (F)
      escape(F, {Obstacle::UnseenCall, &Call});
    return addUnknown(Call, Obstacle::UnseenCall);
  }
  for (auto [Index, Passed] : enumerate(Call.args())) {
    if (Index >= F->arg_size())
      escape(Passed, {Obstacle::VariadicCall, &Call});
    else if (!Passed->getType()->isPointerTy())
      escape(Passed, {Obstacle::AddressAsNumber, &Call});
    else if (Argument *A = F->getArg(Index); A->hasByValAttr())
      addCopy(nodeOf(A), Passed, A->getPassPointeeByValueCopySize(DL));
    else
      G.flow(nodeOf(Passed), nodeOf(A));
  }
  if (Call.getType()->isPointerTy())
    G.flow(returnedBy(*F), nodeOf(&Call));
}

void PointsTo::Builder::addCall(CallBase &Call) {
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return addIntrinsic(*Intrinsic);
  if (Call.isInlineAsm())
    return addUnknown(Call, Obstacle::Assembly);
  for (Value *Bundled : drop_begin(Call.data_ops(), Call.arg_size()))
    escape(Bundled, {Obstacle::UnseenCall, &Call});
  if (LibraryCall Known = Result.libraryCall(Call);
      Known.What != LibraryCall::Other)
    return addLibraryCall(Call, Known);
  if (isa<Function>(Call.getCalledOperand()))
    return addCallOf(Call, Call.getCalledOperand());
  G.watch(nodeOf(Call.getCalledOperand()), [this, &Call](Place P) {
    addCallOf(Call, Result.Objects[P.Object].Site);
  });
}

/// Whether \p At is a comparison, or a difference that is only ever turned into
/// a number of elements, which C allows within one array alone.
static bool staysInOneObject(const Instruction &At) {
  return isa<ICmpInst>(At) || any_of(At.users(), [](const User *U) {
           const auto *Division = dyn_cast<PossiblyExactOperator>(U);
           return Division && Division->isExact();
         });
}

/// A difference within one object says nothing of where the object is. Any
/// other may be turned back into an address.
bool PointsTo::Builder::escapeUnrelatedPairs() {
  auto IsOutside = [&](const Place &P) {
    return P.isOutside() || Result.Objects[P.Object].Escape;
  };
  size_t Before = Pairs.size();
  erase_if(Pairs, [&](const auto &Pair) {
    auto [Left, Right, At] = Pair;
    ArrayRef<Place> A = G.placesOf(Left), B = G.placesOf(Right);
    auto Covers = [&](ArrayRef<Place> These, ArrayRef<Place> Those) {
      return all_of(Those, [&](const Place &P) {
        return is_contained(
            map_range(These, [](const Place &Q) { return Q.Object; }),
            P.Object);
      });
    };
    // Otherwise one side and the distance lead to the other, as in a relative
    // pointer.
    bool IsRelated = staysInOneObject(*At) ? Covers(A, B) || Covers(B, A)
                                           : Covers(A, B) && Covers(B, A);
    if (none_of(A, IsOutside) && none_of(B, IsOutside) &&
        A.empty() == B.empty() && IsRelated)
      return false;
    G.escapeAll(Left, {Obstacle::AddressAsNumber, At});
    G.escapeAll(Right, {Obstacle::AddressAsNumber, At});
    return true;
  });
  return Pairs.size() != Before;
}

/// Applies each access to all the bytes that it can reach, by what is known so
/// far. When that adds nothing, no access can be the first to go further.
bool PointsTo::Builder::widenAccesses() {
  constexpr uint64_t FuelPerProof = 8;
  size_t Before = Widened.size();
  // Applying one may resolve a call, and so add others.
  for (size_t Index = 0; Index < Open.size(); ++Index) {
    Use &Pointer = *Open[Index].Pointer;
    for (const Place &P : to_vector(Result.placesOf(Pointer))) {
      if (P.isOutside() || Result.Objects[P.Object].Escape ||
          !(P.isInArray() || Open[Index].IsString))
        continue;
      Result.Fuel -= std::min(Result.Fuel, FuelPerProof);
      Reach R = reachOf(Pointer, P, Result, Result.FAM);
      int64_t Begin = P.Offset + R.Begin, End = P.Offset + R.End;
      if (Begin < End && (Open[Index].IsString || !R.fits(P.Extent)) &&
          Widened.insert({Index, P.Object, Begin, End}).second)
        Effect(Open[Index].Apply)({P.Object, Begin}, End - Begin);
    }
  }
  return Widened.size() != Before;
}

void PointsTo::Builder::solve() {
  addGlobals();
  for (Function &F : Result.M)
    if (!F.isDeclaration())
      addFunction(F);
  do
    G.settle();
  while (Result.Fuel && !G.meaningChanged() &&
         (escapeUnrelatedPairs() || widenAccesses()));
  G.tidy();
  for (GEPOperator *GEP : Deferred) {
    int64_t Stride = Result.movementOf(*GEP).Stride;
    for (const Place &P : Result.placesOf(GEP->getPointerOperand()))
      if (!P.isInArray())
        G.shortenPeriod(P.Object, Stride);
  }
}
