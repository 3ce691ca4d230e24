//===- Kept.cpp - Loops whose unrolling is put off ------------------------===//

#include "bisheng-passes/LoopUtils/Kept.h"
#include "bisheng-passes/LoopUtils/Eligibility.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace bisheng;

static constexpr const char *NoUnrollTag = "llvm.loop.unroll.disable";

static const char *tagOf(KeptAs Kind) {
  return Kind == KeptAs::Nest ? "bisheng.kept" : "bisheng.block";
}

bool bisheng::canKeep(const Loop &L) {
  return hasUnrollTransformation(&L) == TM_Unspecified && !hasPragma(L);
}

void bisheng::keep(Loop &L, KeptAs Kind) {
  addStringMetadataToLoop(&L, tagOf(Kind), 1);
  addStringMetadataToLoop(&L, NoUnrollTag, 1);
}

bool bisheng::isKept(const Loop &L, KeptAs Kind) {
  return getBooleanLoopAttribute(&L, tagOf(Kind));
}

void bisheng::release(Loop &L, KeptAs Kind) {
  if (isKept(L, Kind))
    L.setLoopID(makePostTransformationMetadata(L.getHeader()->getContext(),
                                               L.getLoopID(),
                                               {tagOf(Kind), NoUnrollTag}, {}));
}

void bisheng::releaseAll(LoopInfo &LI, KeptAs Kind) {
  for (Loop *L : LI.getLoopsInPreorder())
    release(*L, Kind);
}
