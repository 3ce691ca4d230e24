//===- Census.cpp - Remarks on what became of each function ---------------===//

#include "bisheng-passes/Analysis/WholeProgram/Census.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;
using ore::NV;

/// A remark has to belong to some function, though its subject may be gone.
static void remark(const Module &M, StringRef Subject, StringRef Name,
                   const DiagnosticLocation &At,
                   function_ref<void(OptimizationRemarkAnalysis &)> Fill) {
  const Function *Home = M.getFunction(Subject);
  if (!Home || Home->empty())
    Home = M.getFunction("main");
  if (!Home || Home->empty()) {
    auto Defined = find_if(M, [](const Function &F) { return !F.empty(); });
    if (Defined == M.end())
      return;
    Home = &*Defined;
  }
  OptimizationRemarkAnalysis Remark(Census::PassName, Name, At, &Home->front());
  Fill(Remark);
  M.getContext().diagnose(Remark);
}

std::string ipo::fileAndLine(const DiagnosticLocation &At) {
  if (!At.isValid() || !At.getLine())
    return "";
  SmallString<128> Path(At.getAbsolutePath()), Here;
  if (!sys::fs::current_path(Here))
    sys::path::replace_path_prefix(Path, (Here + "/").str(), "");
  return (sys::path::remove_leading_dotslash(Path) + ":" + Twine(At.getLine()))
      .str();
}

static NV routine(StringRef Name) { return {"Routine", demangle(Name)}; }

bool Census::isWanted(const LLVMContext &Context) {
  return Context.getLLVMRemarkStreamer() ||
         Context.getDiagHandlerPtr()->isAnalysisRemarkEnabled(PassName);
}

void Census::noteFile(const Module &Source) {
  ++Files;
  for (const Function &F : Source) {
    if (F.isDeclaration() || !F.hasExternalLinkage())
      continue;
    Routine &R = Routines[F.getName().str()];
    R.File = Source.getSourceFileName();
    R.WasExternal = true;
  }
}

void Census::remarkOnWholeProgram(const Module &M, Surroundings *Around) const {
  bool IsRead = Around, IsSeen = Around, IsSafe = Around;
  auto Object = [&](bool &Verdict, StringRef Symbol, const Twine &Why) {
    Verdict = false;
    remark(M, "", "NotWhole", {}, [&](auto &R) {
      if (!Symbol.empty())
        R << "'" << NV("Symbol", demangle(Symbol)) << "' ";
      R << NV("Reason", Why.str());
    });
  };
  if (!Around) {
    Object(IsRead, "", "one file is compiled on its own");
  } else {
    std::string Option = Around->exportingOption();
    if (!Option.empty())
      Object(IsSafe, "", Option + " lets other programs see the symbols");
    for (const std::string &File : Around->unseenObjects())
      Object(IsRead, "", File + " was not compiled with -ipo");
    for (const GlobalValue &Symbol : M.global_values()) {
      StringRef Name = Symbol.getName();
      if (Symbol.hasLocalLinkage() || Name == "main" ||
          Name.starts_with("llvm."))
        continue;
      if (Symbol.isDeclarationForLinker()) {
        if (std::string File = Around->definerOf(Name); !File.empty())
          Object(IsSeen, Name, "is defined in " + File);
      } else if (std::string File = Around->userOf(Name); !File.empty()) {
        Object(IsSafe, Name, "is used by " + File);
      } else if (File = Around->scriptNaming(Name); !File.empty()) {
        Object(IsSafe, Name, "is named by " + File);
      } else if (Option.empty() && Symbol.hasExternalLinkage()) {
        Object(IsSafe, Name,
               "is kept by an attribute, an option or a system library");
      }
    }
  }
  remark(M, "", "WholeProgram", {}, [&](auto &R) {
    R << "whole program: safe " << NV("Safe", IsSafe && IsSeen && IsRead)
      << ", seen " << NV("Seen", IsSeen) << ", read "
      << NV("Read", IsRead && IsSeen) << "; files " << NV("Files", Files);
  });
}

