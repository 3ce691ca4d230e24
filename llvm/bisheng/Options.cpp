//===- Options.cpp - The options that we add to Clang's and lld's ---------===//

#include "llvm/bisheng/Options.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace bisheng;

namespace {

/// Which programs read an option.
enum class Scope { Driver, Compile, Switch, Everywhere, Linker };

struct Option {
  /// Ends in '=' if it takes a value, which may also be the next word.
  StringLiteral Spelling;
  Scope Where;
  /// Empty if the row before describes this option too.
  StringLiteral Help;
  void (*Apply)(Options &, StringRef Value);
  /// What the manual shows, if not the spelling. "<N>" at its end stands for
  /// digits that follow the spelling at once.
  StringLiteral Synopsis = "";

  bool isReadBy(Program Reader) const {
    switch (Where) {
    case Scope::Driver:
      return Reader == Program::Driver;
    case Scope::Compile:
      return Reader != Program::Linker;
    case Scope::Switch:
    case Scope::Everywhere:
      return true;
    case Scope::Linker:
      return Reader == Program::Linker;
    }
    llvm_unreachable("unknown scope");
  }

  bool takesValue() const { return Spelling.ends_with("="); }

  bool lacksValue(StringRef Argument) const {
    return takesValue() && Argument == Spelling.drop_back();
  }

  bool matches(StringRef Argument) const {
    if (Synopsis.ends_with("<N>"))
      return Argument.consume_front(Spelling) && !Argument.empty() &&
             isDigit(Argument.front());
    return takesValue() ? Argument.starts_with(Spelling) || lacksValue(Argument)
                        : Argument == Spelling;
  }

  StringRef synopsis() const { return Synopsis.empty() ? Spelling : Synopsis; }
};

} // namespace

template <Transformation T, bool On> static void turn(Options &O, StringRef) {
  O.Off[static_cast<size_t>(T)] = !On;
}

template <InlineLimit Which> static void limit(Options &O, StringRef Value) {
  if (unsigned Number = 0; Value.getAsInteger(10, Number))
    O.reject("expected a whole number from 0 to " + Twine(InlineLimits::None));
  else
    O.Inlining.set(Which, Number);
}

template <InlineLimit Which> static void lift(Options &O, StringRef) {
  O.Inlining.set(Which, InlineLimits::None);
}

static void takeJobCount(Options &O, StringRef Count) {
  O.JobCount = Count;
  if (!get_threadpool_strategy(Count))
    O.reject("expected a number of jobs, or 'all'");
}

/// GNU parallel hands a host to a shell, and ssh takes a dash for an option.
static void takeHosts(Options &O, StringRef Hosts) {
  static const Regex Login("^([0-9]+/)?(:|([[:alnum:]_][[:alnum:]_.-]*@)?"
                           "([[:alnum:]_][[:alnum:]_.-]*(:[0-9]+)?|[[:xdigit:]]"
                           "*:[[:xdigit:]]*:[[:xdigit:]:]*|"
                           "\\[[[:xdigit:]:]+](:[0-9]+)?))$");
  O.Hosts = Hosts;
  for (StringRef Host : split(Hosts, ','))
    if (!Login.match(Host))
      return O.reject("'" + Host +
                      "' is not [jobs/][user@]host[:port]; an ssh command goes "
                      "in PARALLEL_SSH");
}

static void takeInlineLevel(Options &O, StringRef Level) {
  O.InlineLevel = StringSwitch<const char *>(Level)
                      .Case("0", "-fno-inline-functions")
                      .Case("1", "-finline-hint-functions")
                      .Case("2", "-finline-functions")
                      .Default(nullptr);
  if (!O.InlineLevel)
    O.reject("expected 0, 1 or 2");
}

#define BISHENG_INLINE_LIMIT(Id, Name, Help)                                   \
  {"-inline-" Name "=", Scope::Everywhere, Help, limit<InlineLimit::Id>,       \
   "-inline-" Name "=<n>"},                                                    \
  {                                                                            \
    "-no-inline-" Name, Scope::Everywhere, "", lift<InlineLimit::Id>           \
  }

static void generateInParts(Options &O, StringRef Count) {
  constexpr unsigned MostParts = 4096;
  O.Ipo.AcrossFiles = true;
  O.Ipo.PartForEachFile = false;
  if (Count.getAsInteger(10, O.Ipo.Parts) || O.Ipo.Parts > MostParts)
    O.reject("expected a number of parts from 0 to " + Twine(MostParts));
}

template <IpoOptions::Stage Last> static void stopAt(Options &O, StringRef) {
  O.Ipo.AcrossFiles = true;
  O.Ipo.StopsAt = Last;
}

