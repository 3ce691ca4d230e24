//===- AppLibrary.cpp - The linker's part in -fapp-library ----------------===//

#include "lld/bisheng/AppLibrary/AppLibrary.h"
#include "lld/bisheng/AppLibrary/Steps.h"
#include "lld/bisheng/SymbolHooks.h"
#include "llvm/bisheng/Options.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::app;

/// What the command line asks of this process's link.
static struct {
  bool IsAppLibrary = false;
  bool PrefersNativeTls = false;
  bool MayPackForGlibc = false;
  bool FoldsSafely = false;
} Asked;

/// A folder of the user's, or "" if there is none that we may write to.
static std::string cacheFolder() {
  SmallString<128> Folder;
  if (!sys::path::cache_directory(Folder))
    return "";
  sys::path::append(Folder, "bisheng", "thinlto");
  if (sys::fs::create_directories(Folder) || !sys::fs::can_write(Folder))
    return "";
  return Folder.str().str();
}

/// Whether the link asks for something that code from the cache would not give.
static bool wantsByproducts(const LinkInputs &Inputs) {
  return any_of(Inputs.Args, [](StringRef Argument) {
    return Argument.starts_with("-") &&
           any_of(ArrayRef<StringRef>{"-remarks", "opt-report", "vec-report",
                                      "save-temps", "dwo_dir", "-bisheng-trace",
                                      "-print-after", "-print-before"},
                  [&](StringRef Word) { return Argument.contains(Word); });
  });
}

void app::prepareLink(LinkInputs &Inputs, const Options &Ours,
                      SmallVectorImpl<const char *> &Args) {
  Asked.PrefersNativeTls = Ours.NativeTls;
  Asked.IsAppLibrary = Ours.AppLibrary && !Inputs.isRelocatable();
  if (!Asked.IsAppLibrary)
    return;
  Asked.MayPackForGlibc =
      !Inputs.hasOption({"pack-dyn-relocs"}) &&
      !is_contained(Inputs.Keywords, "nopack-relative-relocs");

  // Sections that only __start_ and __stop_ reach stayed without --gc-sections.
  SmallVector<const char *> Defaults = {"--gc-sections", "-znostart-stop-gc"};
  // While it reads its inputs, --icf=safe warns of each object that has been
  // through objcopy or ld -r. So "safe" replaces this afterwards.
  Asked.FoldsSafely = !Inputs.hasOption({"icf"});
  if (Asked.FoldsSafely)
    Defaults.push_back("--icf=all");
  if (!Inputs.hasOption({"thinlto-cache-dir"}) && !wantsByproducts(Inputs))
    if (std::string Folder = cacheFolder(); !Folder.empty())
      Defaults.append(
          {Inputs.Saver.save("--thinlto-cache-dir=" + Folder).data(),
           "--thinlto-cache-policy=cache_size_bytes=2g"});
  // They go first, so that the user's own choices win.
  Args.insert(Args.begin() + 1, Defaults.begin(), Defaults.end());
}

/// From 2.36, glibc has a version by which a library asks for RELR.
static void packRelocationsForGlibc(Ctx &Link) {
  if (any_of(Link.sharedFiles, [](const lld::elf::SharedFile *Library) {
        return Library->soName == "libc.so.6" &&
               Library->mb.getBuffer().contains("GLIBC_ABI_DT_RELR");
      }))
    Link.arg.relrGlibc = Link.arg.relrPackDynRelocs = true;
}

void bisheng::afterReadingInputs(Ctx &Link) { keepEmulatedVariables(Link); }

void bisheng::afterVersionScript(Ctx &Link) {
  if (!Asked.IsAppLibrary)
    return;
  if (Asked.MayPackForGlibc)
    packRelocationsForGlibc(Link);
  if (Link.arg.shared)
    recordHiddenNames(Link, chooseExports(Link));
  if (Asked.PrefersNativeTls)
    useNativeTlsIfPrivate(Link);
}

void bisheng::afterLTO(Ctx &Link) {
  if (Asked.IsAppLibrary)
    hideEmulatedVariables(Link);
}

void bisheng::afterGarbageCollection(Ctx &Link) {
  if (Asked.FoldsSafely)
    Link.arg.icf = lld::elf::ICFLevel::Safe;
  explainUndefinedSymbols(Link);
}
