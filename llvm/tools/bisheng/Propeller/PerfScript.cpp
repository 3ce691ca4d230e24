//===- PerfScript.cpp - Reads the text of "perf script" -------------------===//
//
// Users choose the fields, and none is labelled:
//
//   app 71 12.5: 250000 cpu-clock:   55d0c0de1234 parse+0x14 (/bin/app)
//   0x../0x../P/-/-/0
//   \----------- head -----------/   address      symbol     file branches
//
// With call chains the head stands alone, each frame has a line that begins
// with a tab, and a frame's address is an offset in its file.
//
// Where a file was loaded is only said with --show-mmap-events. Without them we
// work it out from the symbol: loading keeps an address's place in its page, so
// that and the name single out a function, or show that the file has changed.
//
//===----------------------------------------------------------------------===//

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Regex.h"
#include "llvm/tools/bisheng/Files.h"
#include "llvm/tools/bisheng/Propeller/Samples.h"
#include <map>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::propeller;

namespace {

struct Location {
  std::optional<uint64_t> Address;
  /// With its offset.
  StringRef Symbol;
  StringRef File;
  bool IsFrame = false;
};

class Reader {
public:
  explicit Reader(Recorder &Into) : Into(Into) {}
  Error read(Input &File);

private:
  void readLine(StringRef Line);
  void readMapping(StringRef Line);
  void readBranches(StringRef Text);
  void finishSample();
  ArrayRef<uint64_t> functionsNamed(StringRef Name, uint64_t Start);
  Place placeBySymbol(const Location &Where);
  Place placeLoaded(uint64_t Address) const;
  Place placeOf(const Location &Where);

  Recorder &Into;
  /// By their starts. The text names threads and not their processes, so this
  /// is for all of them.
  std::map<uint64_t, Mapping> Mappings;
  /// How far the binary was moved in the process of the latest sample.
  std::optional<uint64_t> Shift;
  /// By their places in a page.
  std::vector<std::vector<FunctionSymbol>> Symbols;
  StringMap<DenseMap<uint64_t, SmallVector<uint64_t, 1>>> Resolved;
  uint64_t Agreeing = 0, Disagreeing = 0, Placed = 0, Unplaced = 0;

  /// The sample that is being read.
  bool InChain = false, HasLocation = false;
  Place Current;
  SmallVector<Branch, 32> Stack;
};

} // namespace

static std::optional<uint64_t> hexadecimal(StringRef Word) {
  uint64_t Value = 0;
  Word.consume_front("0x");
  return Word.getAsInteger(16, Value) ? std::nullopt : std::optional(Value);
}

/// Takes the branches off the end of \p Line.
static StringRef takeBranches(StringRef &Line) {
  size_t Slash = Line.find("/0x");
  size_t Start = Line.substr(0, Slash).rfind("0x");
  if (Slash == StringRef::npos || Start == StringRef::npos ||
      (Line[Slash - 1] != ')' && !hexadecimal(Line.slice(Start, Slash))))
    return "";
  StringRef Branches = Line.substr(Start);
  Line = Line.take_front(Start).rtrim();
  return Branches;
}

/// Takes "(file)" off the end of \p Line. A path may hold parentheses too.
static StringRef takeFile(StringRef &Line) {
  if (!Line.ends_with(")"))
    return "";
  size_t Start = std::min(Line.find(" (/"), Line.find(" (["));
  if (Start == StringRef::npos)
    Start = Line.rfind(" (");
  if (Start == StringRef::npos)
    return "";
  StringRef File = Line.substr(Start + 2).drop_back();
  Line = Line.take_front(Start);
  return File;
}

