//===- Passes.cpp - What the pipelines see of our passes ------------------===//

#include "bisheng-passes/Passes.h"
#include "bisheng-passes/Idioms/IdiomsPass.h"
#include "bisheng-passes/Loop/Vectorize/VectorizePass.h"
#include "bisheng-passes/Scalar/CharClass/CharClass.h"
#include "bisheng-passes/Support/PassTypes.h"
#include "bisheng-passes/Target/Selects.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;
using namespace bisheng;

namespace {

enum PipelineStage {
  BeforeLoopVectorizer,
  /// A part of that, in a link only.
  PrefetchingInLink,
  AfterLoopVectorizer,
  BeforeSlpVectorizer,
  OnVectorCode
};

} // namespace

static FunctionPassManager passesAt(ArrayRef<PipelineStage> Stages) {
  FunctionPassManager FPM;
#define BISHENG_PASS(Own, Name, Pass)                                          \
  if (is_contained(Stages, Own))                                               \
    FPM.addPass(Pass);
#include "bisheng-passes/Support/Passes.def"
  return FPM;
}

FunctionPassManager bisheng::passesBeforeLoopVectorizer(bool Prefetches) {
  return Prefetches ? passesAt({BeforeLoopVectorizer, PrefetchingInLink})
                    : passesAt(BeforeLoopVectorizer);
}

FunctionPassManager bisheng::passesAfterLoopVectorizer() {
  return passesAt(AfterLoopVectorizer);
}

FunctionPassManager bisheng::passesBeforeSlpVectorizer() {
  return passesAt(BeforeSlpVectorizer);
}

FunctionPassManager bisheng::passesOnVectorCode() {
  return passesAt(OnVectorCode);
}

void bisheng::addPassesBeforeFullUnroller(LoopPassManager &LPM) {
  LPM.addPass(KeepFixedTripPass());
  LPM.addPass(KeepNestsPass());
}

void bisheng::registerPassNames(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [](StringRef Name, LoopPassManager &LPM,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == KeepNestsPass::name())
          LPM.addPass(KeepNestsPass());
        else if (Name == KeepFixedTripPass::name())
          LPM.addPass(KeepFixedTripPass());
        else
          return false;
        return true;
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &FPM,
         ArrayRef<PassBuilder::PipelineElement>) {
#define BISHENG_PASS(Own, Spelling, Pass)                                      \
  if (Name == (Spelling)) {                                                    \
    FPM.addPass(Pass);                                                         \
    return true;                                                               \
  }
#include "bisheng-passes/Support/Passes.def"
        return false;
      });
}
