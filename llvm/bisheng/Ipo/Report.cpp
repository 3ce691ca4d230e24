//===- Report.cpp - Prints a module's remarks for -opt-report -------------===//
//
// The report is a view of remarks and holds no facts of its own, apart from the
// option values. Its labels are those of Intel's compilers.
//
//===----------------------------------------------------------------------===//

#include "llvm/bisheng/Ipo/Report.h"
#include "bisheng-passes/Analysis/WholeProgram/Census.h"
#include "bisheng-passes/Support/SortBy.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/bisheng/Pipeline.h"
#include <mutex>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

/// Deeper levels are in the trees of the functions that were inlined.
static constexpr unsigned DeepestTree = 4;

namespace {

struct Remark {
  std::string Pass, Name, Function, Where, Message;
  unsigned Line = 0;
  bool IsPassed = false;
  StringMap<std::string> Arguments;

  std::string operator[](StringRef Key) const { return Arguments.lookup(Key); }
};

/// What happened to one call.
struct Call {
  std::string Callee, Where, Text;
  bool IsInlined;
  /// Whether the remark is LLVM's, which says less than ours on the same call.
  bool IsUpstreams;
  /// How many of the callee's own calls had been decided by then.
  size_t Earlier;
};

struct Caller {
  std::string Where;
  std::vector<Call> Calls;
  StringMap<size_t> ByPlace;
};

class Collector : public DiagnosticHandler {
public:
  Collector(const Module &M, const IpoOptions &Options,
            std::unique_ptr<DiagnosticHandler> Next)
      : Options(Options), Next(std::move(Next)), M(M) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override;
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return isWanted(Pass) || Next->isAnalysisRemarkEnabled(Pass);
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return isWanted(Pass) || Next->isMissedOptRemarkEnabled(Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return isWanted(Pass) || Next->isPassedOptRemarkEnabled(Pass);
  }
  bool isAnyRemarkEnabled() const override { return true; }

  void print(raw_ostream &OS) const;

  const IpoOptions &Options;
  std::unique_ptr<DiagnosticHandler> Next;

private:
  bool isWanted(StringRef Pass) const;
  bool isChosen(StringRef Function) const;
  void noteCall(const Remark &R);
  void printList(raw_ostream &OS, StringRef Title,
                 function_ref<bool(const Remark &)> Belongs) const;
  void printWholeProgram(raw_ostream &OS) const;
  void printTree(raw_ostream &OS, ArrayRef<Call> Calls, unsigned Depth) const;
  void printIpo(raw_ostream &OS) const;
  void printByFunction(raw_ostream &OS, StringRef Title,
                       IpoOptions::Phase Phase) const;

  const Module &M;
  std::vector<Remark> Remarks;
  MapVector<std::string, Caller, StringMap<unsigned>> Callers;
};

thread_local Collector *Active = nullptr;

} // namespace

static bool isAboutCall(const Remark &R) {
  return R.Arguments.contains("Callee") && R.Arguments.contains("Caller") &&
         (R.Pass == "inline" || R.Name == "FoldedCall" ||
          R.Name == "PartlyInlined" ||
          R.Pass == remarkPassName(Transformation::Inlining));
}

static std::optional<IpoOptions::Phase> phaseOf(StringRef Pass) {
  if (Pass == "inline" || Pass == Census::PassName)
    return IpoOptions::Ipo;
  if (Pass == "loop-vectorize" || Pass == "slp-vectorizer")
    return IpoOptions::Vec;
  if (Pass.starts_with("loop-"))
    return IpoOptions::Loop;
  const auto *Ours = find(TransformationNames, Pass.split("bisheng-").second);
  if (Ours == std::end(TransformationNames))
    return Pass.starts_with("bisheng-") ? std::optional(IpoOptions::Vec)
                                        : std::nullopt;
  size_t Index = Ours - TransformationNames;
  if (!loopTransformations()[Index])
    return IpoOptions::Ipo;
  using T = Transformation;
  return is_contained({T::LoopDistribute, T::RangeSplit, T::UnrollAndJam,
                       T::Interchange, T::Tile, T::Fuse, T::Skew},
                      static_cast<T>(Index))
             ? IpoOptions::Loop
             : IpoOptions::Vec;
}

bool Collector::isWanted(StringRef Pass) const {
  std::optional<IpoOptions::Phase> Phase = phaseOf(Pass);
  return Phase && Options.reportsOn(*Phase);
}

