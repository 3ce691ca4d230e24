//===- Layout.cpp - The layout file ---------------------------------------===//

#include "llvm/bisheng/Propeller/Layout.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include <numeric>

using namespace llvm;
using namespace bisheng::propeller;

static constexpr StringLiteral Magic = "bisheng-layout", Version = "1";

/// Makes any name fit the rest of a line. Names are only compared, so nothing
/// has to undo this.
static std::string escaped(StringRef Name) {
  std::string Text;
  raw_string_ostream OS(Text);
  printEscapedString(Name.trim(), OS);
  return Text.empty() ? "-" : Text;
}

std::string bisheng::propeller::stableName(StringRef Symbol) {
  SmallVector<StringRef, 4> Parts;
  Symbol.split(Parts, '.');
  erase_if(Parts, [](StringRef Part) {
    return all_of(Part, isDigit) || Part == "llvm" || Part == "__uniq";
  });
  return escaped(Parts.empty() ? Symbol : join(Parts, "."));
}

/// "a/b.c" gives "b.c" and "a/b.c".
static SmallVector<std::string> endsOf(StringRef Path) {
  SmallString<128> Plain(sys::path::convert_to_slash(Path));
  sys::path::remove_dots(Plain, /*remove_dot_dot=*/true,
                         sys::path::Style::posix);
  SmallVector<std::string> Ends;
  for (size_t At = Plain.size(); At-- > 1;)
    if (Plain[At - 1] == '/')
      Ends.push_back(escaped(Plain.substr(At)));
  Ends.push_back(escaped(Plain));
  return Ends;
}

std::vector<std::string>
bisheng::propeller::shortestEnds(ArrayRef<StringRef> Paths) {
  StringSet<> Seen;
  StringMap<unsigned> Sharers;
  for (StringRef Path : Paths)
    if (SmallVector<std::string> Ends = endsOf(Path);
        Seen.insert(Ends.back()).second)
      for (const std::string &End : Ends)
        ++Sharers[End];
  std::vector<std::string> Shortest;
  for (StringRef Path : Paths) {
    SmallVector<std::string> Ends = endsOf(Path);
    Shortest.push_back(*find_if(drop_end(Ends), [&](const std::string &End) {
      return Sharers[End] == 1;
    }));
  }
  return Shortest;
}

std::string FunctionLayout::marker(bool InAssembly) const {
  return (InAssembly ? "__propeller." : ".Lpropeller.") +
         utohexstr(xxh3_64bits(Source + "\n" + Name) ^ Shape);
}

static void printFunction(raw_ostream &OS, const FunctionLayout &F) {
  OS << "function " << format_hex_no_prefix(F.Shape, 16) << ' ' << F.Name
     << (F.IsSplit ? "\nsplit" : "\norder");
  for (PlacedBlock Block : F.Blocks)
    OS << ' ' << Block.Index << (Block.IsAligned ? "*" : "");
  OS << '\n';
}

void Layout::print(raw_ostream &OS) const {
  OS << Magic << ' ' << Version << '\n';
  StringSet<> Named;
  StringRef Current;
  for (const FunctionLayout &F : Functions) {
    if (std::exchange(Current, F.Source) != F.Source)
      OS << "source " << F.Source << '\n';
    Named.insert(F.Source);
    printFunction(OS, F);
  }
  for (const std::string &Source : Sources)
    if (Named.insert(Source).second)
      OS << "source " << Source << '\n';
  OS << "end\n";
}

static std::pair<StringRef, StringRef> firstWord(StringRef Text) {
  auto [Word, Rest] = getToken(Text);
  return {Word, Rest.trim()};
}

/// Each of these returns what is wrong, or "".
static StringRef parseFunction(StringRef Text, FunctionLayout &F) {
  auto [Shape, Name] = firstWord(Text);
  F.Name = Name;
  return Shape.getAsInteger(16, F.Shape) || Name.empty()
             ? "expected a hexadecimal shape and a name"
             : "";
}

static StringRef parseBlocks(StringRef Text, FunctionLayout &F) {
  DenseSet<uint64_t> Seen;
  while (!Text.empty()) {
    StringRef Word;
    std::tie(Word, Text) = firstWord(Text);
    PlacedBlock &Block = F.Blocks.emplace_back();
    Block.IsAligned = Word.consume_back("*");
    if (Word.getAsInteger(10, Block.Index))
      return "expected the number of a block";
    if (!Seen.insert(Block.Index).second)
      return "a block is listed twice";
  }
  return F.Blocks.empty() || F.Blocks.front().Index != 0
             ? "the first block has to be 0"
             : "";
}

