//===- Exports.cpp - Chooses what an app's library exports ----------------===//
//
// A definition is hidden unless it is one of these:
//
//   an entry point   The system finds it by name.
//   interface        The source, a version script or a dynamic list exports it.
//   needed           A runtime looks for it, or a library of the link refers to
//                    it or defines it too, as with operator new.
//   merged           C++ wants one copy in the process: type_info, the static
//                    variables of inline functions, the C++ runtime's state.
//
// The last kind stays even in a module with nothing but an entry point. A link
// cannot see all the C++ code that a library will meet: the program that loads
// it, what it opens with dlopen, or a module that hands it a pointer.
//
// This precedes LTO, which then internalizes what is hidden.
//
//===----------------------------------------------------------------------===//

#include "lld/bisheng/AppLibrary/Steps.h"
#include "lld/bisheng/LinkInputs.h"
#include "llvm/Support/WithColor.h"
#include "llvm/bisheng/AppLibrary.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::app;

namespace {
enum class Role { EntryPoint, Interface, Needed, Merged, Private };
} // namespace

static constexpr StringLiteral EntryPointPrefixes[] = {
    "napi_register_module_v", "node_api_module_get_api_version_v",
    "node_register_module_v", "napi_onLoad",
    "ANI_Constructor",        "JNI_OnLoad",
    "JNI_OnUnload",           "Java_",
    "JavaCritical_"};

/// A module's constructor calls one of these, and needs no entry point.
static constexpr StringLiteral Registrars[] = {"napi_module_register",
                                               "napi_module_with_js_register",
                                               "node_module_register"};

static constexpr StringLiteral RuntimePrefixes[] = {
    "__asan_", "__bisheng_", "__cfi_check", "__hwasan_",    "__llvm_",
    "__lsan_", "__tsan_",    "__ubsan_",    "__sanitizer_", "__odr_asan"};

/// A type_info, its name, and a thread_local's initializer. These are strong
/// where a class has a key function.
static constexpr StringLiteral MergedPrefixes[] = {"_ZTI", "_ZTS", "_ZTH"};

static bool startsWithAny(StringRef Name, ArrayRef<StringLiteral> Prefixes) {
  return any_of(Prefixes, [&](StringRef P) { return Name.starts_with(P); });
}

/// OHOS also finds the script of a module, as NAPI_<module>_GetABCCode.
static bool isEntryPoint(StringRef Name) {
  return startsWithAny(Name, EntryPointPrefixes) ||
         (Name.starts_with("NAPI_") &&
          (Name.ends_with("_GetABCCode") || Name.ends_with("_GetJSCode")));
}

/// In a mangled name, the operators new, new[], delete and delete[].
static bool isAllocator(StringRef Name) {
  return startsWithAny(Name, {"_Znw", "_Zna", "_Zdl", "_Zda"});
}

static bool isDefined(Ctx &Link, const Twine &Name) {
  Symbol *Found = Link.symtab->find(Name.str());
  return Found && Found->isDefined();
}

DenseSet<const InputFile *> app::filesWithMarkers(Ctx &Link) {
  DenseSet<const InputFile *> Files;
  if (Symbol *Marker = Link.symtab->find(FileMarker))
    for (const InputFile *File :
         concat<const InputFile *>(Link.objectFiles, Link.bitcodeFiles))
      if (is_contained(File->getSymbols(), Marker))
        Files.insert(File);
  return Files;
}

static Role roleOf(Ctx &Link, const Symbol &Which,
                   const DenseSet<const InputFile *> &WithMarkers) {
  StringRef Name = withoutEmulation(Which.getName());
  const InputFile &File = *Which.file;
  bool IsMember = !File.archiveName.empty();
  bool IsSystems =
      isSystemFile(IsMember ? File.archiveName.str() : File.getName());
  if (isEntryPoint(Name))
    return Role::EntryPoint;
  if (Which.versionScriptAssigned || Which.inDynamicList ||
      Which.hasVersionSuffix)
    return Role::Interface;
  if (startsWithAny(Name, RuntimePrefixes) || Which.scriptDefined ||
      (isAllocator(Name) && !IsSystems))
    return Role::Needed;
  if (isDefined(Link, ExportMarker + Name))
    return Role::Interface;
  if (Which.isExported)
    return Role::Needed;
  // No file takes the address of this inline function or constant.
  if (Which.ltoCanOmit && !Which.isUsedInRegularObj)
    return Role::Private;
  if (Which.isWeak() || IsSystems || startsWithAny(Name, MergedPrefixes))
    return Role::Merged;
  // An object without markers may have marked anything that it leaves visible.
  return IsMember || WithMarkers.contains(&File) ? Role::Private
                                                 : Role::Interface;
}

static bool registersItself(Ctx &Link) {
  return any_of(Registrars, [&](StringRef Name) {
    Symbol *Registrar = Link.symtab->find(Name);
    return Registrar && Registrar->referenced;
  });
}

/// Not through lld, as the SDK's links all have --fatal-warnings, and a library
/// may do its work in a constructor.
static void warnOfNoExports(Ctx &Link) {
  if (!Link.e.suppressWarnings)
    WithColor::warning(errs(), "ld.lld")
        << "-fapp-library: " << Link.arg.outputFile
        << " exports nothing; mark its interface with "
           "__attribute__((visibility(\"default\"))), or name it in a version "
           "script or in the EXPORTS of bisheng_app_library()\n";
}

void app::hide(Symbol &Which) {
  Which.setVisibility(ELF::STV_HIDDEN);
  Which.isExported = false;
}

std::vector<StringRef> app::chooseExports(Ctx &Link) {
  DenseSet<const InputFile *> WithMarkers = filesWithMarkers(Link);
  std::vector<std::pair<Symbol *, Role>> Visible;
  for (Symbol *Each : Link.symtab->getSymbols())
    if ((Each->isDefined() || Each->isCommon()) &&
        Each->computeBinding(Link) != ELF::STB_LOCAL)
      Visible.emplace_back(Each, roleOf(Link, *Each, WithMarkers));

  auto Has = [&](Role Kind) {
    return is_contained(make_second_range(Visible), Kind);
  };
  if (!Has(Role::EntryPoint) && !Has(Role::Interface) && !registersItself(Link))
    warnOfNoExports(Link);

  std::vector<StringRef> Hidden;
  for (auto [Each, Kind] : Visible) {
    if (Kind != Role::Private)
      continue;
    hide(*Each);
    if (!Each->ltoCanOmit)
      Hidden.push_back(withoutEmulation(Each->getName()));
  }
  return Hidden;
}
