//===- Passes.cpp - What the pipelines see of our passes ------------------===//

#include "bisheng-passes/Passes.h"
#include "bisheng-passes/Nests/NestPass.h"
#include "bisheng-passes/Vectorize/VectorizePass.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;
using namespace bisheng;

static FunctionPassManager vectorizerAt(Stage When) {
  FunctionPassManager FPM;
  FPM.addPass(VectorizePass(When));
  return FPM;
}

FunctionPassManager bisheng::passesBeforeLoopVectorizer() {
  FunctionPassManager FPM;
  FPM.addPass(NestPass());
  FPM.addPass(vectorizerAt(Stage::BeforeLLVM));
  return FPM;
}

FunctionPassManager bisheng::passesAfterLoopVectorizer() {
  return vectorizerAt(Stage::AfterLLVM);
}

void bisheng::registerPassNames(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &FPM,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "bisheng-vectorize")
          FPM.addPass(VectorizePass(Stage::AfterLLVM));
        else if (Name == "bisheng-vectorize<early>")
          FPM.addPass(VectorizePass(Stage::BeforeLLVM));
        else if (Name == NestPass::name())
          FPM.addPass(NestPass());
        else
          return false;
        return true;
      });
}
