//===- Command.cpp - bisheng propeller ------------------------------------===//

#include "llvm/Support/WithColor.h"
#include "llvm/tools/bisheng/Commands.h"
#include "llvm/tools/bisheng/Propeller/Package.h"
#include "llvm/tools/bisheng/Propeller/Plan.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

namespace {
struct Request {
  SmallVector<StringRef, 1> Binaries, Profiles, Packages, Outputs;
};
} // namespace

static Expected<Request> parseRequest(ArrayRef<StringRef> Args) {
  Request Given;
  SmallVectorImpl<StringRef> *Values = &Given.Profiles;
  for (StringRef Arg : Args) {
    if (Arg.starts_with("-") && Arg != "-") {
      auto [Name, Value] = Arg.split('=');
      Values = StringSwitch<SmallVectorImpl<StringRef> *>(Name)
                   .Case("--binary", &Given.Binaries)
                   .Case("--profile", &Given.Profiles)
                   .Case("--package", &Given.Packages)
                   .Cases({"-o", "--output"}, &Given.Outputs)
                   .Default(nullptr);
      if (!Values)
        return failure("unknown option '{0}'", Arg);
      Arg = Value;
    }
    if (!Arg.empty())
      std::exchange(Values, &Given.Profiles)->push_back(Arg);
  }
  if (Given.Binaries.size() != 1)
    return failure("name one program or library with --binary");
  if (Given.Profiles.empty())
    return failure("name a profile with --profile");
  if (Given.Outputs.size() != 1)
    return failure("name one layout file with -o");
  if (Given.Packages.size() > 1)
    return failure("name at most one package with --package");
  std::vector<std::string> Sources;
  for (StringRef Source :
       concat<StringRef>(Given.Binaries, Given.Packages, Given.Profiles))
    append_range(Sources, filesOfRecording(Source));
  for (StringRef Source : Sources)
    if (sys::fs::equivalent(Source, Given.Outputs.front()))
      return failure("-o would overwrite the input '{0}'", Source);
  return Given;
}

static std::string change(double Before, double After) {
  double Share = Before ? After / Before - 1 : 0;
  return formatv("{0:P0} {1}", std::abs(Share), Share > 0 ? "more" : "fewer");
}

static void report(raw_ostream &OS, const Binary &Labelled, const Counts &Sum,
                   const ProgramFlow &Program, const Plan &Made) {
  const std::vector<FunctionLayout> &Functions = Made.Chosen.Functions;
  OS << formatv("samples: {0:N}, of which {1:N} ({2:P1}) matched labelled code "
                "in {3}\n",
                Sum.Samples, Program.Samples,
                double(Program.Samples) / Sum.Samples, Labelled.Path);
  if (Sum.InBinary > Program.Samples)
    OS << formatv("  {0:N} more are in its code that has no labels\n",
                  Sum.InBinary - Program.Samples);
  if (Sum.WithStacks)
    OS << formatv("  {0:N} have branch stacks\n", Sum.WithStacks);
  OS << formatv("layout: {0:N} of {1:N} functions, {2:N} of them split\n",
                Functions.size(), Labelled.Functions.size(),
                count_if(Functions, [](const auto &F) { return F.IsSplit; }));
  OS << "expected gain, in the sampled code:\n"
     << formatv("  {0} taken branches\n",
                change(Made.Before.TakenBranches, Made.After.TakenBranches));
  for (auto [Name, Count] : {std::pair("cache lines", &Costs::CacheLines),
                             std::pair("pages", &Costs::Pages)})
    OS << formatv("  {0} {1} ({2:N} to {3:N})\n",
                  change(Made.Before.*Count, Made.After.*Count), Name,
                  Made.Before.*Count, Made.After.*Count);
}

Error bisheng::runPropeller(ArrayRef<StringRef> Args) {
  Expected<Request> Given = parseRequest(Args);
  if (!Given)
    return Given.takeError();
  Expected<Binary> Labelled = Binary::open(Given->Binaries.front());
  if (!Labelled)
    return Labelled.takeError();
  for (StringRef Package : Given->Packages)
    if (Error E = findInPackage(Package, *Labelled)
                      .moveInto(Labelled->OffsetInPackage))
      return E;
  Counts Sum;
  for (StringRef Profile : Given->Profiles)
    if (Error E = readProfile(Profile, *Labelled, Sum))
      return E;

  Expected<ProgramFlow> Program = findFlow(*Labelled, Sum);
  if (!Program)
    return Program.takeError();
  if (Program->Functions.empty())
    return failure("no sample is in a part of '{0}' that was compiled with "
                   "-fpropeller-label",
                   Labelled->Path);
  errs() << formatv("laying out {0:N} functions\n", Program->Functions.size());
  Plan Made = planLayout(*Labelled, *Program);

  StringRef Output = Given->Outputs.front();
  if (Error E = writeToOutput(Output, [&](raw_ostream &OS) {
        Made.Chosen.print(OS);
        return Error::success();
      }))
    return E;
  report(Output == "-" ? errs() : outs(), *Labelled, Sum, *Program, Made);
  if (Program->Samples < FewestSamples)
    WithColor::note(errs(), "bisheng")
        << formatv("{0:N} samples are too few for a good layout; run for "
                   "longer, or sample more often\n",
                   Program->Samples);
  return Error::success();
}
