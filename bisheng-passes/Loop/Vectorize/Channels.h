//===- Channels.h - Pixels that a loop takes several at a time --*- C++ -*-===//

#ifndef BISHENG_PASSES_LOOP_VECTORIZE_CHANNELS_H
#define BISHENG_PASSES_LOOP_VECTORIZE_CHANNELS_H

#include "bisheng-passes/Loop/Vectorize/Plan.h"

namespace bisheng {

/// \p Fields side by side in each lane. All have the same width.
Node *interleave(Graph &G, llvm::ArrayRef<Node *> Fields);

/// The wide value of \p Fields, if they are the channels of several pixels that
/// are computed alike. Otherwise null.
Node *rerollChannels(Plan &P, llvm::ArrayRef<Node *> Fields);

} // namespace bisheng

#endif // BISHENG_PASSES_LOOP_VECTORIZE_CHANNELS_H