bool Collector::isChosen(StringRef Function) const {
  return Options.Routines.empty() ||
         any_of(Options.Routines, [&](StringRef Part) {
           return Function.contains(Part) ||
                  StringRef(demangle(Function)).contains(Part);
         });
}

bool Collector::handleDiagnostics(const DiagnosticInfo &Info) {
  const auto *Found = dyn_cast<DiagnosticInfoIROptimization>(&Info);
  if (!Found || Info.getSeverity() != DS_Remark)
    return Next->handleDiagnostics(Info);
  StringRef Pass = Found->getPassName();
  if (!isWanted(Pass))
    return Next->handleDiagnostics(Info);

  Remark R;
  R.Pass = Pass;
  R.Name = Found->getRemarkName();
  R.Function = Found->getFunction().getName();
  for (const auto &A : Found->getArgs())
    R.Message +=
        A.Key == "Callee" || A.Key == "Caller" ? demangle(A.Val) : A.Val;
  R.IsPassed = Found->isPassed();
  replace(R.Message, '\n', ' ');
  R.Where = fileAndLine(Found->getLocation());
  R.Line = Found->getLocation().getLine();
  for (const DiagnosticInfoOptimizationBase::Argument &A : Found->getArgs())
    R.Arguments.try_emplace(A.Key, A.Val);
  R.Arguments["Place"] = Found->getLocationStr();
  bool IsChosen =
      R.Name == "WholeProgram" || R.Name == "NotWhole" ||
      isChosen(R.Arguments.contains("Routine") ? R["Routine"] : R.Function);
  if (isAboutCall(R))
    noteCall(R);
  else if (IsChosen &&
           (R.IsPassed || Pass != "slp-vectorizer")) // It refuses every line.
    Remarks.push_back(std::move(R));

  bool IsAsked = Found->isPassed()   ? Next->isPassedOptRemarkEnabled(Pass)
                 : Found->isMissed() ? Next->isMissedOptRemarkEnabled(Pass)
                                     : Next->isAnalysisRemarkEnabled(Pass);
  return !IsAsked || Next->handleDiagnostics(Info);
}

static std::string sizesOf(const Remark &R, const Module &M) {
  auto SizeOf = [&](StringRef Role) {
    const Function *F = M.getFunction(R[Role]);
    return R.Arguments.contains((Role + "Size").str())
               ? R[(Role + "Size").str()]
           : F ? utostr(F->getInstructionCount())
               : "?";
  };
  return " (isz = " + SizeOf("Callee") + ") (sz = " + SizeOf("Caller") + ")";
}

void Collector::noteCall(const Remark &R) {
  std::string Callee = R["Callee"];
  std::string Name =
      demangle(Callee) + (R.Where.empty() ? "" : " at " + R.Where);
  Call New = {Callee, R.Where, "", R.IsPassed, R.Pass == "inline", 0};
  if (R.Name == "FoldedCall") {
    New.Text = "FOLDED TO CONSTANT: " + Name + " is " + R["Value"];
  } else if (R.Name == "NoDefinition") {
    New.Text = "EXTERN: " + Name;
  } else if (R.IsPassed) {
    New.Text = (StringRef(R.Pass).contains("partial") ? "PARTIAL INLINE: "
                                                      : "INLINE: ") +
               Name + sizesOf(R, M);
  } else {
    std::string Why = R.Arguments.contains("Reason") ? R["Reason"]
                      : R.Arguments.contains("Threshold")
                          ? "its cost of " + R["Cost"] +
                                " is not below the threshold of " +
                                R["Threshold"]
                          : R.Message;
    New.Text = "NOT INLINED: " + Name + sizesOf(R, M) + " [[" + Why + "]]";
  }
  if (auto *Known = Callers.find(Callee); Known != Callers.end())
    New.Earlier = Known->second.Calls.size();

  Caller &Holder = Callers[R["Caller"]];
  if (const Function *F = M.getFunction(R["Caller"]); F)
    Holder.Where = fileAndLine(F->getSubprogram());
  // A call that was refused may be weighed again.
  auto [Entry, IsNew] = Holder.ByPlace.try_emplace(Callee + R["Place"], 0);
  if (!IsNew) {
    Call &Old = Holder.Calls[Entry->second];
    bool IsSame =
        Old.IsUpstreams != New.IsUpstreams && Old.IsInlined == New.IsInlined;
    if ((IsSame && New.IsUpstreams) ||
        StringRef(Old.Text).starts_with("FOLDED"))
      return;
    if (IsSame || !Old.IsInlined) {
      Old = New;
      return;
    }
  }
  Entry->second = Holder.Calls.size();
  Holder.Calls.push_back(New);
}

