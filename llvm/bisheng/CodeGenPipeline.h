//===- CodeGenPipeline.h - Our passes in the code generator -----*- C++ -*-===//

#ifndef BISHENG_LLVM_CODEGENPIPELINE_H
#define BISHENG_LLVM_CODEGENPIPELINE_H

namespace bisheng {

/// Adds our passes to every code generator that this process goes on to make.
void extendCodeGenerators();

} // namespace bisheng

#endif // BISHENG_LLVM_CODEGENPIPELINE_H
