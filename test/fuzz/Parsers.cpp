//===- Parsers.cpp - libFuzzer's way into each of our parsers -------------===//
//
// Usage: bisheng-fuzz --parser=NAME [libFuzzer's options] [inputs]
//
// utils/fuzz prepares the folder that this works in. Any input may be
// refused; none may crash, hang, or take memory out of proportion.
//
//===----------------------------------------------------------------------===//

#include "lld/bisheng/Scripts.h"
#include "llvm/Support/Format.h"
#include "llvm/tools/bisheng/Propeller/Plan.h"
#include "llvm/tools/bisheng/Record.h"
#include "llvm/tools/llvm-profdata/Dump.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

static const char *saved(StringRef Bytes, const char *Name = "input") {
  // A file system may flush a file that is truncated, which is slow.
  std::error_code Code = sys::fs::remove(Name);
  raw_fd_ostream(Name, Code) << Bytes;
  cantFail(errorCodeToError(Code));
  return Name;
}

static void fuzzProfileText(StringRef Bytes) {
  if (auto Blocks = expectedToOptional(readLog(Bytes)))
    for (const bisheng::Block &Each : *Blocks)
      consumeError(readDump(Each).takeError());
}

/// What lies behind the text's checksums, which mutations seldom get past.
static void fuzzProfileBlock(StringRef Bytes) {
  consumeError(readDump({1, 1, arrayRefFromStringRef(Bytes)}).takeError());
}

static std::string textOf(const Layout &Given) {
  std::string Text;
  raw_string_ostream OS(Text);
  Given.print(OS);
  return Text;
}

static void checkReadsBack(const Layout &Given) {
  std::string Text = textOf(Given);
  if (textOf(cantFail(Layout::parse(Text))) != Text)
    reportFatalInternalError("a layout changes when it is written and read");
}

static void fuzzLayout(StringRef Bytes) {
  auto Text = expectedToOptional(readLayoutFile(saved(Bytes)));
  if (!Text)
    return;
  Layout Read = cantFail(Layout::parse(*Text));
  for (const FunctionLayout &F : Read.Functions)
    if (Read.candidates("unknown.c", F.Name).empty() &&
        !is_contained(Read.Sources, "unknown.c"))
      reportFatalInternalError("a layout loses a function");
  checkReadsBack(Read);
}

static void layOut(const Binary &Labelled, StringRef Profile) {
  Counts Sum;
  if (errorToBool(readProfile(Profile, Labelled, Sum)))
    return;
  auto Program = expectedToOptional(findFlow(Labelled, Sum));
  if (Program && !Program->Functions.empty())
    checkReadsBack(planLayout(Labelled, *Program).Chosen);
}

static void fuzzSamples(StringRef Bytes) {
  static const Binary Labelled = cantFail(Binary::open("libapp.so"));
  layOut(Labelled, saved(Bytes));
}

static void fuzzLabels(StringRef Bytes) {
  if (auto Labelled = expectedToOptional(Binary::open(saved(Bytes))))
    layOut(*Labelled, "stacks.data");
}

static void fuzzScript(StringRef Bytes) {
  BumpPtrAllocator Strings;
  Scripts Read;
  Read.load(LinkInputs({"ld.lld", "-T", saved(Bytes)}, Strings));
  Read.replaceAlignWithInput();
  Read.pathNaming("counter");
  consumeError(Read.placeProfileSections());
}

static void fuzzRecord(StringRef Bytes) {
  saved(Bytes, Record::FileName);
  consumeError(Record::read(".").takeError());
}

static void (*Chosen)(StringRef);

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature.
extern "C" int LLVMFuzzerInitialize(int *Argc, char ***Argv) {
  Chosen =
      StringSwitch<decltype(Chosen)>(*Argc > 1 ? (*Argv)[1] : "")
          .Case("--parser=profile-text", fuzzProfileText)
          .Case("--parser=profile-block", fuzzProfileBlock)
          .Case("--parser=layout", fuzzLayout)
          .Cases({"--parser=perf-data", "--parser=perf-script"}, fuzzSamples)
          .Case("--parser=labels", fuzzLabels)
          .Case("--parser=linker-script", fuzzScript)
          .Case("--parser=install-record", fuzzRecord)
          .Default(nullptr);
  if (!Chosen)
    reportFatalUsageError("name a parser first; see utils/fuzz");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  Chosen({Data, Size});
  return 0;
}
