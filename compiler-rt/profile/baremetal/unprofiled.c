//===- unprofiled.c - For a program that is not instrumented --------------===//
//
// The optimized build has to have the same source as the instrumented one, its
// call to dump included.
//
//===----------------------------------------------------------------------===//

__attribute__((weak)) void __zcc_baremetal_profile_dump(void) {}