void Collector::printList(raw_ostream &OS, StringRef Title,
                          function_ref<bool(const Remark &)> Belongs) const {
  OS << '\n' << Title << ": TOTAL(" << count_if(Remarks, Belongs) << ")\n";
  for (const Remark &R : make_filter_range(Remarks, Belongs)) {
    if (R.Name == "PromotedToStatic")
      OS << "  PROMOTED TO STATIC: " << R["Routine"];
    else if (R.Name == "DeadFunction")
      OS << "  DEAD STATIC FUNCTION: (" << R["Routine"] << ") " << R["Fact"];
    else
      OS << "  " << R.Message;
    OS << (R.Where.empty() ? "" : " [" + R.Where + "]") << '\n';
  }
}

void Collector::printWholeProgram(raw_ostream &OS) const {
  for (const Remark &R : Remarks) {
    if (R.Name != "WholeProgram")
      continue;
    OS << "\nWHOLE PROGRAM (SAFE) [EITHER METHOD]: "
       << StringRef(R["Safe"]).upper()
       << "\nWHOLE PROGRAM (SEEN) [TABLE METHOD]: "
       << StringRef(R["Seen"]).upper()
       << "\nWHOLE PROGRAM (READ) [OBJECT READER METHOD]: "
       << StringRef(R["Read"]).upper() << '\n';
  }
  for (const Remark &R : Remarks)
    if (R.Name == "NotWhole")
      OS << "  because " << R.Message << '\n';
}

void Collector::printTree(raw_ostream &OS, ArrayRef<Call> Calls,
                          unsigned Depth) const {
  for (const Call &C : Calls) {
    OS.indent(2 * Depth) << "-> " << C.Text << '\n';
    if (!C.IsInlined || !C.Earlier || Depth == DeepestTree)
      continue;
    // What the callee did not inline is weighed again in the caller.
    std::vector<Call> Inner;
    copy_if(
        ArrayRef(Callers.find(C.Callee)->second.Calls).take_front(C.Earlier),
        std::back_inserter(Inner),
        [](const Call &Each) { return Each.IsInlined; });
    printTree(OS, Inner, Depth + 1);
  }
}

void Collector::printIpo(raw_ostream &OS) const {
  auto Named = [&](StringRef Title, StringRef Name) {
    printList(OS, Title, [&](const Remark &R) {
      return R.Pass == Census::PassName && R.Name == Name;
    });
  };
  StringSet<> Listed = {Census::PassName};
  auto Of = [&](StringRef Title, std::initializer_list<Transformation> Passes) {
    SmallVector<StringRef> Names(map_range(Passes, remarkPassName));
    Listed.insert_range(Names);
    printList(OS, Title,
              [&](const Remark &R) { return is_contained(Names, R.Pass); });
  };
  printWholeProgram(OS);
  Named("FUNCTIONS PROMOTED TO STATIC", "PromotedToStatic");
  Named("ROUTINE ATTRIBUTE PROPAGATION", "Attributes");
  Named("MODREF", "ModRef");
  Named("CONSTANT PROPAGATION", "ConstantArgument");
  Of("CLASS HIERARCHY ANALYSIS", {Transformation::Devirtualize});

  OS << "\nINLINING OPTION VALUES:\n";
  auto Defined = find_if(M, [](const Function &F) { return !F.empty(); });
  InlineLimits Limits = Defined == M.end() ? pipelineSettings().Inlining
                                           : InlineLimits::of(*Defined);
  for (auto [Index, Name] : enumerate(InlineLimitNames)) {
    unsigned Value = Limits[static_cast<InlineLimit>(Index)];
    OS << "  -" << Name << ": "
       << (Value == InlineLimits::None ? "disabled" : utostr(Value)) << '\n';
  }
  for (const auto &[Name, Holder] : Callers) {
    if (!isChosen(Name))
      continue;
    OS << "\nINLINING REPORT: (" << demangle(Name) << ")"
       << (Holder.Where.empty() ? "" : " [" + Holder.Where + "]") << '\n';
    printTree(OS, Holder.Calls, 1);
  }

  Of("ALIAS ANALYSIS", {Transformation::AliasFacts});
  Of("STRUCTURE SPLITTING AND FIELD REORDERING",
     {Transformation::StructSplit, Transformation::FieldReorder});
  Of("ARRAY DIMENSION PADDING", {Transformation::ArrayPadding});
  printList(OS, "OTHER INTERPROCEDURAL OPTIMIZATIONS", [&](const Remark &R) {
    return phaseOf(R.Pass) == IpoOptions::Ipo && !Listed.contains(R.Pass);
  });
  Named("DEAD STATIC FUNCTION ELIMINATION", "DeadFunction");
}