static void limitThreads(Options &O, StringRef Count) {
  if (Count.getAsInteger(10, O.Ipo.Jobs) || !O.Ipo.Jobs)
    O.reject("expected a number of jobs from 1");
}

static void report(Options &O, StringRef Level) {
  O.Ipo.Reports = Level != "0";
  if (!is_contained({"", "0", "1", "2", "3", "4", "5", "min", "med", "max"},
                    Level))
    O.reject("expected a level from 0 to 5");
}

static void reportOn(Options &O, StringRef Phases) {
  O.Ipo.Reports = true;
  for (StringRef Name : split(Phases, ',')) {
    unsigned Phase = StringSwitch<unsigned>(Name)
                         .Cases({"ipo", "ipo_inl"}, IpoOptions::Ipo)
                         .Cases({"loop", "hlo"}, IpoOptions::Loop)
                         .Cases({"vec", "hpo"}, IpoOptions::Vec)
                         .Cases({"cg", "ecg", "ilo", "offload", "openmp", "par",
                                 "pgo", "tcollect"},
                                IpoOptions::Other)
                         .Case("all", IpoOptions::All)
                         .Default(0);
    if (!Phase)
      return O.reject("expected ipo, loop, vec or all");
    O.Ipo.Phases |= Phase;
  }
}

static void reportTo(Options &O, StringRef File) {
  O.Ipo.Reports = true;
  O.Ipo.ReportFile = File;
}

static void reportOnRoutines(Options &O, StringRef Parts) {
  O.Ipo.Reports = true;
  append_range(O.Ipo.Routines, split(Parts, ','));
}

static void reportOnVectors(Options &O, StringRef Level) {
  if (Level.size() > 1 || Level.find_first_not_of("01234567") == 0)
    O.reject("expected a level from 0 to 7");
  else if (Level != "0")
    reportOn(O, "vec");
}

/// Intel's later compilers put a q before each of these.
#define BISHENG_REPORT_OPTION(Rest, Help, Apply, Value)                        \
  {"-opt-report" Rest, Scope::Everywhere, Help, Apply,                         \
   "-[q]opt-report" Rest Value},                                               \
  {                                                                            \
    "-qopt-report" Rest, Scope::Everywhere, "", Apply,                         \
        "-qopt-report" Rest Value                                              \
  }

