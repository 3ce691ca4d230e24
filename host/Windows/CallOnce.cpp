//===- CallOnce.cpp - What std::call_once needs from libstdc++ ------------===//
//
// GCC emulates thread-local variables on Windows, and Clang uses the system's.
// So the code that Clang makes of <mutex> cannot reach the library's own.
//
//===----------------------------------------------------------------------===//

#include <mutex>

// NOLINTBEGIN(bugprone-*,readability-identifier-naming)
__thread void *std::__once_callable;
__thread void (*std::__once_call)();

extern "C" void std::__once_proxy() { std::__once_call(); }
// NOLINTEND(bugprone-*,readability-identifier-naming)