void Collector::printByFunction(raw_ostream &OS, StringRef Title,
                                IpoOptions::Phase Phase) const {
  MapVector<StringRef, std::vector<const Remark *>> ByFunction;
  for (const Remark &R : Remarks)
    if (phaseOf(R.Pass) == Phase)
      ByFunction[R.Function].push_back(&R);
  for (auto &[Name, Own] : ByFunction) {
    OS << '\n' << Title << " REPORT: (" << demangle(Name) << ")\n";
    sortBy(Own, [](const Remark *R) { return R->Line; });
    // Inlining and unrolling make copies of a loop.
    StringSet<> Said;
    for (const Remark *R : Own)
      if (Said.insert(R->Where + R->Message).second)
        OS << "  " << R->Where << (R->Where.empty() ? "" : ": ") << R->Message
           << " [" << R->Pass << "]\n";
  }
}

void Collector::print(raw_ostream &OS) const {
  StringRef Source = M.getSourceFileName();
  OS << "OPTIMIZATION REPORT: "
     << (Source == "ld-temp.o" ? "multi-file optimizations" : Source) << '\n';
  if (Options.reportsOn(IpoOptions::Ipo))
    printIpo(OS);
  printByFunction(OS, "LOOP", IpoOptions::Loop);
  printByFunction(OS, "VECTORIZATION", IpoOptions::Vec);
  OS << '\n';
}

/// Replaces a regular file at once. A device or a pipe is simply written to.
static Error writeReport(StringRef Path, StringRef Text, bool Appends) {
  if (Path == "-" || Path == "stdout" || Path == "stderr" || Path.empty()) {
    (Path.empty() || Path == "stderr" ? errs() : outs()) << Text;
    outs().flush();
    return Error::success();
  }
  sys::fs::file_status Status;
  if (!sys::fs::status(Path, Status, /*follow=*/false) &&
      !sys::fs::is_regular_file(Status)) {
    std::error_code Failure;
    raw_fd_ostream Out(Path, Failure,
                       Appends ? sys::fs::OF_Append : sys::fs::OF_None);
    if (!Failure) {
      (Out << Text).flush();
      Failure = Out.error();
      Out.clear_error();
    }
    return Failure ? createFileError(Path, Failure) : Error::success();
  }
  auto Before = MemoryBuffer::getFile(Path);
  return writeToOutput(Path, [&](raw_ostream &OS) {
    OS << (Appends && Before ? (*Before)->getBuffer() : "") << Text;
    return Error::success();
  });
}

static Error explained(Error E) {
  return E ? createStringError("cannot write the optimization report: " +
                               toString(std::move(E)))
           : Error::success();
}

Error ipo::openReport(const IpoOptions &Options) {
  if (!Options.Reports || Options.AppendsReport)
    return Error::success();
  return explained(writeReport(Options.ReportFile, "", /*Appends=*/false));
}

void ipo::startReport(Module &M, const IpoOptions &Options) {
  if (!Options.Reports || Active)
    return;
  LLVMContext &Context = M.getContext();
  auto New =
      std::make_unique<Collector>(M, Options, Context.getDiagnosticHandler());
  Active = New.get();
  Context.setDiagnosticHandler(std::move(New), /*RespectFilters=*/true);
}

void ipo::finishReport(Module &M) {
  if (!Active)
    return;
  std::string Text;
  raw_string_ostream OS(Text);
  Active->print(OS);
  StringRef Path = Active->Options.ReportFile;
  bool HasErrors = Active->HasErrors;
  std::unique_ptr<DiagnosticHandler> Next =
      std::move(std::exchange(Active, nullptr)->Next);
  Next->HasErrors |= HasErrors;
  M.getContext().setDiagnosticHandler(std::move(Next), /*RespectFilters=*/true);

  // ThinLTO's modules finish on many threads.
  static std::mutex Writing;
  std::lock_guard Lock(Writing);
  if (Error E = explained(writeReport(Path, Text, /*Appends=*/true)))
    M.getContext().emitError(toString(std::move(E)));
}
