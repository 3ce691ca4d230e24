//===- CodeGenPipeline.cpp - Our passes in the code generator -------------===//

#include "llvm/bisheng/CodeGenPipeline.h"
#include "bisheng-passes/Scalar/TlsLookup/TlsLookup.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/Propeller/Propeller.h"

using namespace llvm;
using namespace bisheng;

namespace {

struct TlsLookupPass : ModulePass {
  static inline char ID = 0;

  TlsLookupPass() : ModulePass(ID) {}
  StringRef getPassName() const override { return "bisheng-tls-lookup"; }

  bool runOnModule(Module &M) override {
    if (!speedUpTlsLookups(M))
      return false;
    verifyAfter(getPassName(), M);
    return true;
  }
};

} // namespace

/// Only here is it known whether TLS is emulated: a link may choose.
static void addTlsLookup(TargetMachine &TM, legacy::PassManagerBase &Passes,
                         TargetPassConfig *) {
  const Triple &Target = TM.getTargetTriple();
  if (TM.useEmulatedTLS() && Target.isOHOSFamily() && !Target.isOSLiteOS() &&
      TM.getOptLevel() >= CodeGenOptLevel::Default &&
      !pipelineSettings().Off[to_underlying(Transformation::TlsLookup)])
    Passes.add(new TlsLookupPass());
}

void bisheng::extendCodeGenerators() {
  static const RegisterTargetPassConfigCallback Registered(addTlsLookup);
  propeller::registerWithCodeGenerator();
}
