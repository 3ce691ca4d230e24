//===- Wrap.h - Declares a wrapper for an upstream function -----*- C++ -*-===//

#ifndef BISHENG_LLVM_WRAP_H
#define BISHENG_LLVM_WRAP_H

/// Opens the definition of a function that receives upstream's calls to
/// \p Symbol, and declares <Name>Upstream, the function that they meant. A
/// member function takes its object as the first of \p Parameters.
#define BISHENG_WRAP(Result, Name, Parameters, Symbol)                         \
  Result Name##Upstream Parameters __asm__("__real_" Symbol);                  \
  Result Name##Wrapper Parameters __asm__("__wrap_" Symbol);                   \
  Result Name##Wrapper Parameters

#endif // BISHENG_LLVM_WRAP_H