static Location parseLocation(StringRef Line) {
  constexpr size_t AddressWidth = 16;
  Location Found;
  Found.IsFrame = Line.starts_with("\t");
  Found.File = takeFile(Line);
  size_t Colon = Found.IsFrame ? StringRef::npos : Line.rfind(": ");
  bool HasHead = Colon != StringRef::npos;
  Line = Line.substr(Colon + 1);
  // perf pads an address to its full width. Of other text, take the number that
  // follows the head, or else the last.
  bool IsPadded = false;
  while (!Line.empty()) {
    auto [Word, Rest] = getToken(Line);
    std::optional<uint64_t> Number = hexadecimal(Word);
    bool IsWide =
        Line.size() - Rest.size() > AddressWidth || Word.size() == AddressWidth;
    if (!Number && (HasHead || IsPadded))
      break;
    if (Number && (IsWide || !Found.Address || (!HasHead && !IsPadded))) {
      Found.Address = Number;
      Found.Symbol = Rest.ltrim();
      IsPadded = IsWide;
    }
    Line = Rest;
  }
  // Words and a number, with nothing that perf would print, are a log's line.
  if (!HasHead && !IsPadded && Found.File.empty() && !Found.Symbol.empty() &&
      !Found.Symbol.contains("+0x"))
    Found.Address.reset();
  return Found;
}

void Reader::readMapping(StringRef Line) {
  static const Regex Pattern(
      R"(\[(0x[0-9a-f]+)\((0x[0-9a-f]+)\) @ ([0-9a-fx]+)( <([0-9a-f]+)>)?)"
      R"([^]]*\]: [^ ]+ (.*)$)");
  SmallVector<StringRef> Parts;
  if (!Pattern.match(Line, &Parts))
    return;
  Into.noteBuildID(Parts[6], Parts[5]);
  auto Number = [&](size_t Part) {
    return hexadecimal(Parts[Part]).value_or(0);
  };
  if (Into.isBinary(Parts[6]))
    Mappings[Number(1)] = {Number(1), Number(2), Number(3)};
}

/// perf prints a C++ name without its parameters, and spaces it differently.
static bool isSpeltAs(StringRef Symbol, StringRef Printed) {
  auto Squeezed = [](std::string Text) {
    llvm::erase(Text, ' ');
    return Text;
  };
  return Symbol == Printed.split('@').first ||
         (Symbol.starts_with("_Z") &&
          StringRef(Squeezed(demangle(Symbol)))
              .contains(Squeezed(Printed.split(" [clone").first.str())));
}

ArrayRef<uint64_t> Reader::functionsNamed(StringRef Name, uint64_t Start) {
  if (Symbols.empty()) {
    Symbols.resize(PageSize);
    for (FunctionSymbol Each : Into.Labelled.symbols())
      Symbols[Each.Address % PageSize].push_back(Each);
  }
  auto [Found, IsNew] = Resolved[Name].try_emplace(Start % PageSize);
  if (IsNew)
    for (FunctionSymbol Each : Symbols[Start % PageSize])
      if (isSpeltAs(Each.Name, Name) &&
          !is_contained(Found->second, Each.Address))
        Found->second.push_back(Each.Address);
  return Found->second;
}

Place Reader::placeBySymbol(const Location &Where) {
  auto [Name, Digits] = Where.Symbol.rsplit("+0x");
  std::optional<uint64_t> Offset = hexadecimal(Digits);
  if (!Offset || Name.contains("@plt") || Name == "[unknown]")
    return std::nullopt;
  uint64_t Start = *Where.Address - *Offset;
  ArrayRef<uint64_t> Functions = functionsNamed(Name, Start);
  if (!Where.File.empty())
    ++(Functions.empty() ? Disagreeing : Agreeing);
  if (Functions.size() != 1 || !Into.Labelled.isCode(Functions[0] + *Offset))
    return std::nullopt;
  if (!Where.IsFrame)
    Shift = Start - Functions[0];
  return Functions[0] + *Offset;
}

Place Reader::placeLoaded(uint64_t Address) const {
  if (auto After = Mappings.upper_bound(Address); After != Mappings.begin())
    if (Place Found = Into.placeOf(Address, std::prev(After)->second))
      return Found;
  if (!Into.Labelled.HasFixedAddress && !Shift)
    return std::nullopt;
  Address -= Into.Labelled.HasFixedAddress ? 0 : *Shift;
  return Into.Labelled.isCode(Address) ? Place(Address) : std::nullopt;
}

