//===- HeldRemarks.cpp - Holds back the remarks of a trial ----------------===//

#include "bisheng-passes/Loop/Dispatch/HeldRemarks.h"

using namespace llvm;
using namespace bisheng;

namespace {

struct Holder : DiagnosticHandler {
  std::unique_ptr<DiagnosticHandler> Outer;
  RemarkList Held;

  template <typename... KindTs> bool hold(const DiagnosticInfo &Info) {
    return ((isa<KindTs>(Info) &&
             Held.emplace_back(std::make_unique<KindTs>(cast<KindTs>(Info)))) ||
            ...);
  }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    return hold<OptimizationRemark, OptimizationRemarkMissed,
                OptimizationRemarkAnalysis, OptimizationRemarkAnalysisFPCommute,
                OptimizationRemarkAnalysisAliasing>(Info) ||
           Outer->handleDiagnostics(Info);
  }
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Outer->isAnalysisRemarkEnabled(Pass);
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return Outer->isMissedOptRemarkEnabled(Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return Outer->isPassedOptRemarkEnabled(Pass);
  }
  bool isAnyRemarkEnabled() const override {
    return Outer->isAnyRemarkEnabled();
  }
};

} // namespace

RemarkList bisheng::holdRemarks(LLVMContext &Cx, function_ref<void()> Trial) {
  auto New = std::make_unique<Holder>();
  Holder &Own = *New;
  Own.Outer = Cx.getDiagnosticHandler();
  // A link's handler prints whatever it is given, so the context has to filter.
  Cx.setDiagnosticHandler(std::move(New), /*RespectFilters=*/true);
  Trial();
  RemarkList Held = std::move(Own.Held);
  Cx.setDiagnosticHandler(std::unique_ptr(std::move(Own.Outer)),
                          /*RespectFilters=*/true);
  return Held;
}

void bisheng::printRemarks(LLVMContext &Cx, const RemarkList &Remarks) {
  for (const auto &Each : Remarks)
    Cx.diagnose(*Each);
}
