//===- Passes.cpp - What the pipelines see of our passes ------------------===//

#include "bisheng-passes/Passes.h"

using namespace llvm;

FunctionPassManager bisheng::passesBeforeLoopVectorizer() {
  return FunctionPassManager();
}

FunctionPassManager bisheng::passesAfterLoopVectorizer() {
  return FunctionPassManager();
}

void bisheng::registerPassNames(PassBuilder &) {}
