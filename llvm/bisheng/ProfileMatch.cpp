//===- ProfileMatch.cpp - How well a profile fits a program ---------------===//
//
// A record is text, so that "ld -r" may join several:
//
//   P <all the profile's counts> <the name of its file>
//   M <counts> <function>      matched
//   C <counts> <function>      changed since it was profiled
//   A 0 <function>             absent from the profile
//
//===----------------------------------------------------------------------===//

#include "llvm/bisheng/ProfileMatch.h"
#include "bisheng-passes/Profile/Passes.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/ProfileData/InstrProfReader.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace bisheng;

/// Where a function has several copies, the last of these in the alphabet wins.
static constexpr char Absent = 'A', Changed = 'C', Matched = 'M';
static constexpr char Heading = 'P';

/// With fewer, start-up code outweighs the program's work.
static constexpr uint64_t FewestCounts = 1000;

/// The sum of the counts under \p Name, whatever code they were for.
static std::optional<uint64_t> countsOf(StringRef Name,
                                        IndexedInstrProfReader &Reader) {
  constexpr uint64_t UnusedHash = 0x0BAD'0BAD'0BAD'0BAD;
  uint64_t Sum = 0;
  auto Found = Reader.getInstrProfRecord(Name, UnusedHash, "", &Sum);
  if (InstrProfError::take(Found.takeError()).first !=
      instrprof_error::hash_mismatch)
    return std::nullopt;
  return Sum;
}

PreservedAnalyses RecordProfileMatchPass::run(Module &M,
                                              ModuleAnalysisManager &) const {
  // A fat object goes through the inliner twice.
  if (M.getNamedValue(ProfileRecordName))
    return PreservedAnalyses::all();
  auto Opened = expectedToOptional(
      IndexedInstrProfReader::create(ProfilePath, *vfs::getRealFileSystem()));
  if (!Opened || (*Opened)->hasMemoryProfile())
    return PreservedAnalyses::all();
  IndexedInstrProfReader &Reader = **Opened;

  std::string Text = formatv("{0} {1} {2}\n", Heading,
                             Reader.getSummary(/*UseCS=*/false).getTotalCount(),
                             sys::path::filename(ProfilePath));
  for (const llvm::Function &F : M) {
    if (F.isDeclarationForLinker() || F.hasFnAttribute(Attribute::NoProfile))
      continue;
    // The front end leaves the name that it used in metadata.
    std::string Name = Reader.isIRLevelProfile()
                           ? getIRPGOFuncName(F)
                           : getPGOFuncName(F, /*InLTO=*/true);
    std::optional<uint64_t> Counts = countsOf(Name, Reader);
    char State = F.getEntryCount() ? Matched : Counts ? Changed : Absent;
    uint64_t Probed = countsOf(Name + ProbesSuffix.str(), Reader).value_or(0);
    Text += formatv("{0} {1} {2}\n", State, Counts.value_or(0) + Probed, Name);
  }

  Constant *Bytes =
      ConstantDataArray::getString(M.getContext(), Text, /*AddNull=*/false);
  auto *Record =
      new GlobalVariable(M, Bytes->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Bytes, ProfileRecordName);
  Record->setSection(ProfileRecordName);
  Record->setAlignment(Align(1));
  Record->setMetadata(LLVMContext::MD_exclude, MDNode::get(M.getContext(), {}));
  appendToCompilerUsed(M, Record);
  return PreservedAnalyses::all();
}

void ProfileMatch::add(StringRef Records) {
  Profile *Current = nullptr;
  for (StringRef Line : split(Records, '\n')) {
    auto [Kind, Rest] = Line.split(' ');
    auto [Number, Name] = Rest.split(' ');
    uint64_t Counts = 0;
    if (Kind.size() != 1 || Number.getAsInteger(10, Counts))
      continue;
    if (Kind.front() == Heading) {
      Current = &Profiles[Name.str()];
      Current->Counts = std::max(Current->Counts, Counts);
    } else if (Current && Kind.front() > Current->Functions[Name].State) {
      Current->Functions[Name] = {Kind.front(), Counts};
    }
  }
}

/// \p Stale has each function's counts and its name in the profile.
static std::string
describeStale(MutableArrayRef<std::pair<uint64_t, StringRef>> Stale) {
  constexpr size_t MostNames = 3;
  llvm::sort(Stale, std::greater<>());
  SmallVector<std::string> Names;
  for (StringRef Name : make_second_range(Stale.take_front(MostNames)))
    Names.push_back(demangle(getParsedIRPGOName(Name).second));
  return formatv("{0} that ran {1} changed since it was taken: {2}{3}",
                 Stale.size(), Stale.size() == 1 ? "has" : "have",
                 join(Names, ", "), Stale.size() > MostNames ? ", ..." : "");
}

std::string ProfileMatch::Profile::describeMisfit() const {
  size_t Matches = 0;
  double MatchedCounts = 0;
  SmallVector<std::pair<uint64_t, StringRef>> Stale;
  for (const auto &[Name, F] : Functions) {
    if (F.State == Matched) {
      ++Matches;
      MatchedCounts += double(F.Counts);
    } else if (F.Counts) {
      Stale.emplace_back(F.Counts, Name);
    }
  }
  double Share = Counts ? std::min(MatchedCounts / double(Counts), 1.0) : 0;
  // Either share alone is small where a profile covers several programs, or a
  // link leaves most of an archive unused.
  bool IsForeign = Share < 0.5 &&
                   2 * (Matches + Stale.size()) <= Functions.size() &&
                   2 * Matches < Functions.size();
  std::string Cause;
  if (Functions.empty())
    return "";
  if (IsForeign)
    Cause = "it seems to be of another program";
  else if (!Stale.empty())
    Cause = describeStale(Stale);
  else if (Counts < FewestCounts)
    Cause = formatv("its {0} counts are too few to tell what is hot", Counts);
  else
    return "";
  return formatv("matches {0} of {1} functions, which have {2}% of its counts; "
                 "{3}",
                 Matches, Functions.size(), int(100 * Share), Cause);
}

std::vector<std::string> ProfileMatch::notes() const {
  std::vector<std::string> Notes;
  for (const auto &[Name, Each] : Profiles)
    if (std::string Misfit = Each.describeMisfit(); !Misfit.empty())
      Notes.push_back(formatv("the profile {0} {1}", Name, Misfit));
  return Notes;
}
