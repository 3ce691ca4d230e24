//===- Scope.cpp - The values that planned code starts from ---------------===//

#include "bisheng-passes/Loop/Nest/Scope.h"
#include "bisheng-passes/Support/Assert.h"

using namespace llvm;

namespace bisheng::nests {

Value *Scope::invariant(Value *V) {
  while (Value *Same = N.Equals.lookup(V))
    V = Same;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !N.Code.Blocks.contains(I->getParent()))
    return V;
  if (Value *Known = Invariants.lookup(V))
    return Known;
  BISHENG_ASSERT(!isa<LoadInst>(I),
                 "the entry reads memory before it is needed");
  Instruction *Copy = I->clone();
  for (Use &Operand : Copy->operands())
    Operand = invariant(Operand);
  Copy->dropUBImplyingAttrsAndMetadata();
  return Invariants[V] = early().Insert(Copy);
}

Value *Scope::valueOf(Symbol S) {
  if (Value *Known = Symbols.lookup(S))
    return Known;
  const Meaning &M = N.meaningOf(S);
  VectorBuilder &At = early();
  Type *Ty = At.getInt64Ty();
  // The source may compute a value that it never uses, and so may be poison.
  auto Settled = [&](Value *V) { return At.CreateFreeze(invariant(V)); };
  Value *Result = nullptr;
  if (M.Kind == Meaning::Signed || M.Kind == Meaning::Unsigned) {
    Result = At.CreateIntCast(Settled(M.Val), Ty, M.Kind == Meaning::Signed);
  } else if (M.Kind == Meaning::Distance) {
    Value *To = At.CreatePtrToInt(Settled(M.Val), Ty);
    Value *From = At.CreatePtrToInt(Settled(M.From), Ty);
    Value *InOrder = At.CreateICmpUGE(To, From);
    Result = At.CreateSelect(InOrder, At.CreateSub(To, From),
                             At.getInt64(INT64_MAX));
  } else if (M.Kind != Meaning::Quotient) {
    Result =
        extreme(M.Kind == Meaning::Greatest ? Intrinsic::smax : Intrinsic::smin,
                M.Parts, At);
  } else if (Value *Whole = sum(M.Parts[0], At); isPowerOf2_64(M.Divisor)) {
    Result = At.CreateAShr(Whole, Log2_64(M.Divisor));
  } else {
    Value *Sign = At.CreateAShr(Whole, 63);
    Result = At.CreateXor(
        At.CreateUDiv(At.CreateXor(Whole, Sign), At.getInt64(M.Divisor)), Sign);
  }
  return Symbols[S] = Result;
}

Value *Scope::valueOf(const Monomial &Product) {
  if (Product.size() == 1)
    return valueOf(Product.front());
  if (auto Found = Products.find(Product); Found != Products.end())
    return Found->second;
  Value *Front = valueOf(Monomial(Product.begin(), Product.end() - 1));
  return Products[Product] = early().CreateMul(Front, valueOf(Product.back()));
}

Value *Scope::sum(const Polynomial &Form, VectorBuilder &At) {
  if (!Form.isKnown())
    reportFatalInternalError("a nest's plan has an index that is unknown");
  // What changes least often goes first, and the constant last.
  SmallVector<NestLoop *> Loops;
  for (Node *Item : N.Top.contents())
    if (NestLoop *L = Item->asLoop(); L && Form.uses(L->Counter))
      Loops.push_back(L);
  Polynomial Fixed = Form;
  for (NestLoop *L : Loops)
    Fixed = Fixed.replacing(L->Counter, 0);

  Value *Total = nullptr;
  auto Add = [&](Value *Term) {
    Total = Total ? At.CreateAdd(Total, Term) : Term;
  };
  int64_t Constant = 0;
  for (const auto &[Product, Coefficient] : Fixed.terms())
    if (Product.empty())
      Constant = Coefficient;
    else
      Add(Coefficient == 1
              ? valueOf(Product)
              : At.CreateMul(valueOf(Product), At.getInt64(Coefficient)));
  for (NestLoop *L : Loops) {
    Polynomial Step = Form.coefficientOf(L->Counter);
    Add(Step == 1 ? valueOf(L->Counter)
                  : At.CreateMul(valueOf(L->Counter), sum(Step, At)));
  }
  if (Constant != 0 || !Total)
    Add(At.getInt64(Constant));
  return Total;
}

Value *Scope::evaluate(const Polynomial &Form) { return sum(Form, B); }

Value *Scope::extreme(Intrinsic::ID Which, ArrayRef<Polynomial> Forms,
                      VectorBuilder &At) {
  Value *Result = sum(Forms.front(), At);
  for (const Polynomial &Form : Forms.drop_front())
    Result = At.CreateBinaryIntrinsic(Which, Result, sum(Form, At));
  return Result;
}

Value *Scope::greatestOf(ArrayRef<Polynomial> Forms) {
  return extreme(Intrinsic::smax, Forms, B);
}

Value *Scope::leastOf(ArrayRef<Polynomial> Forms) {
  return extreme(Intrinsic::smin, Forms, B);
}

Value *Scope::plus(Value *V, int64_t Constant) {
  return Constant ? B.CreateNSWAdd(V, B.getInt64(Constant)) : V;
}

void Scope::emitIf(Value *Test, State &Values, function_ref<void()> Then) {
  Junction Done(addBlockAfter(B, "nest.done"), Values);
  Done.enterIf(B, B.CreateNot(Test), Values);
  Then();
  Done.enter(B, Values);
  B.SetInsertPoint(Done.block());
  Values.assign(Done.values());
}

Value *Scope::emitLoop(const LoopForm &Form, State &Values, LoopBody Body) {
  auto Emit = [&] {
    Junction Header(addBlockAfter(B, "nest.loop"), Values);
    Header.enter(B, Values);
    B.SetInsertPoint(Header.block());
    Values.assign(Header.values());
    Value *Count = Values.pop_back_val();
    Value *Again = Body(Count, Values);
    Values.push_back(plus(Count, Form.Step));
    if (Form.To)
      Again = B.CreateICmpSLE(Values.back(), Form.To);
    BasicBlock *Latch = B.GetInsertBlock();
    Header.enterIf(B, Again, Values);
    const Loop &Source = Form.Source ? *Form.Source : N.Cx.L;
    if (Form.IsFinished)
      markAsFinished(*Latch->getTerminator(), Source);
    else
      inheritLoopHints(*Latch->getTerminator(), Source);
  };
  Values.push_back(Form.From);
  if (Form.MayBeEmpty)
    emitIf(B.CreateICmpSLE(Form.From, Form.To), Values, Emit);
  else
    Emit();
  return Values.pop_back_val();
}

Value *Scope::emitLoop(const LoopForm &Form, function_ref<void(Value *)> Body) {
  State None;
  return emitLoop(Form, None, [&](Value *Count, State &) -> Value * {
    Body(Count);
    return nullptr;
  });
}

} // namespace bisheng::nests
