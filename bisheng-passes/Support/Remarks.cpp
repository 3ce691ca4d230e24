//===- Remarks.cpp - Says what was done, and why not ----------------------===//

#include "bisheng-passes/Support/Remarks.h"
#include "bisheng-passes/Support/ChangeLog.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace bisheng;

static cl::opt<bool> Trace("bisheng-trace", cl::Hidden,
                           cl::desc("Print each decision of our passes"));

static void count(Transformation T, bool IsRefusal) {
  static TrackingStatistic Counts[][2] = {
#define BISHENG_TRANSFORMATION(Id, Name, Help)                                 \
  {{"bisheng-" Name, "Done", "Places transformed"},                            \
   {"bisheng-" Name, "Refused", "Places left alone"}},
#include "bisheng-passes/Support/Transformations.def"
  };
  ++Counts[to_underlying(T)][IsRefusal];
}

static bool isHeard(const RemarkPlace &Place) {
  const LLVMContext &Context = Place.Block->getContext();
  return Trace || Context.getLLVMRemarkStreamer() ||
         Context.getDiagHandlerPtr()->isAnyRemarkEnabled();
}

Remark::Remark(Transformation T, const RemarkPlace &Place, StringRef Name) {
  count(T, /*IsRefusal=*/false);
  logChange(TransformationNames[to_underlying(T)],
            Place.Block->getParent()->getName());
  if (isHeard(Place))
    Pending = std::make_unique<OptimizationRemark>(remarkPassName(T), Name,
                                                   Place.Where, Place.Block);
}

Remark::Remark(Transformation T, const RemarkPlace &Place, Reason Why)
    : Why(Why) {
  count(T, /*IsRefusal=*/true);
  if (isHeard(Place))
    Pending = std::make_unique<OptimizationRemarkMissed>(
        remarkPassName(T), nameOf(Why), Place.Where, Place.Block);
}

Remark::~Remark() {
  if (!Pending)
    return;
  if (Why)
    *this << (Pending->getArgs().empty() ? "" : ": ")
          << ore::NV("Reason", messageOf(*Why));
  if (Trace)
    errs() << Pending->getPassName() << " in "
           << Pending->getFunction().getName() << ": " << Pending->getMsg()
           << '\n';
  OptimizationRemarkEmitter(&Pending->getFunction()).emit(*Pending);
}
