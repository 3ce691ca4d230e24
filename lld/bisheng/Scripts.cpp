//===- Scripts.cpp - Linker scripts, as lld is to read them ---------------===//

#include "lld/bisheng/Scripts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace bisheng;

Scripts &bisheng::scriptsOfLink() {
  static Scripts Read;
  return Read;
}

/// The length of the comment, string, word or sign that \p Text starts with.
static size_t lengthOfFirst(StringRef Text) {
  auto Through = [&](StringRef End, size_t From) {
    return std::min(Text.find(End, From), Text.size()) + End.size();
  };
  if (Text.starts_with("/*"))
    return Through("*/", 2);
  if (Text.starts_with("#"))
    return Through("\n", 1);
  if (Text.starts_with("\""))
    return Through("\"", 1);
  size_t Length = 0;
  while (Length < Text.size() && !isSpace(Text[Length]) &&
         !StringRef("(){}:;,=>\"").contains(Text[Length]) &&
         !Text.substr(Length).starts_with("/*"))
    ++Length;
  return std::max<size_t>(Length, 1);
}

void Scripts::Script::split() {
  Words.clear();
  for (StringRef Rest = Text; !(Rest = Rest.ltrim()).empty();) {
    StringRef First = Rest.take_front(lengthOfFirst(Rest));
    if (!First.starts_with("/*") && !First.starts_with("#"))
      Words.push_back(First.trim('"'));
    Rest = Rest.drop_front(First.size());
  }
}

void Scripts::Script::insert(const char *Where, StringRef Addition) {
  Text.insert(Where - Text.data(), Addition);
  split();
}

void Scripts::load(const LinkInputs &Inputs) {
  for (const std::string &Path : Inputs.Scripts)
    load(Path, Inputs);
}

void Scripts::load(const std::string &Path, const LinkInputs &Inputs) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File || any_of(All, [&](Script &Known) { return Known.Path == Path; }))
    return;
  Script &New = All.emplace_back();
  New.Path = Path;
  New.Text = New.Original = (*File)->getBuffer();
  New.split();
  for (size_t I = 1; I < New.Words.size(); ++I)
    if (New.Words[I - 1] == "INCLUDE")
      load(Inputs.findScript(New.Words[I]), Inputs);
}

MemoryBufferRef Scripts::edited(MemoryBufferRef File) const {
  for (const Script &Each : All)
    if (File.getBuffer() == Each.Original)
      return {Each.Text, File.getBufferIdentifier()};
  return File;
}

bool Scripts::hasWord(function_ref<bool(StringRef)> Matches) const {
  return any_of(
      All, [&](const Script &Each) { return any_of(Each.Words, Matches); });
}

std::string Scripts::pathNaming(StringRef Symbol) const {
  auto Names = [&](StringRef Word) {
    if (!Word.consume_front(".bss.") && !Word.consume_front(".data."))
      return Word == Symbol;
    auto Pattern = expectedToOptional(GlobPattern::create(Word));
    return Word != "*" && Pattern && Pattern->match(Symbol);
  };
  for (const Script &Each : All)
    if (any_of(Each.Words, Names))
      return Each.Path;
  return "";
}

/// The name of the output section whose heading \p Before ends in. An address
/// and a type may come between it and the colon.
static StringRef sectionBeingDefined(ArrayRef<StringRef> Before) {
  while (!Before.empty() && Before.back() != ":")
    Before = Before.drop_back();
  StringRef Name = Before.size() > 1 ? Before[Before.size() - 2] : "";
  int Depth = 0;
  for (StringRef Word : reverse(Before)) {
    Depth += (Word == ")") - (Word == "(");
    if (Word == "}" || Word == "{" || Word == ";")
      break;
    if (Depth == 0 && Word.size() > 1 && Word.starts_with("."))
      return Word;
  }
  return Name;
}

// The keyword keeps sections as far apart in flash as they are in RAM, so that
// one copy initializes them all. So does giving them the same alignment.
void Scripts::replaceAlignWithInput() {
  constexpr StringLiteral Keyword = "ALIGN_WITH_INPUT";
  std::string Alignment = "1";
  // lld's offsets for thread-local data assume that .tdata is aligned for all
  // of it, while picolibc points at wherever .tdata is.
  if (hasWord([](StringRef Word) { return Word == ".tbss_space"; }))
    Alignment = "ALIGNOF(.tbss)";
  for (Script &Each : All)
    for (auto [Index, Word] : enumerate(Each.Words))
      if (Word == Keyword)
        Alignment = formatv(
            "MAX({0}, ALIGNOF({1}))", Alignment,
            sectionBeingDefined(ArrayRef(Each.Words).take_front(Index)));
  for (Script &Each : All) {
    for (StringRef *Word;
         (Word = find(Each.Words, Keyword)) != Each.Words.end();) {
      Each.Text.replace(Word->data() - Each.Text.data(), Keyword.size(),
                        "ALIGN(" + Alignment + ")");
      Each.split();
    }
  }
}

