//===- Ipo.cpp - Prepares a link for -ipo and -opt-report -----------------===//
//
// lld decides which symbols other code can see, and keeps them external. What
// is found here only says why, or makes the passes more careful still.
//
//===----------------------------------------------------------------------===//

#include "lld/bisheng/Ipo.h"
#include "lld/bisheng/Objects.h"
#include "lld/bisheng/Scripts.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Support/Regex.h"
#include "llvm/bisheng/Ipo/Pipeline.h"
#include "llvm/bisheng/Ipo/Report.h"

using namespace llvm;
using namespace bisheng;

static bool isFullLTO(MemoryBufferRef File) {
  if (identify_magic(File.getBuffer()) != file_magic::bitcode)
    return false;
  std::optional<BitcodeLTOInfo> Info =
      expectedToOptional(getBitcodeLTOInfo(File));
  return Info && !Info->IsThinLTO;
}

namespace {

class LinkSurroundings : public ipo::Surroundings {
public:
  explicit LinkSurroundings(const LinkInputs &Inputs) : Files(Inputs.Files) {
    for (StringRef Name : {"shared", "Bshareable", "r", "relocatable"})
      if (Inputs.hasOption(Name))
        Option = ("-" + Name).str();
    if (Option.empty() && Inputs.hasOption({"E", "export-dynamic"}))
      Option = "-rdynamic";
  }

  std::string exportingOption() const override { return Option; }
  std::string userOf(StringRef Symbol) override {
    return scanned().Users.lookup(Symbol);
  }
  std::string definerOf(StringRef Symbol) override {
    return scanned().Definers.lookup(Symbol);
  }
  ArrayRef<std::string> unseenObjects() override { return scanned().Unseen; }
  std::string scriptNaming(StringRef Symbol) const override {
    return scriptsOfLink().pathNaming(Symbol);
  }

private:
  struct Findings {
    StringMap<std::string> Users, Definers;
    std::vector<std::string> Unseen;
  };

  /// Most links never ask.
  const Findings &scanned();

  SmallVector<std::string> Files;
  std::string Option;
  std::optional<Findings> Found;
};

} // namespace

const LinkSurroundings::Findings &LinkSurroundings::scanned() {
  if (Found)
    return *Found;
  Found.emplace();
  for (const std::string &Path : Files) {
    if (isSystemFile(Path))
      continue;
    forEachObjectAt(Path, [&](MemoryBufferRef File) {
      if (isFullLTO(File))
        return;
      std::string Name = Path;
      if (File.getBufferIdentifier() != Path)
        Name += ("(" + File.getBufferIdentifier() + ")").str();
      else if (identify_magic(File.getBuffer()) !=
               file_magic::elf_shared_object)
        Found->Unseen.push_back(Name);
      forEachGlobalSymbol(File, [&](GlobalSymbol Symbol) {
        (Symbol.IsUndefined ? Found->Users : Found->Definers)
            .try_emplace(Symbol.Name, Name);
      });
    });
  }
  return *Found;
}

Error ipo::prepareLink(const LinkInputs &Inputs, const IpoOptions &Options,
                       SmallVectorImpl<const char *> &Args) {
  thisJob().Options = Options;
  thisJob().Around = std::make_unique<LinkSurroundings>(Inputs);
  static const Regex LeakCheckers("^libclang_rt\\.(a|hwa|l)san");
  thisJob().ChecksLeaks = any_of(Inputs.Files, [](StringRef Path) {
    return LeakCheckers.match(sys::path::filename(Path));
  });
  unsigned Parts = Options.Parts;
  if (Options.PartForEachFile)
    for (const std::string &Path : Inputs.Files)
      if (!isSystemFile(Path))
        forEachObjectAt(
            Path, [&](MemoryBufferRef File) { Parts += isFullLTO(File); });
  if (Parts) {
    static std::string Argument;
    Argument = "--lto-partitions=" + utostr(Parts);
    Args.push_back(Argument.c_str());
  }
  return openReport(Options);
}
