//===- Propeller.cpp - Labelling code, and laying it out ------------------===//
//
// One machine pass serves both builds. It runs just after upstream's pass for
// block sections: the code is final by then, but branches are not yet relaxed
// nor unwind tables mended, so blocks may still move.
//
// We do not go through upstream's cluster files. They go by name alone, cannot
// tell that a function has changed, and accept orders that break unwinding.
//
//===----------------------------------------------------------------------===//

#include "llvm/bisheng/Propeller/Propeller.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Support/SHA1.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/bisheng/Options.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/Propeller/Machine.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

static constexpr StringLiteral SourceMetadata = "bisheng.source";

/// A thread prints each function before it starts on the next.
static thread_local Survey Latest;

static const LinkPlan &plan() { return pipelineSettings().Link; }

static bool isWanted() { return plan().Labels || !plan().Layout.empty(); }

Error propeller::configure(const Options &Given) {
  LinkPlan &Plan = pipelineSettings().Link;
  Plan.Labels = Given.PropellerLabels;
  if (Given.PropellerLayout.empty())
    return Error::success();
  return readLayoutFile(Given.PropellerLayout).moveInto(Plan.Layout);
}

/// One driver may run several compiles, but all with the same options.
const Layout *propeller::chosenLayout() {
  if (plan().Layout.empty())
    return nullptr;
  static const Layout Parsed =
      ExitOnError("bad layout: ")(Layout::parse(plan().Layout));
  return &Parsed;
}

void propeller::recordSource(Module &M) {
  if (!isWanted())
    return;
  LLVMContext &Context = M.getContext();
  MDNode *Source =
      MDNode::get(Context, MDString::get(Context, M.getSourceFileName()));
  for (Function &F : M)
    if (!F.isDeclaration() && !F.getMetadata(SourceMetadata))
      F.setMetadata(SourceMetadata, Source);
}

static StringRef sourceOf(const Function &F) {
  if (const MDNode *Recorded = F.getMetadata(SourceMetadata))
    return cast<MDString>(Recorded->getOperand(0))->getString();
  return F.getParent()->getSourceFileName();
}

static void applyLayout(MachineFunction &MF, const Layout &Chosen,
                        ArrayRef<unsigned> Candidates) {
  for (unsigned Index : Candidates) {
    const FunctionLayout &Wanted = Chosen.Functions[Index];
    if (Wanted.Shape == Latest.Shape &&
        all_of(Wanted.Blocks,
               [&](PlacedBlock Block) { return Block.Index < MF.size(); })) {
      Latest.Applied = &Wanted;
      return arrangeBlocks(MF, Wanted);
    }
  }
  MachineOptimizationRemarkEmitter(MF, nullptr).emit([&] {
    return MachineOptimizationRemarkMissed(RemarkName, "Changed",
                                           MF.getFunction().getSubprogram(),
                                           &MF.front())
           << "'" << MF.getName()
           << "' is left alone: it has changed since it was profiled";
  });
}

namespace {

struct PropellerPass : MachineFunctionPass {
  static inline char ID = 0;

  PropellerPass() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return RemarkName; }

  bool runOnMachineFunction(MachineFunction &MF) override {
    Latest = Survey();
    Latest.Function = &MF;
    Latest.Source = sourceOf(MF.getFunction());
    Latest.Name = stableName(MF.getName());
    const Layout *Chosen = chosenLayout();
    ArrayRef<unsigned> Candidates;
    if (const Triple &Target = MF.getTarget().getTargetTriple();
        Chosen && (Target.isX86_64() || Target.isAArch64()))
      Candidates = Chosen->candidates(Latest.Source, Latest.Name);

    if (plan().Labels || !Candidates.empty())
      surveyCode(MF, Latest);
    if (!Candidates.empty())
      applyLayout(MF, *Chosen, Candidates);
    if (MF.hasBBSections())
      guardLandingPads(MF);
    return MF.hasBBSections();
  }
};

} // namespace

static void extendCodeGenerator(TargetMachine &TM, legacy::PassManagerBase &,
                                TargetPassConfig *Passes) {
  if (!TM.getTargetTriple().isOSBinFormatELF())
    return;
  TargetOptions &Target = TM.Options;
  Target.BBAddrMap |= plan().Labels;
  // An empty list changes no code, but brings in the pass that ours follows.
  if (chosenLayout() && Target.BBSections == BasicBlockSection::None) {
    Target.BBSections = BasicBlockSection::List;
    Target.BBSectionsFuncListBuf = MemoryBuffer::getMemBuffer("v1\n");
  }
  if (Target.BBAddrMap || Target.BBSections != BasicBlockSection::None)
    Passes->insertPass(
        std::unique_ptr<Pass>(createBasicBlockSectionsPass())->getPassID(),
        new PropellerPass());
}

void propeller::registerWithCodeGenerator() {
  static const RegisterTargetPassConfigCallback Registered(extendCodeGenerator);
}

void propeller::extendPrinter(AsmPrinter &Printer) {
  Latest = Survey();
  if (isWanted() && Printer.TM.getTargetTriple().isOSBinFormatELF())
    addAnnotator(Printer, Latest, plan().Labels);
}

/// Filled before the back ends start, and then only read.
static StringMap<std::string> &moduleSources() {
  static StringMap<std::string> Sources;
  return Sources;
}

void propeller::noteModule(StringRef Name, StringRef Source) {
  if (chosenLayout())
    moduleSources()[Name] = Source;
}

static std::string digest(StringRef Text) {
  return toHex(SHA1::hash(arrayRefFromStringRef(Text)));
}

static std::string sliceOf(const Twine &Module) {
  if (!chosenLayout())
    return "";
  auto Known = moduleSources().find(Module.str());
  return Known == moduleSources().end()
             ? plan().Layout
             : chosenLayout()->describeSlice(Known->second);
}

FileCache propeller::saltCache(FileCache Cache) {
  if (!isWanted())
    return Cache;
  auto Salted = [Cache](unsigned Task, StringRef Key,
                        const Twine &Module) mutable -> Expected<AddStreamFn> {
    std::string Slice = sliceOf(Module);
    auto LookUp = [&](bool Labels) {
      std::string Salt = (Labels ? "labels\n" : "") + Slice;
      return Cache(Task, Salt.empty() ? Key.str() : digest(Key.str() + Salt),
                   Module);
    };
    // The labelled build has made the code of every module without samples.
    if (plan().DropsLabels)
      if (Expected<AddStreamFn> Miss = LookUp(true); !Miss || !*Miss)
        return Miss;
    return LookUp(plan().Labels);
  };
  return {Salted, Cache.getCacheDirectoryPath()};
}

std::string propeller::describeBlockSections(const TargetOptions &Target) {
  const auto &List = Target.BBSectionsFuncListBuf;
  return "blocks=" + utostr(static_cast<unsigned>(Target.BBSections)) +
         (Target.BBAddrMap ? " map" : "") +
         (Target.UniqueBasicBlockSectionNames ? " unique" : "") +
         (List ? " " + digest(List->getBuffer()) : "");
}
