//===- Main.cpp - llvm-profdata, with the subcommand "translate" ----------===//
//
// Upstream's program does everything else.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Support/Files.h"
#include "compiler-rt/profile/baremetal/text.h"
#include "host/Host.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"
#include "llvm/tools/llvm-profdata/Dump.h"

using namespace llvm;
using namespace bisheng;

static constexpr StringLiteral Purpose =
    "Turn the profile text in a bare-metal program's output into a raw profile";

static cl::OptionCategory Category("Options");
static cl::opt<std::string> Input(cl::Positional, cl::Required,
                                  cl::desc("<log>"), cl::cat(Category));
static cl::opt<std::string> Output("output", cl::Required,
                                   cl::desc("The raw profile to write"),
                                   cl::value_desc("file"), cl::cat(Category));
static cl::alias ShortOutput("o", cl::desc("Alias for --output"),
                             cl::aliasopt(Output));

/// Each dump includes the earlier ones of its run, so only the last counts. Raw
/// profiles may follow each other in a file, and are then added up.
static Expected<std::string> translate(ArrayRef<Block> Blocks) {
  std::vector<Dump> Runs;
  for (const Block &Each : Blocks) {
    Expected<Dump> Next = readDump(Each);
    if (!Next)
      return Next.takeError();
    if (!Runs.empty() && Next->Number > 1 &&
        (Next->Number > Runs.back().Number ||
         (Next->Number == Runs.back().Number &&
          Next->RawProfile == Runs.back().RawProfile)))
      Runs.pop_back();
    Runs.push_back(std::move(*Next));
  }
  std::string Raw;
  for (const Dump &Run : Runs)
    Raw += Run.RawProfile;
  return Raw;
}

static int fail(const Twine &Message) {
  WithColor::error(errs(), "llvm-profdata") << Message << '\n';
  return 1;
}

static int runTranslate() {
  auto Log = MemoryBuffer::getFileOrSTDIN(Input);
  if (!Log)
    return fail(Input + ": " + Log.getError().message());
  if (sys::fs::equivalent(Input, Output))
    return fail(Input + ": the output would replace the log");
  Expected<std::vector<Block>> Blocks = readLog((*Log)->getBuffer());
  Expected<std::string> Raw = Blocks ? translate(*Blocks) : Blocks.takeError();
  if (!Raw)
    return fail(Input + ":" + toString(Raw.takeError()));
  if (Raw->empty())
    return fail(Input + ": no line has " PROFILE_TEXT_BEGIN
                        "; the program prints it when main returns or when it "
                        "calls __zcc_baremetal_profile_dump()");
  if (Error E = writeBytes(Output, *Raw))
    return fail(toString(std::move(E)));
  return 0;
}

static int runUpstream(int Argc, const char **Argv) {
  std::string Self = sys::fs::getMainExecutable(Argv[0], nullptr);
  std::string Upstream =
      sys::path::parent_path(Self).str() + "/../libexec/bisheng/llvm-profdata";
  return fail(
      "cannot run " + Upstream + ": " +
      toString(host::replaceProcess(Upstream, host::arguments(Argc, Argv))));
}

int main(int Argc, const char **Argv) {
  StringRef Command = Argc > 1 ? Argv[1] : "";
  if (is_contained({"--help", "-help", "-h"}, Command))
    (outs() << "OPEN BISHENG SUBCOMMANDS:\n\n  translate - " << Purpose
            << "\n\n")
        .flush();
  if (Command != "translate")
    return runUpstream(Argc, Argv);

  InitLLVM Init(Argc, Argv);
  cl::HideUnrelatedOptions(Category);
  Argv[1] = "llvm-profdata translate";
  cl::ParseCommandLineOptions(Argc - 1, Argv + 1, Purpose);
  return runTranslate();
}
