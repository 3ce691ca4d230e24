//===- Package.cpp - A library that is loaded from a package --------------===//

#include "llvm/tools/bisheng/Propeller/Package.h"
#include "llvm/tools/bisheng/Files.h"

using namespace llvm;
using namespace bisheng;

bool propeller::isPackage(StringRef Path) {
  Path.consume_back(" (deleted)");
  return Path.ends_with(".hap") || Path.ends_with(".hsp") ||
         Path.ends_with(".hqf");
}

Expected<uint64_t> propeller::findInPackage(StringRef Path,
                                            const Binary &Labelled) {
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File)
    return checked(File.getError(), "read", Path.str());
  StringRef Bytes = (*File)->getBuffer();
  for (uint64_t Offset = 0; Offset < Bytes.size(); Offset += PageSize)
    if (!Labelled.BuildID.empty() &&
        buildIDOfImage(Bytes.substr(Offset)) == Labelled.BuildID)
      return Offset;
  return failure(
      "'{0}' holds no uncompressed library with the build ID of '{1}'", Path,
      Labelled.Path);
}
