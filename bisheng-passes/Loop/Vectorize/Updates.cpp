//===- Updates.cpp - Carried values that change now and then --------------===//

#include "bisheng-passes/Loop/Vectorize/Updates.h"

using namespace llvm;
using namespace bisheng;

/// Deeper nests of selects are taken as plain values.
static constexpr unsigned MaxDepth = 6;

/// To is null if \p N never differs from \p Carried, and When is null if it
/// always may.
static Update updateBy(Graph &G, Node &Carried, Node *N, unsigned Depth) {
  if (N == &Carried)
    return {nullptr, nullptr};
  if (!N->isOperation(Instruction::Select) || Depth == MaxDepth)
    return {nullptr, N};
  Node *Test = N->Operands[0];
  Update Then = updateBy(G, Carried, N->Operands[1], Depth + 1);
  Update Else = updateBy(G, Carried, N->Operands[2], Depth + 1);
  if (!Else.To)
    return {G.both(Test, Then.When), Then.To};
  if (!Then.To)
    return {G.both(G.negate(Test), Else.When), Else.To};
  if (!Then.When && !Else.When)
    return {nullptr, N};
  return {G.select(Test, G.truthOf(Then.When), G.truthOf(Else.When)),
          G.select(Test, Then.To, Else.To)};
}

std::optional<Update> bisheng::asUpdate(Graph &G, Node &Carried) {
  Update U = updateBy(G, Carried, Carried.next(), 0);
  return U.When && U.To ? std::optional(U) : std::nullopt;
}