static StringRef parseLine(StringRef Word, StringRef Rest, Layout &Read) {
  bool NeedsBlocks =
      !Read.Functions.empty() && Read.Functions.back().Blocks.empty();
  if (NeedsBlocks != (Word == "split" || Word == "order"))
    return "each 'function' needs one 'split' or 'order' after it";
  if (NeedsBlocks) {
    Read.Functions.back().IsSplit = Word == "split";
    return parseBlocks(Rest, Read.Functions.back());
  }
  if (Word == "source") {
    Read.Sources.push_back(Rest.str());
    return Rest.empty() ? "expected a path" : "";
  }
  if (Word != "function")
    return Word == "end" ? "" : "expected 'source', 'function' or 'end'";
  if (Read.Sources.empty())
    return "a 'source' has to come first";
  Read.Functions.emplace_back().Source = Read.Sources.back();
  return parseFunction(Rest, Read.Functions.back());
}

Expected<Layout> Layout::parse(StringRef Text) {
  Layout Read;
  bool HasBegun = false, HasEnded = false;
  unsigned Number = 0;
  for (StringRef Line : split(Text, '\n')) {
    ++Number;
    auto [Word, Rest] = firstWord(Line);
    if (Word.empty() || Word.starts_with("#"))
      continue;
    if (std::exchange(HasBegun, true)) {
      StringRef Fault =
          HasEnded ? "text after 'end'" : parseLine(Word, Rest, Read);
      if (!Fault.empty())
        return createStringError("line " + Twine(Number) + ": " + Fault);
      HasEnded = Word == "end";
    } else if (Word != Magic) {
      return createStringError("it is not a layout; 'bisheng propeller' makes "
                               "one from a profile");
    } else if (Rest != Version) {
      return createStringError("it has version '" + Rest +
                               "', and this toolchain reads " + Version);
    }
  }
  if (!HasEnded)
    return createStringError(HasBegun ? "it is cut short: there is no 'end'"
                                      : "it is empty");
  Read.buildSlices();
  return Read;
}

Expected<std::string> bisheng::propeller::readLayoutFile(StringRef Path) {
  auto Fail = [&](const Twine &Why) {
    return createStringError("cannot use the layout '" + Path + "': " + Why);
  };
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return Fail(File.getError().message());
  StringRef Bytes = (*File)->getBuffer();
  Bytes.consume_front("\xEF\xBB\xBF");
  std::string Text;
  if (ArrayRef Wide(Bytes.data(), Bytes.size());
      !hasUTF16ByteOrderMark(Wide) || !convertUTF16ToUTF8String(Wide, Text))
    Text = Bytes;
  if (Expected<Layout> Read = Layout::parse(Text); !Read)
    return Fail(toString(Read.takeError()));
  return Text;
}

void Layout::buildSlices() {
  Whole.resize(Functions.size());
  std::iota(Whole.begin(), Whole.end(), 0);
  sort(Whole, [&](unsigned A, unsigned B) {
    const FunctionLayout &First = Functions[A], &Second = Functions[B];
    return std::tie(First.Name, First.Source, First.Shape, A) <
           std::tie(Second.Name, Second.Source, Second.Shape, B);
  });
  for (const std::string &Source : Sources)
    Slices[Source];
  for (unsigned Index : Whole)
    Slices[Functions[Index].Source].push_back(Index);
}

/// A module that the layout does not know may be a known one under a new name.
ArrayRef<unsigned> Layout::sliceOf(StringRef ModulePath) const {
  SmallVector<std::string> Ends = endsOf(ModulePath);
  for (const std::string &End : reverse(Ends))
    if (auto Found = Slices.find(End); Found != Slices.end())
      return Found->second;
  return Whole;
}

ArrayRef<unsigned> Layout::candidates(StringRef ModulePath,
                                      StringRef Name) const {
  ArrayRef<unsigned> Slice = sliceOf(ModulePath);
  const unsigned *First = partition_point(
      Slice, [&](unsigned Index) { return Functions[Index].Name < Name; });
  return ArrayRef(First, Slice.end()).take_while([&](unsigned Index) {
    return Functions[Index].Name == Name;
  });
}

std::string Layout::describeSlice(StringRef ModulePath) const {
  std::string Text;
  raw_string_ostream OS(Text);
  for (unsigned Index : sliceOf(ModulePath))
    printFunction(OS << Functions[Index].Source << '\n', Functions[Index]);
  return Text;
}