// GNU ld gives .tbss no room, so picolibc's scripts step back to its start and
// then over it. In a memory region lld has stepped over it already.
void Scripts::replaceStepOverTbss() {
  SmallVector<StringRef> Steps;
  SplitString(". = ADDR ( .tbss ) ; . = . + SIZEOF ( .tbss ) ;", Steps);
  for (Script &Each : All) {
    StringRef *First = std::search(Each.Words.begin(), Each.Words.end(),
                                   Steps.begin(), Steps.end());
    if (First == Each.Words.end())
      continue;
    StringRef Old(First->begin(),
                  First[Steps.size() - 1].end() - First->begin());
    Each.Text.replace(Old.data() - Each.Text.data(), Old.size(),
                      ". = MAX(., ADDR(.tbss) + SIZEOF(.tbss));" +
                          std::string(Old.count('\n'), '\n'));
    Each.split();
  }
}

/// Adds \p Lines after the first "*(...)" that takes every file's \p Section.
bool Scripts::insertAfter(StringRef Section, StringRef Lines) {
  auto NamesIt = [&](StringRef Word) {
    return Word.consume_front(Section) && is_contained({"", "*", ".*"}, Word);
  };
  for (Script &Each : All) {
    int Depth = 0;
    bool OfEveryFile = false, Found = false;
    StringRef Previous, Earlier;
    for (StringRef Word : Each.Words) {
      OfEveryFile |= Word == "(" && Previous == "*" && Earlier != ":";
      Found |= OfEveryFile && NamesIt(Word);
      Depth += (Word == "(") - (Word == ")");
      if (Depth == 0 && Found) {
        Each.insert(Word.end(), " " + join(llvm::split(Lines, '\n'), " "));
        return true;
      }
      OfEveryFile &= Depth > 0;
      Earlier = std::exchange(Previous, Word);
    }
  }
  return false;
}

Error Scripts::placeProfileSections() {
  if (!hasWord([](StringRef Word) { return Word == "SECTIONS"; }))
    return Error::success();

  auto LinesFor = [&](StringRef Part) -> std::string {
    std::string Section = "__llvm_prf_" + Part.str();
    if (hasWord([&](StringRef Word) {
          auto Pattern = Word.contains("llvm_prf")
                             ? expectedToOptional(GlobPattern::create(Word))
                             : std::nullopt;
          return Pattern && Pattern->match(Section);
        }))
      return "";
    return formatv("    . = ALIGN(8); __start_{0} = .; *({0}) __stop_{0} = .; "
                   ". = ALIGN(8);\n",
                   Section);
  };
  std::string Names = LinesFor("names"), Variables;
  bool PlacesCounters = LinesFor("cnts").empty();
  // The runtime takes its word in "vals" as a sign that the rest is ready.
  for (StringRef Part : {"cnts", "data", "bits", "vnds", "vals"})
    Variables += LinesFor(Part);
  if (Names.empty() && Variables.empty())
    return Error::success();

  // Our sections align .data to 8 bytes. Where lld picks its place in flash,
  // start-up code that copies from the end of the code would then miss it.
  bool MayMiss = !PlacesCounters && !hasWord([](StringRef Word) {
    return Word == "LOADADDR";
  }) && any_of(All, [](const Script &Each) {
    return std::adjacent_find(Each.Words.begin(), Each.Words.end(),
                              [](StringRef First, StringRef Second) {
                                return First == "AT" && Second == ">";
                              }) != Each.Words.end();
  });
  if (!MayMiss && insertAfter(".data", Variables) &&
      (insertAfter(".rodata", Names) || insertAfter(".data", Names)))
    return Error::success();
  return createStringError(
      All.front().Path +
      ": nothing would initialize the profile's counters. Add these lines to "
      "the section that start-up code copies to RAM" +
      (MayMiss ? ", and have it copy from that section's LOADADDR()" : "") +
      ":\n" + StringRef(Variables + Names).rtrim());
}
