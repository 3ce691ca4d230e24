//===- Sdk.h - Finds the parts of a HarmonyOS SDK ---------------*- C++ -*-===//
//
// We may be installed as openharmony/native/llvm or as hms/native/BiSheng, with
// a copy of the SDK's runtimes, or stand outside the SDK and be told of it by
// --sysroot or --gcc-toolchain.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_CLANG_OHOS_SDK_H
#define BISHENG_CLANG_OHOS_SDK_H

#include "llvm/Option/ArgList.h"
#include <string>

namespace clang::driver {
class Driver;
class ToolChain;
} // namespace clang::driver

namespace bisheng::ohos {

/// Where an SDK's toolchain has the C++ headers for apps.
inline constexpr const char *SdkCxxHeaders =
    "/include/libcxx-ohos/include/c++/v1";
/// Where our resource folder has libc++ 22's.
inline constexpr const char *LatestCxxHeaders = "/ohos/libc++/include/c++/v1";

/// The sysroot to use when the user names none, or "".
std::string findSysroot(const clang::driver::Driver &D,
                        const llvm::opt::ArgList &Args);

/// The folders for one target and multilib. Each is "" if it was not found.
struct Sdk {
  /// libc++'s headers, in the namespace that the device's library has.
  std::string CxxHeaders;
  /// libc++, libunwind and libomp.
  std::string Libraries;
  /// The SDK compiler's lib/clang/<version>.
  std::string Resources;
  /// Its crt files, builtins and sanitizers.
  std::string Runtimes;
  /// What compiler-rt/ adds to those.
  std::string OurRuntimes;

  Sdk(const clang::driver::ToolChain &TC, const llvm::opt::ArgList &Args);
};

} // namespace bisheng::ohos

#endif // BISHENG_CLANG_OHOS_SDK_H
