//===- Updates.h - Carried values that change now and then ------*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_UPDATES_H
#define BISHENG_PASSES_LOOP_VECTORIZE_UPDATES_H

#include "bisheng-passes/Loop/Vectorize/Graph.h"

namespace bisheng {

/// `if (When) carried = To;`
struct Update {
  Node *When;
  Node *To;
};

/// Reads the next value of \p Carried as a conditional update, through any nest
/// of selects.
std::optional<Update> asUpdate(Graph &G, Node &Carried);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_UPDATES_H