Place Reader::placeOf(const Location &Where) {
  if (!Where.File.empty() && !Into.isBinary(Where.File))
    return std::nullopt;
  uint64_t DisagreeingBefore = Disagreeing;
  Place Found = placeBySymbol(Where);
  if (Disagreeing != DisagreeingBefore)
    return std::nullopt;
  if (!Found)
    Found = placeLoaded(*Where.Address);
  if (!Found && Where.IsFrame && !Where.File.empty())
    Found = Into.Labelled.addressOf(*Where.Address);
  ++(Found ? Placed : Unplaced);
  return Found;
}

/// Each is "0xfrom/0xto/flags", perhaps with "(file)" after both addresses.
void Reader::readBranches(StringRef Text) {
  auto TakePlace = [&] {
    uint64_t Address = 0;
    Text = Text.substr(std::min(Text.find("0x"), Text.size()));
    bool IsNumber =
        Text.consume_front("0x") && !Text.consumeInteger(16, Address);
    if (Text.starts_with("("))
      Text = Text.substr(std::min(Text.find(")/"), Text.size()));
    return IsNumber ? placeLoaded(Address) : std::nullopt;
  };
  while (Text.contains("0x"))
    Stack.push_back({TakePlace(), TakePlace()});
  Placed += any_of(Stack, [](const Branch &Each) { return Each.To; });
  Unplaced += !Placed;
}

void Reader::finishSample() {
  if (HasLocation || !Stack.empty())
    Into.add(Current, Stack);
  InChain = HasLocation = false;
  Current.reset();
  Stack.clear();
}

void Reader::readLine(StringRef Line) {
  if (Line.contains("PERF_RECORD_"))
    return readMapping(Line);
  StringRef Branches = takeBranches(Line);
  // A call chain runs on through its source lines and its branches.
  bool IsIndented =
      Line.starts_with(" ") || (Line.empty() && !Branches.empty());
  if (!InChain || !(IsIndented || Line.starts_with("\t")))
    finishSample();
  InChain |= Line.starts_with("\t");
  // The frame that holds an inlined one comes next, with the same address.
  if (!HasLocation && !Line.starts_with("#") && !Line.ends_with(":") &&
      !Line.ends_with("(inlined)")) {
    Location Where = parseLocation(Line);
    HasLocation = Where.Address.has_value();
    Current = HasLocation ? placeOf(Where) : std::nullopt;
  }
  if (!Branches.empty())
    readBranches(Branches);
}

Error Reader::read(Input &File) {
  if (File.peek(3) == "\xEF\xBB\xBF")
    File.take(3);
  // An editor may drop the last line's end, but not its other fields.
  bool EndedInFile = false;
  for (StringRef Line; !(Line = File.takeLine()).empty();) {
    if (Line.size() == Input::Window)
      return failure("it has a line of more than {0:N} bytes", Input::Window);
    bool IsWhole = Line.ends_with("\n");
    Line = Line.rtrim();
    if (!IsWhole && EndedInFile && !Line.ends_with(")"))
      return failure("it is cut short");
    EndedInFile = Line.empty() ? EndedInFile : Line.ends_with(")");
    readLine(Line);
  }
  finishSample();

  if (Disagreeing > Agreeing)
    return failure("it is of another binary: most of its symbols are not where "
                   "'{0}' has them",
                   Into.Labelled.Path);
  if (Unplaced && !Placed && Mappings.empty() && !Into.Labelled.HasFixedAddress)
    return failure("it does not say where '{0}' was loaded; give 'perf script' "
                   "--show-mmap-events",
                   Into.Labelled.Path);
  return Error::success();
}

Error propeller::readPerfScript(Input &File, Recorder &Into) {
  return Reader(Into).read(File);
}