static constexpr Option Table[] = {
    {"-fbisheng", Scope::Switch, "Every transformation below",
     [](Options &O, StringRef) { O.Off.reset(); }, "-f[no-]bisheng"},
    {"-fno-bisheng", Scope::Switch, "",
     [](Options &O, StringRef) { O.Off.set(); }},
#define BISHENG_TRANSFORMATION(Id, Name, Help)                                 \
  {"-fbisheng-" Name, Scope::Switch, Help, turn<Transformation::Id, true>,     \
   "-f[no-]bisheng-" Name},                                                    \
      {"-fno-bisheng-" Name, Scope::Switch, "",                                \
       turn<Transformation::Id, false>},
#include "bisheng-passes/Support/Transformations.def"
    {"-fno-bisheng-in=", Scope::Compile,
     "Turn every transformation off in the functions of these symbols",
     [](Options &O, StringRef Names) {
       append_range(O.PlainFunctions, split(Names, ','));
     },
     "-fno-bisheng-in=<symbol>,..."},
    {"-fbisheng-value-guards", Scope::Compile,
     "Let loops branch on data that the source does not; not for constant-time "
     "code",
     [](Options &O, StringRef) { O.AllowsValueGuards = true; },
     "-f[no-]bisheng-value-guards"},
    {"-fno-bisheng-value-guards", Scope::Compile, "",
     [](Options &O, StringRef) { O.AllowsValueGuards = false; }},
    BISHENG_INLINE_LIMIT(Factor, "factor",
                         "Scale the inliner's upper limits, in percent"),
    BISHENG_INLINE_LIMIT(MinSize, "min-size",
                         "Inline every function of up to this size"),
    BISHENG_INLINE_LIMIT(MaxSize, "max-size",
                         "Inline no function above this size"),
    BISHENG_INLINE_LIMIT(MaxTotalSize, "max-total-size",
                         "Grow no function past this size by inlining"),
    BISHENG_INLINE_LIMIT(MaxPerRoutine, "max-per-routine",
                         "Inline at most this many calls into one function"),
    BISHENG_INLINE_LIMIT(MaxPerCompile, "max-per-compile",
                         "Inline at most this many calls in one module"),
    {"-fapp-library", Scope::Everywhere,
     "Build a shared library with few exports, ThinLTO and no unused code",
     [](Options &O, StringRef) { O.AppLibrary = true; }, "-f[no-]app-library"},
    {"-fno-app-library", Scope::Everywhere, "",
     [](Options &O, StringRef) { O.AppLibrary = false; }},
    {"-fprofile-probes", Scope::Compile,
     "With -fprofile-generate, also measure loops' counts and strides, and how "
     "predictable branches are",
     [](Options &O, StringRef) { O.ProfileProbes = true; }},
    {"-fprofile-root=", Scope::Compile,
     "Let a profile outlive a move of the source, which is in this folder",
     [](Options &O, StringRef Folder) { O.ProfileRoot = Folder; },
     "-fprofile-root=<folder>"},
    {"-fpropeller-label", Scope::Everywhere,
     "Add the labels with which 'bisheng propeller' reads a profile",
     [](Options &O, StringRef) { O.PropellerLabels = true; }},
    {"-fpropeller-optimize=", Scope::Everywhere,
     "Lay the code out as this output of 'bisheng propeller' says",
     [](Options &O, StringRef Path) { O.PropellerLayout = Path; },
     "-fpropeller-optimize=<layout>"},
    {"-fno-propeller", Scope::Everywhere, "Cancel the two options above",
     [](Options &O, StringRef) {
       O.PropellerLabels = false;
       O.PropellerLayout = "";
     }},
    {"-flto-hosts=", Scope::Everywhere,
     "Run ThinLTO's jobs on these hosts, over SSH", takeHosts,
     "-flto-hosts=<host>,..."},
    {"-fprefetch-code", Scope::Everywhere,
     "Let an LTO link prefetch code, which has shown no gain so far",
     [](Options &O, StringRef) { O.PrefetchesCode = true; }},
    {"-flto-jobs=", Scope::Compile,
     "As Clang's, but a compile passes it on to a link that has none",
     takeJobCount, "-flto-jobs=<n>"},
    {"-ip", Scope::Everywhere, "Optimize across the functions of each file",
     [](Options &O, StringRef) { O.Ipo.WithinFile = true; }, "-[no-]ip"},
    {"-no-ip", Scope::Everywhere, "",
     [](Options &O, StringRef) { O.Ipo.WithinFile = false; }},
    {"-ipo", Scope::Everywhere, "Optimize across files, at the link",
     [](Options &O, StringRef) { O.Ipo.AcrossFiles = true; }, "-[no-]ipo"},
    {"-no-ipo", Scope::Everywhere, "",
     [](Options &O, StringRef) { O.Ipo.AcrossFiles = false; }},
    {"-ipo", Scope::Everywhere, "-ipo, generating code in this many parts",
     generateInParts, "-ipo<N>"},
    {"-ipo-separate", Scope::Everywhere,
     "-ipo, generating code in a part for each source file",
     [](Options &O, StringRef) {
       generateInParts(O, "0");
       O.Ipo.PartForEachFile = true;
     }},
    {"-ipo-c", Scope::Everywhere,
     "-ipo, writing one object, by default ipo_out.o",
     stopAt<IpoOptions::Object>},
    {"-ipo-S", Scope::Everywhere,
     "-ipo, writing one assembly file, by default ipo_out.s",
     stopAt<IpoOptions::Assembly>},
    {"-ipo-jobs", Scope::Everywhere,
     "Generate a link's code on at most this many threads", limitThreads,
     "-ipo-jobs<N>"},
    {"-ipo-jobs=", Scope::Everywhere, "", limitThreads},
    {"-inline-level=", Scope::Everywhere,
     "Inline nothing (0), what is declared inline (1) or anything (2)",
     takeInlineLevel, "-inline-level=<n>"},
    BISHENG_REPORT_OPTION("",
                          "Report what was optimized, and why the rest was not",
                          report, "[=<level>]"),
    BISHENG_REPORT_OPTION("=", "", report, ""),
    BISHENG_REPORT_OPTION("", "", report, "<N>"),
    BISHENG_REPORT_OPTION("-level=", "", report, ""),
    BISHENG_REPORT_OPTION(
        "-phase=", "Report on these of ipo, loop, vec and all (default: all)",
        reportOn, "<a,b>"),
    BISHENG_REPORT_OPTION(
        "-routine=", "Report on the functions whose names hold one of these",
        reportOnRoutines, "<a,b>"),
    BISHENG_REPORT_OPTION(
        "-file=", "Report to this file, not to standard error", reportTo,
        "<file>"),
    BISHENG_REPORT_OPTION(
        "-stdout", "Report to standard output",
        [](Options &O, StringRef) { reportTo(O, "stdout"); }, ""),
    BISHENG_REPORT_OPTION(
        "-append", "Keep what the report's file holds already",
        [](Options &O, StringRef) { O.Ipo.AppendsReport = true; }, ""),
    {"-vec-report", Scope::Everywhere,
     "-opt-report-phase=vec, unless the level is 0", reportOnVectors,
     "-vec-report[<level>]"},
    {"-vec-report=", Scope::Everywhere, "", reportOnVectors},
    {"-vec-report", Scope::Everywhere, "", reportOnVectors, "-vec-report<N>"},
    {"-fkeep-pointer-overflow-checks", Scope::Compile,
     "Do not optimize away a test such as p + n < p (default for OHOS)",
     [](Options &O, StringRef) { O.KeepPointerOverflowChecks = true; },
     "-f[no-]keep-pointer-overflow-checks"},
    {"-fno-keep-pointer-overflow-checks", Scope::Compile, "",
     [](Options &O, StringRef) { O.KeepPointerOverflowChecks = false; }},
    {"-iclang", Scope::Compile,
     "At -O0, recompile only the functions that changed",
     [](Options &O, StringRef) { O.IClang = true; }},
    {"--gnu-ld=", Scope::Linker,
     "Take GNU ld's defaults, and run this program for a link that lld refuses",
     [](Options &O, StringRef Path) { O.GnuLd = Path; }, "--gnu-ld=<program>"},
    {"--no-gnu-ld", Scope::Linker,
     "Cancel that, which the driver asks for on Linux",
     [](Options &O, StringRef) { O.GnuLd = ""; }},
    {"-qipo", Scope::Linker, "",
     [](Options &O, StringRef) { O.Ipo.AcrossFiles = true; }},
    {"-qnoipo", Scope::Linker, "",
     [](Options &O, StringRef) { O.Ipo.AcrossFiles = false; }},
    {"--code-sign", Scope::Linker,
     "Self-sign the output, as HarmonyOS PCs require",
     [](Options &O, StringRef) { O.CodeSign = true; }, "--[no-]code-sign"},
    {"--no-code-sign", Scope::Linker, "",
     [](Options &O, StringRef) { O.CodeSign = false; }},
    {"--native-tls", Scope::Linker,
     "Under -fapp-library, emulate TLS only if another file could tell",
     [](Options &O, StringRef) { O.NativeTls = true; }, "--[no-]native-tls"},
    {"--no-native-tls", Scope::Linker, "",
     [](Options &O, StringRef) { O.NativeTls = false; }},
    {"--ohos-weak-library=", Scope::Linker,
     "Let the output load on a device that lacks this library",
     [](Options &O, StringRef Name) { O.WeakLibraries.push_back(Name); },
     "--ohos-weak-library=<libX.so>"},
    {"--reorder-affine-globals", Scope::Linker,
     "Accepted for OpenHarmony's builds; has no effect",
     [](Options &, StringRef) {}},
    {"--profile-signal=", Scope::Linker,
     "The signal that dumps profiles, or none (default: USR2)",
     [](Options &O, StringRef Name) { O.ProfileSignal = Name; },
     "--profile-signal=<signal>"},
    {"--help-bisheng", Scope::Driver, "Print the reference for these options",
     [](Options &O, StringRef) { O.PrintReference = true; }},
};

