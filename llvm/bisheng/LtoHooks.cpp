//===- LtoHooks.cpp - What our patches to LLVM's LTO call -----------------===//

#include "llvm/bisheng/LtoHooks.h"
#include "bisheng-passes/IPO/Inline/Import.h"
#include "bisheng-passes/IPO/PltBypass/PltBypass.h"
#include "bisheng-passes/Scalar/BlockPlacement/BlockPlacement.h"
#include "llvm/bisheng/Pipeline.h"
#include "llvm/bisheng/ProfileUse.h"
#include "llvm/bisheng/Propeller/Propeller.h"

using namespace llvm;

// ThinLTO hashes MllvmArgs into its cache key, and does nothing else with them.
lto::Config bisheng::withOurCacheKey(lto::Config Config) {
  Config.MllvmArgs.push_back(pipelineSettings().cacheKey());
  Config.MllvmArgs.push_back(propeller::describeBlockSections(Config.Options));
  allowForNewProfiles(Config);
  return Config;
}

void bisheng::noteInput(const lto::InputFile &Input) {
  propeller::noteModule(Input.getName(), Input.getSourceFileName());
}

void bisheng::setUpBackEnd() {
  if (!pipelineSettings().Off[to_underlying(Transformation::BlockLayout)])
    enableBlockLayout();
}

void bisheng::prepareImports(ModuleSummaryIndex &Index) {
  const PipelineSettings &Settings = pipelineSettings();
  if (!Settings.Off[to_underlying(Transformation::Import)])
    chooseImports(Index, Settings.Inlining);
}

// The key holds a module's exports, and exporting what the module does not
// define has no other effect.
void bisheng::keyByImportedFunctions(
    ModuleSummaryIndex &Index, const DefinitionsByModule &Definitions,
    const FunctionImporter::ImportListsTy &Imports, ExportsByModule &Exports) {
  DenseSet<GlobalValue::GUID> Foreign;
  for (const std::string &Name : pipelineSettings().Link.ImportedFunctions)
    Foreign.insert(GlobalValue::getGUIDAssumingExternalLinkage(Name));
  if (Foreign.empty())
    return;

  for (const auto &[Module, Own] : Definitions) {
    FunctionImporter::ExportSetTy &Key = Exports[Module];
    auto Note = [&](ValueInfo Symbol) {
      if (Foreign.contains(Symbol.getGUID()))
        Key.insert(Symbol);
    };
    auto NoteUsesOf = [&](const GlobalValueSummary *User) {
      if (const auto *Alias = dyn_cast_or_null<AliasSummary>(User);
          Alias && Alias->hasAliasee())
        User = &Alias->getAliasee();
      if (User)
        for_each(User->refs(), Note);
      if (const auto *Body = dyn_cast_or_null<FunctionSummary>(User))
        for_each(make_first_range(Body->calls()), Note);
    };
    for_each(make_second_range(Own), NoteUsesOf);
    for (auto [From, Symbol, Kind] : Imports.lookup(Module))
      NoteUsesOf(Index.findSummaryInModule(Symbol, From));
    for (StringRef Name : MemoryFunctions)
      Note(Index.getOrInsertValueInfo(
          GlobalValue::getGUIDAssumingExternalLinkage(Name)));
  }
}