void Census::begin(Module &M, Surroundings *Around) {
  remarkOnWholeProgram(M, Around);
  for (Function &F : M) {
    if (F.isDeclarationForLinker())
      continue;
    std::string Name = F.getName().str();
    // The copies of an inline function are no routines of the user's to miss.
    if (!F.hasLinkOnceLinkage()) {
      Routine &Known = Routines[Name];
      Known.At = F.getSubprogram();
      if (Known.WasExternal && F.hasLocalLinkage())
        remark(M, Name, "PromotedToStatic", Known.At,
               [&](auto &R) { R << routine(Name) << " is made static"; });
    }
    for (Argument &A : F.args())
      Values.push_back({&A, Name, "", A.getArgNo() + 1, F.getSubprogram()});
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && !Call->use_empty() && Call->getCalledFunction() &&
          !Call->getCalledFunction()->isDeclaration())
        Values.push_back({Call, Name,
                          Call->getCalledFunction()->getName().str(), 0,
                          I.getDebugLoc()});
  }
}

static std::string modRefOf(MemoryEffects Effects) {
  auto Reach = [&](ModRefInfo Kind) {
    auto Has = [&](MemoryEffects Part) {
      return isModOrRefSet(Part.getModRef() & Kind);
    };
    return !Has(Effects)                                       ? "nothing"
           : Has(Effects.getWithoutLoc(IRMemLocation::ArgMem)) ? "other memory"
                                                               : "arguments";
  };
  return ("MOD " + Twine(Reach(ModRefInfo::Mod)) + ", REF " +
          Reach(ModRefInfo::Ref))
      .str();
}

void Census::noteAttributes(const Module &M) {
  for (const Function &F : M) {
    auto *Known = Routines.find(F.getName().str());
    if (F.isDeclaration() || Known == Routines.end())
      continue;
    SmallVector<StringRef> Names;
    for (Attribute::AttrKind Kind :
         {Attribute::NoUnwind, Attribute::NoRecurse, Attribute::NoReturn,
          Attribute::WillReturn, Attribute::NoFree, Attribute::NoSync})
      if (F.hasFnAttribute(Kind))
        Names.push_back(Attribute::getNameFromAttrKind(Kind));
    if (F.getCallingConv() == CallingConv::Fast)
      Names.push_back("arguments in registers");
    Known->second.Attributes = join(Names, ", ");
    Known->second.Memory = modRefOf(F.getMemoryEffects());
  }
}

void Census::afterConstantPropagation(const Module &M) {
  noteAttributes(M);
  for (const Watched &W : std::exchange(Values, {})) {
    auto *Folded = dyn_cast_or_null<Constant>(W.Now);
    if (!Folded || isa<UndefValue>(Folded))
      continue;
    std::string Text;
    raw_string_ostream OS(Text);
    if (isa<GlobalValue>(Folded))
      OS << demangle(Folded->getName());
    else
      Folded->printAsOperand(OS, /*PrintType=*/false);
    remark(M, W.Holder, W.Argument ? "ConstantArgument" : "FoldedCall", W.At,
           [&](auto &R) {
             if (W.Argument)
               R << "argument " << NV("Argument", W.Argument) << " of "
                 << routine(W.Holder);
             else
               R << "the result of " << NV("Callee", W.Callee) << " in "
                 << NV("Caller", W.Holder);
             R << " is always " << NV("Value", Text);
           });
  }
}

void Census::end(const Module &M) {
  noteAttributes(M);
  for (const auto &[Name, Known] : Routines) {
    auto Say = [&, Name = StringRef(Name), At = Known.At](StringRef Kind,
                                                          StringRef Fact) {
      if (!Fact.empty())
        remark(M, Name, Kind, At, [&](auto &R) {
          R << routine(Name) << ": " << NV("Fact", Fact);
        });
    };
    Say("Attributes", Known.Attributes);
    Say("ModRef", Known.Memory);
    if (!M.getNamedValue(Name))
      Say("DeadFunction", Known.Memory.empty() && !Known.File.empty()
                              ? "never called; it is in " + Known.File
                              : "no call of it is left");
  }
  Routines.clear();
}