static const Option *findOption(StringRef Argument, Program Reader) {
  const Option *Found = find_if(Table, [&](const Option &Row) {
    return Row.matches(Argument) && Row.isReadBy(Reader);
  });
  return Found == std::end(Table) ? nullptr : Found;
}

bool Options::isOurs(StringRef Argument, Program Reader) {
  return findOption(Argument, Reader);
}

bool Options::joinValue(SmallVectorImpl<const char *> &Line, size_t Index,
                        Program Reader) {
  static BumpPtrAllocator Joined;
  const Option *Row = findOption(Line[Index], Reader);
  if (!Row || !Row->lacksValue(Line[Index]) || Index + 1 == Line.size() ||
      !Line[Index + 1] || Line[Index + 1][0] == '-')
    return false;
  Line[Index] =
      StringSaver(Joined).save(Row->Spelling + Line[Index + 1]).data();
  Line.erase(Line.begin() + Index + 1);
  return true;
}

bool Options::take(const char *Argument, Program Reader) {
  const Option *Row = findOption(Argument, Reader);
  if (!Row)
    return false;
  Taken.push_back(Argument);
  StringRef Value = StringRef(Argument).substr(Row->Spelling.size());
  if (Row->takesValue() && Value.empty())
    reject("it needs a value");
  else
    Row->Apply(*this, Value);
  return true;
}

