//===- Sdk.h - The layout of an SDK ---------------------------------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_SDK_H
#define BISHENG_LLVM_TOOLS_BISHENG_SDK_H

#include "llvm/tools/bisheng/Slot.h"

namespace bisheng {

struct Sdk {
  /// The folder that holds llvm/ and sysroot/.
  Path Native;
  std::string Version;
  Slot Llvm;
  /// hms/native/BiSheng. OpenHarmony SDKs have no hms/.
  std::optional<Slot> BiSheng;

  /// The SDK that Folder is, holds or is a top-level part of.
  static llvm::Expected<Sdk> find(const Path &Folder);

  std::vector<Slot> slots() const;
  /// The folder with the SDK's runtimes and tools, checked to suit this host.
  llvm::Expected<Path> toolchain() const;
  /// Keeps out other runs of bisheng until this process ends.
  llvm::Error lock() const;
};

} // namespace bisheng

#endif
