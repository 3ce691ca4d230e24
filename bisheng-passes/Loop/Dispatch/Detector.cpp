//===- Detector.cpp - The level of the processor, at run time -------------===//
//
// Each program or library has one hidden byte, which
// compiler-rt/dispatch/detect.c sets from a constructor. That takes no ifunc,
// no library and no help from the linker.
//
// The detector is in a section group, so a link keeps one. The byte is weak
// instead: if a tool makes hidden symbols local, a reference into a discarded
// group would fail the link.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Loop/Dispatch/Detector.h"
#include "bisheng-passes/Loop/Dispatch/Version.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace bisheng;

static constexpr StringLiteral LevelName = "__bisheng_cpu_level";
static constexpr StringLiteral DetectorName = "__bisheng_detect_cpu";

/// Programs' own constructors have 101 and up.
static constexpr int Priority = 100;

static constexpr unsigned char X86Bitcode[] = {
#embed "detect-x86_64.bc"
};
static constexpr unsigned char AArch64Bitcode[] = {
#embed "detect-aarch64.bc"
};

/// A program may use the plain names for its own ends, so reserved ones are
/// better where the C library exports them.
static std::string libraryName(const Module &M, StringRef Plain) {
  return (M.getTargetTriple().isGNUEnvironment() ? "__" : "") + Plain.str();
}

bool bisheng::canLinkDetector(const Module &M) {
  return none_of(
      ArrayRef<StringRef>{"environ", "getauxval"}, [&](StringRef Name) {
        const GlobalValue *Own = M.getNamedValue(libraryName(M, Name));
        return Own && !Own->isDeclaration();
      });
}

Value *bisheng::loadCpuLevel(IRBuilderBase &B) {
  Module &M = *B.GetInsertBlock()->getModule();
  GlobalVariable *Level = M.getOrInsertGlobal(LevelName, B.getInt8Ty());
  if (Level->isDeclaration()) {
    Level->setInitializer(B.getInt8(0));
    Level->setLinkage(GlobalValue::WeakAnyLinkage);
    Level->setVisibility(GlobalValue::HiddenVisibility);
    // Objects without a sanitizer share it.
    GlobalValue::SanitizerMetadata Unchecked;
    Unchecked.NoAddress = Unchecked.NoHWAddress = true;
    Level->setSanitizerMetadata(Unchecked);
  }
  LoadInst *Load = B.CreateLoad(B.getInt8Ty(), Level, "level");
  Load->setAtomic(AtomicOrdering::Unordered);
  return Load;
}

static void moveInto(Module &M, GlobalObject &Object) {
  if (Object.hasExternalWeakLinkage()) {
    Object.setName(libraryName(M, Object.getName()));
    // A static musl would leave it out for a weak reference.
    if (isa<Function>(Object) && !M.getTargetTriple().isGNUEnvironment())
      Object.setLinkage(GlobalValue::ExternalLinkage);
  }
  if (GlobalValue *Own = M.getNamedValue(Object.getName());
      Own && Object.isDeclaration())
    return Object.replaceAllUsesWith(Own);
  Object.removeFromParent();
  if (auto *F = dyn_cast<Function>(&Object))
    M.getFunctionList().push_back(F);
  else
    M.insertGlobalVariable(cast<GlobalVariable>(&Object));
}

/// The features of \p F that allow no further instruction.
static std::string restrictionsOf(const Function &F) {
  static constexpr StringLiteral Prefixes[] = {
      "-", "+reserve-", "+harden-", "+retpoline", "+tagged-globals", "+fix-"};
  SmallVector<StringRef> Kept;
  for (StringRef Feature :
       split(F.getFnAttribute("target-features").getValueAsString(), ','))
    if (any_of(Prefixes,
               [&](StringRef Prefix) { return Feature.starts_with(Prefix); }))
      Kept.push_back(Feature);
  return join(Kept, ",");
}

void bisheng::linkDetector(Function &User) {
  Module &M = *User.getParent();
  if (M.getNamedValue(DetectorName))
    return;
  ArrayRef<unsigned char> Bitcode = M.getTargetTriple().isX86_64()
                                        ? ArrayRef(X86Bitcode)
                                        : ArrayRef(AArch64Bitcode);
  std::unique_ptr<Module> Source = cantFail(parseBitcodeFile(
      MemoryBufferRef(toStringRef(Bitcode), DetectorName), M.getContext()));
  Function *Detector = Source->getFunction(DetectorName);
  Comdat *Group = M.getOrInsertComdat(DetectorName);
  for (GlobalObject *Object :
       to_vector(make_pointer_range(Source->global_objects()))) {
    moveInto(M, *Object);
    if (!Object->isDeclaration())
      Object->setComdat(Group);
  }
  AttrBuilder Attributes = codeAttributesOf(User);
  for (Attribute::AttrKind Kind :
       {Attribute::Cold, Attribute::Hot, Attribute::NoSync})
    Attributes.removeAttribute(Kind);
  for (Attribute::AttrKind Kind :
       {Attribute::OptimizeForSize, Attribute::NoSanitizeCoverage})
    Attributes.addAttribute(Kind);
  // The link keeps one file's detector for all, and runs it on any processor.
  Attributes.addAttribute(
      "target-cpu", M.getTargetTriple().isX86_64() ? "x86-64" : "generic");
  Attributes.addAttribute("target-features", restrictionsOf(User));
  Attributes.removeAttribute("tune-cpu");
  Detector->setAttributes(AttributeList::get(
      M.getContext(), AttributeList::FunctionIndex, Attributes));
  Detector->setLinkage(GlobalValue::LinkOnceAnyLinkage);
  Detector->setVisibility(GlobalValue::HiddenVisibility);
  appendToGlobalCtors(M, Detector, Priority, Detector);
}