bool Options::mayBeIntels(StringRef Argument) {
  return Argument.size() > 2 && Argument[0] == '-' &&
         StringRef("oue").contains(Argument[1]);
}

bool Options::refuseIfIntels(StringRef Argument) {
  static const Regex Names(
      "^-(opt[-_]|openmp|offload|old[-_]|onetrip$|override-limits$|"
      "unroll($|[-=0-9])|use-(asm|intel|msasm)|early-template-check$)");
  if (!mayBeIntels(Argument) || !Names.match(Argument))
    return false;
  refuse(Argument);
  return true;
}

void Options::refuse(StringRef Argument) {
  Problems.push_back(
      ("Intel's option '" + Argument + "' is not supported").str());
}

void Options::reject(const Twine &Why) {
  Problems.push_back(
      ("invalid argument '" + Twine(Taken.back()) + "': " + Why).str());
}

bool Options::check(StringRef Tool) const {
  for (const std::string &Problem : Problems)
    WithColor::error(errs(), Tool) << Problem << '\n';
  return Problems.empty();
}

void Options::append(const Options &Later) {
  for (const char *Argument : Later.Taken)
    take(Argument, Program::Driver);
  for (const std::string &Problem : Later.Problems)
    if (!is_contained(Problems, Problem))
      Problems.push_back(Problem);
}

SmallVector<const char *> Options::forwardedTo(Program Reader) const {
  return to_vector(make_filter_range(
      Taken, [&](const char *Argument) { return isOurs(Argument, Reader); }));
}

void bisheng::printOptionHelp(raw_ostream &OS, Program Reader) {
  constexpr unsigned SynopsisWidth = 36;
  OS << "\nOPEN BISHENG OPTIONS:\n";
  for (const Option &Row : Table)
    if (!Row.Help.empty() && Row.isReadBy(Reader))
      OS << "  " << left_justify(Row.synopsis(), SynopsisWidth) << ' '
         << Row.Help << '\n';
}

static void printReferenceTable(raw_ostream &OS, Scope Where) {
  OS << "\n| Option | Meaning |\n|---|---|\n";
  for (const Option &Row : Table)
    if (!Row.Help.empty() && Row.Where == Where)
      OS << "| `" << Row.synopsis() << "` | " << Row.Help << " |\n";
}

void bisheng::printOptionReference(raw_ostream &OS) {
  OS << R"(# Options

<!-- Generated: build/bin/clang --help-bisheng > docs/options.md -->

`clang` and `ld.lld` take the options of Clang 22 and lld 22, and those on this
page. Ours work in response files and configuration files too. A value follows
its option after `=`, or as the next word.

## Defaults that differ from Clang 22's

| Default | To get Clang 22's |
|---|---|
| Floating-point contraction is off. `-ffp-contract=on` or `fast`, `-ffp-model=` and `-ffast-math` turn it on | `-ffp-contract=on` |
| Links use our `ld.lld`, and GNU ld only [for what that refuses](linking.md) | `-fuse-ld=ld` |
| The transformations below are on | `-fno-bisheng` |

OHOS targets have [more defaults](ohos-defaults.md).

## Transformations

All are on at `-O2` and `-O3`. They are off at every other level, and those
for vector code with `-fno-vectorize`. The last switch wins, so `-fno-bisheng -fbisheng-<name>` leaves
one on. `-Rpass=bisheng` reports what they did, and `-Rpass-missed=bisheng` why
they declined.

With LTO, a transformation is off in a function if it was off in the function's
compile or is off in the link. A function that inlines a loop takes on the
switches that were off for that loop.
)";
  printReferenceTable(OS, Scope::Switch);
  OS << "\n## Compiler and linker\n";
  printReferenceTable(OS, Scope::Everywhere);
  OS << "\n## Compiler\n";
  printReferenceTable(OS, Scope::Compile);
  OS << "\n## Linker\n\nPass these through the driver with `-Wl,`.\n";
  printReferenceTable(OS, Scope::Linker);
  OS << "\n## Driver\n";
  printReferenceTable(OS, Scope::Driver);
  OS << R"(
## Environment

| Variable | Meaning |
|---|---|
| `BISHENG_FLAGS_FIRST`, `BISHENG_FLAGS_LAST` | Options that go before and after those of each command line, quoted as in a response file. They are never reported as unused. ccache does not see them |
| `BISHENG_CHANGE_LOG` | A file to which each change adds a line: the transformation, and the function's symbol. Each optimized function also adds one, with `-` for a transformation |
)";
}
