//===- Sign.cpp - `bisheng sign` ------------------------------------------===//

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/bisheng/ElfEdits.h"
#include "llvm/tools/bisheng/Commands.h"

using namespace llvm;

namespace bisheng {

static Error sign(const Path &Name) {
  // A library's links stay links.
  std::error_code EC;
  Path File = std::filesystem::canonical(Name, EC);
  if (EC)
    return errorCodeToError(EC);
  auto Buffer = readFile(File);
  if (!Buffer)
    return Buffer.takeError();
  std::string Image = (*Buffer)->getBuffer().str();
  file_magic Kind = identify_magic(Image);
  if (Kind != file_magic::elf_executable &&
      Kind != file_magic::elf_shared_object)
    return failure("it is not an ELF program or shared library");
  if (Error E = addSelfSignature(Image))
    return E;
  return replaceFile(File, Image, /*PermissionsOf=*/File);
}

Error signFiles(ArrayRef<StringRef> Files) {
  if (Files.empty())
    return failure("name the files to sign");
  Error Failures = Error::success();
  for (StringRef File : Files)
    if (Error E = sign(File.str()))
      Failures =
          joinErrors(std::move(Failures), failure("cannot sign {0}: {1}", File,
                                                  toString(std::move(E))));
  return Failures;
}

} // namespace bisheng
