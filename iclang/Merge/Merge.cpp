//===- Merge.cpp - Makes one object of the old code and the new -----------===//
//
// A small linker. Unlike "ld -r" it binds local symbols by name, so that each
// static has one copy; prefers the newest definition of a name; and
// drops the sections, strings and unwind records that nothing reaches.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Support/Assert.h"
#include "iclang/Merge/Dwarf.h"
#include "iclang/Merge/Immediates.h"
#include "iclang/Merge/MergeInput.h"
#include "iclang/Merge/SanitizerLines.h"
#include "llvm/Support/StringSaver.h"
#include <map>

using namespace llvm;
using namespace llvm::ELF;
using namespace bisheng::iclang;

namespace {

/// What a relocation means once names are bound.
struct Target {
  MergeInput *In;
  uint32_t Symbol;
  int64_t Addend;
};

class Merger {
public:
  Merger(const MergeRequest &Request, std::deque<MergeInput> &Inputs)
      : Request(Request), Inputs(Inputs), New(Inputs.front()) {}
  Error run(raw_ostream &OS);

private:
  /// The first is among them if nothing was compiled.
  auto oldInputs() { return drop_begin(Inputs, New.Old ? 0 : 1); }
  void bindNames();
  Target bind(MergeInput &In, uint32_t Symbol, int64_t Addend);
  void reach(const Target &T);
  Error mark();
  Error checkDefinitions() const;
  uint32_t nameFor(MergeInput &In, uint32_t Offset);
  uint32_t addSection(MergeInput &In, uint32_t Index);
  uint32_t symbolFor(MergeInput &In, uint32_t Symbol);
  uint32_t symbolForSection(uint32_t Output);
  uint32_t signatureFor(MergeInput &In, uint32_t Symbol);

  Pool &poolFor(MergeInput &In, uint32_t Section);
  StringRef withCurrentLines(StringRef Name, const MergeInput &In);
  uint64_t intern(MergeInput &In, uint32_t Section, uint64_t Offset);
  Relocation translate(MergeInput &In, Relocation R);
  void copySections();
  Error patchArguments();
  void share(MergeInput &In, uint32_t Index);
  void append(MergeInput &In, uint32_t Index, const Contents &From);
  void copyUnwindTables(MergeInput &In);
  Referent classify(MergeInput &In, const Relocation &R);
  Error copyDebugInformation(MergeInput &In);

  const MergeRequest &Request;
  std::deque<MergeInput> &Inputs;
  MergeInput &New;
  DenseMap<Hash, std::pair<MergeInput *, uint32_t>> Names;
  OutputObject Out;
  SmallVector<std::pair<MergeInput *, uint32_t>> Unvisited;
  std::map<std::tuple<StringRef, uint64_t, uint64_t>, Pool> Pools;
  /// Output sections that all inputs add to, by name.
  StringMap<uint32_t> Shared;
  DenseMap<uint32_t, uint32_t> SectionSymbols;
  DenseMap<Hash, uint32_t> Signatures;
  BumpPtrAllocator Storage;
};

} // namespace

/// A name means its newest current definition, or else its newest declaration.
void Merger::bindNames() {
  Names.reserve(Inputs.back().Symbols.size());
  for (bool Defining : {true, false})
    for (MergeInput &In : Inputs)
      for (auto [Index, S] : enumerate(In.SymbolStates))
        if (Defining ? S.IsDefinition && !S.IsOutdated
                     : S.Name && !In.Symbols[Index].Section)
          Names.try_emplace(S.Name, &In, Index);
  for (MergeInput &In : Inputs)
    for (MergeInput::SymbolState &S : In.SymbolStates)
      if (S.Name)
        std::tie(S.BoundIn, S.BoundTo) = Names.lookup(S.Name);
}

Target Merger::bind(MergeInput &In, uint32_t Symbol, int64_t Addend) {
  // The assembler refers to a local symbol through its section.
  bool ByOwner = !In.SymbolStates[Symbol].Name;
  uint32_t Named = ByOwner ? In.sectionOf(Symbol).Owner : Symbol;
  if (!Named || In.sectionOf(Named).IsKept)
    return {&In, Symbol, Addend};
  const MergeInput::SymbolState &S = In.SymbolStates[Named];
  if (!S.BoundIn || S.BoundIn == &In)
    return {&In, Symbol, Addend};
  return {S.BoundIn, S.BoundTo,
          int64_t(Addend + In.Symbols[Symbol].Entry->st_value -
                  In.Symbols[Named].Entry->st_value)};
}

void Merger::reach(const Target &T) {
  MergeInput::SectionState &Home = T.In->sectionOf(T.Symbol);
  if (Home.Is == Role::Atom && !std::exchange(Home.IsKept, true))
    Unvisited.emplace_back(T.In, T.In->Symbols[T.Symbol].Section);
}

Error Merger::mark() {
  for (auto [Index, S] : enumerate(New.State))
    if ((S.IsKept = S.Is == Role::WholeFile))
      Unvisited.emplace_back(&New, Index);
  DenseSet<Hash> Live(Request.Live.size());
  for (const Symbol &S : Request.Live)
    Live.insert(S.Is.Key);
  for (MergeInput &In : Inputs)
    for (auto [Index, S] : enumerate(In.SymbolStates))
      if (S.Key && !S.IsOutdated && Live.contains(S.Key))
        reach(bind(In, Index, 0));

  while (!Unvisited.empty()) {
    auto [In, Index] = Unvisited.pop_back_val();
    auto Follow = [this, In = In](ArrayRef<Relocation> Relocations) {
      for (const Relocation &R : Relocations)
        reach(bind(*In, R.Symbol, R.Addend));
    };
    Follow(In->relocations(Index));
    for (uint32_t Other : In->State[Index].Attached)
      if (!std::exchange(In->State[Other].IsKept, true))
        Unvisited.emplace_back(In, Other);
    for (const Frame &F : In->State[Index].Frames)
      for (const Frame &Record : {F, In->frameAt(F.CIE)})
        Follow(In->Unwind.relocationsIn(Record.Begin, Record.End));
  }

  for (MergeInput &In : oldInputs())
    for (auto [Symbol, S] : zip_equal(In.Symbols, In.SymbolStates))
      if (S.Key && In.State[Symbol.Section].IsKept &&
          (S.IsOutdated || (S.Name && S.BoundIn != &In)))
        return refuse("old code needs the old " + Symbol.Name);
  return Error::success();
}

/// Where there are coroutines, LLVM drops the functions that only old code
/// calls.
Error Merger::checkDefinitions() const {
  for (const Symbol &S : Request.Live) {
    if (!S.Is.Defined || !S.Is.HasCode || S.Is.Inlined || S.Is.Serial)
      continue;
    auto [In, Index] = Names.lookup(S.Is.Key);
    if (In ? !In->SymbolStates[Index].IsDefinition : S.Is.Strong)
      return refuse("a function is in none of the objects");
  }
  return Error::success();
}

/// Without -funwind-tables, all functions get an entry in .eh_frame if one
/// needs it, and otherwise one in .debug_frame.
static bool hasOnlyDebugFrames(const MergeInput &In) {
  return !In.UnwindSection &&
         any_of(In.Sections, [](const InputObject::Section &S) {
           return S.Name == ".debug_frame";
         });
}

/// Names that share their ends in an input do so in the output.
uint32_t Merger::nameFor(MergeInput &In, uint32_t Offset) {
  if (!Offset)
    return 0;
  size_t End = In.Strings.find('\0', Offset);
  auto [Known, IsNew] = In.NameEnds.try_emplace(End);
  if (IsNew) {
    Out.Strings += In.Strings.slice(In.Strings.rfind('\0', Offset) + 1, End);
    Known->second = Out.Strings.size();
    Out.Strings += '\0';
  }
  return Known->second - (End - Offset);
}

uint32_t Merger::addSection(MergeInput &In, uint32_t Index) {
  const InputObject::Section &From = In.Sections[Index];
  OutputObject::Section &To = Out.Sections.emplace_back();
  To.Header = *From.Header;
  To.Header.sh_name = nameFor(In, From.Header->sh_name);
  To.Header.sh_link = 0;
  To.GroupName = nameFor(In, From.GroupName);
  To.IsDebug = From.Name.starts_with(".debug_");
  return Out.Sections.size() - 1;
}

uint32_t Merger::symbolForSection(uint32_t Output) {
  auto [Known, IsNew] = SectionSymbols.try_emplace(Output, Out.Symbols.size());
  if (IsNew) {
    Out.Symbols.push_back({{}, Output});
    Out.Symbols.back().Entry.setBindingAndType(STB_LOCAL, STT_SECTION);
  }
  return Known->second;
}

uint32_t Merger::symbolFor(MergeInput &In, uint32_t Symbol) {
  if (In.isSection(Symbol))
    return symbolForSection(In.sectionOf(Symbol).Output);
  if (uint32_t Known = In.SymbolStates[Symbol].Output)
    return Known;
  const InputObject::Symbol &From = In.Symbols[Symbol];
  OutputObject::Symbol To = {*From.Entry, In.sectionOf(Symbol).Output};
  To.Entry.st_name = nameFor(In, From.Entry->st_name);
  if (In.sectionOf(Symbol).Is == Role::Pool) {
    To.Entry.st_value = intern(In, From.Section, From.Entry->st_value);
    To.Section = poolFor(In, From.Section).Output;
  }
  Out.Symbols.push_back(To);
  return In.SymbolStates[Symbol].Output = Out.Symbols.size() - 1;
}

/// A group is named by one of its members' symbols, or by a symbol of its own.
uint32_t Merger::signatureFor(MergeInput &In, uint32_t Symbol) {
  uint32_t &Known = Signatures[hashOf(In.Symbols[Symbol].Name)];
  if (Known)
    return Known;
  Target T = bind(In, Symbol, 0);
  if (T.In->sectionOf(T.Symbol).IsKept)
    return Known = symbolFor(*T.In, T.Symbol);
  OutputObject::Symbol Own;
  Own.Entry.st_name = nameFor(In, In.Symbols[Symbol].Entry->st_name);
  Out.Symbols.push_back(Own);
  return Known = Out.Symbols.size() - 1;
}

Pool &Merger::poolFor(MergeInput &In, uint32_t Section) {
  Pool *&Known = In.State[Section].Pooled;
  if (!Known) {
    const InputObject::Section &S = In.Sections[Section];
    Known = &Pools[{S.Name, S.Header->sh_entsize, S.Header->sh_addralign}];
    if (!Known->Output)
      Known->Output = addSection(In, Section);
  }
  return *Known;
}

/// The names of types that have none of their own hold line numbers.
static StringRef withCurrentLines(StringRef Name, StringRef FileName,
                                  const LineMap &Lines,
                                  BumpPtrAllocator &Storage) {
  std::string Edited;
  const char *Copied = Name.begin();
  if (Name.contains('('))
    forEachLineIn(Name, FileName, [&](StringRef Digits) {
      unsigned Line = 0;
      to_integer(Digits, Line, 10);
      Edited.append(std::exchange(Copied, Digits.end()), Digits.begin());
      Edited += utostr(Lines[Line]);
    });
  return Edited.empty()
             ? Name
             : StringSaver(Storage).save(Edited.append(Copied, Name.end()));
}

StringRef Merger::withCurrentLines(StringRef Name, const MergeInput &In) {
  for (const MovedFile &File : In.Moved)
    if (File.Lines && File.Lines->hasShifted())
      Name = ::withCurrentLines(Name, File.Name, *File.Lines, Storage);
  return Name;
}

uint64_t Merger::intern(MergeInput &In, uint32_t Section, uint64_t Offset) {
  const InputObject::Section &From = In.Sections[Section];
  StringRef Piece = In.pieceAt(Section, Offset);
  if (From.Name == ".debug_str")
    Piece = withCurrentLines(Piece, In);
  else if (auto Now = In.Rewritten.find(Piece.begin());
           Now != In.Rewritten.end())
    Piece = Now->second;
  Pool &P = poolFor(In, Section);
  auto [Known, IsNew] = P.Offsets.try_emplace(CachedHashStringRef(Piece));
  if (IsNew) {
    std::string &Bytes = Out.Sections[P.Output].Own.Bytes;
    Bytes.resize(alignTo(Bytes.size(), From.Header->sh_addralign));
    Known->second = Bytes.size();
    Bytes += Piece;
  }
  return Known->second + Offset % From.Header->sh_entsize;
}

Relocation Merger::translate(MergeInput &In, Relocation R) {
  if (!R.Symbol)
    return R;
  auto [From, Symbol, Addend] = bind(In, R.Symbol, R.Addend);
  uint32_t Section = From->Symbols[Symbol].Section;
  if (From->isSection(Symbol) && From->State[Section].Is == Role::Pool) {
    R.Addend = intern(*From, Section, Addend);
    R.Symbol = symbolForSection(poolFor(*From, Section).Output);
  } else {
    R.Addend = Addend + From->State[Section].OutputOffset;
    R.Symbol = symbolFor(*From, Symbol);
  }
  return R;
}

void Merger::copySections() {
  for (MergeInput &In : Inputs)
    for (auto [Index, S] : enumerate(In.State))
      if (S.IsKept) {
        S.Output = addSection(In, Index);
        Out.Sections[S.Output].Borrowed = In.Sections[Index].Bytes;
      }
  for (MergeInput &In : Inputs)
    for (auto [Index, S] : enumerate(In.Symbols))
      if (S.Section ? In.State[S.Section].IsKept && !In.isSection(Index)
                    : &In == &New && S.Entry->isAbsolute())
        symbolFor(In, Index);
  for (MergeInput &In : Inputs)
    for (auto [Index, S] : enumerate(In.State)) {
      if (!S.IsKept)
        continue;
      const InputObject::Section &From = In.Sections[Index];
      OutputObject::Section &To = Out.Sections[S.Output];
      To.RelocationsName = nameFor(In, From.RelocationsName);
      if (S.Is == Role::Attached) {
        To.Header.sh_link = In.State[From.Header->sh_link].Output;
        BISHENG_ASSERT(To.Header.sh_link,
                       "a section outlives the one it describes");
      }
      To.Own.Relocations = In.relocations(Index);
      for (Relocation &R : To.Own.Relocations)
        R = translate(In, R);
      if (From.Signature)
        To.Signature = signatureFor(In, From.Signature);
    }

  // A name that is only declared, as by asm(".globl name"), still has to link.
  DenseSet<uint32_t> Used;
  for (const InputObject::Section &S : New.Sections)
    for (const Elf::Rela &R : S.Relocations)
      Used.insert(R.getSymbol(/*isMips64EL=*/false));
  for (auto [Index, S] : enumerate(New.SymbolStates))
    if (S.BoundIn == &New && !S.IsDefinition && !Used.contains(Index))
      symbolFor(New, Index);
}

Error Merger::patchArguments() {
  DenseMap<Hash, ArrayRef<LineArgument>> Arguments;
  for (const Symbol &S : Request.Live)
    if (!S.Arguments.empty())
      Arguments[S.Is.Key] = S.Arguments;
  for (MergeInput &In : oldInputs())
    for (auto [Index, S] : enumerate(In.SymbolStates))
      for (const LineArgument &Passed : Arguments.lookup(S.Key)) {
        if (!Passed.Offset || !In.sectionOf(Index).IsKept)
          continue;
        OutputObject::Section &Code = Out.Sections[In.sectionOf(Index).Output];
        Code.Own.Bytes.insert(0, std::exchange(Code.Borrowed, {}));
        if (Passed.Offset + sizeof(uint32_t) > Code.Own.Bytes.size())
          return damagedCache();
        setImmediate(Out.Header, &Code.Own.Bytes[Passed.Offset], Passed.Value);
      }
  return Error::success();
}

/// Places a section that several inputs have after what the output has of it.
void Merger::share(MergeInput &In, uint32_t Index) {
  uint32_t &Output = Shared[In.Sections[Index].Name];
  if (!Output)
    Output = addSection(In, Index);
  In.State[Index].Output = Output;
  In.State[Index].OutputOffset = Out.Sections[Output].Own.Bytes.size();
}

void Merger::append(MergeInput &In, uint32_t Index, const Contents &From) {
  OutputObject::Section &To = Out.Sections[In.State[Index].Output];
  if (!From.Relocations.empty())
    To.RelocationsName = nameFor(In, In.Sections[Index].RelocationsName);
  for (Relocation R : From.Relocations) {
    R.Offset += To.Own.Bytes.size();
    To.Own.Relocations.push_back(translate(In, R));
  }
  To.Own.Bytes += From.Bytes;
}

void Merger::copyUnwindTables(MergeInput &In) {
  Contents Kept;
  SmallDenseMap<uint64_t, uint64_t> CIEs;
  for (const MergeInput::SectionState &S : In.State)
    for (const Frame &F : S.IsKept ? ArrayRef(S.Frames) : ArrayRef<Frame>()) {
      auto [CIE, IsNew] = CIEs.try_emplace(F.CIE, Kept.Bytes.size());
      if (IsNew)
        Kept.append(In.Unwind, F.CIE, In.frameAt(F.CIE).End);
      uint64_t Pointer = Kept.Bytes.size() + 4;
      Kept.append(In.Unwind, F.Begin, F.End);
      support::endian::write32le(&Kept.Bytes[Pointer], Pointer - CIE->second);
    }
  if (!Kept.Bytes.empty()) {
    share(In, In.UnwindSection);
    append(In, In.UnwindSection, Kept);
  }
}

Referent Merger::classify(MergeInput &In, const Relocation &R) {
  const InputObject::Symbol &S = In.Symbols[R.Symbol];
  const MergeInput::SectionState &Home = In.State[S.Section];
  if (Home.IsKept)
    return Referent::Live;
  if (S.Section && !(In.Sections[S.Section].Header->sh_flags & SHF_ALLOC))
    return Referent::DebugData;
  bool IsLive = false;
  if (Home.Is == Role::Pool) {

    IsLive = Home.Pooled &&
             Home.Pooled->Offsets.contains(CachedHashStringRef(In.pieceFor(R)));
  } else if (!S.Section || Home.Owner) {
    // A debugger looks for a static in the unit that it has stopped in, so all
    // units describe the one copy.
    Target T = bind(In, R.Symbol, R.Addend);
    const Elf::Sym &Owner = *In.Symbols[Home.Owner].Entry;
    bool IsStatic = Owner.getBinding() == STB_LOCAL &&
                    Owner.getType() != STT_FUNC &&
                    !In.SymbolStates[Home.Owner].IsOutdated;
    IsLive = IsStatic && (T.In->sectionOf(T.Symbol).IsKept ||
                          T.In->SymbolStates[T.Symbol].Output);
  }
  return IsLive ? Referent::Live : Referent::Gone;
}

Error Merger::copyDebugInformation(MergeInput &In) {
  auto Classify = [&](const Relocation &R) { return classify(In, R); };
  auto StringAt = [&](const Relocation &R) {
    return In.pieceFor(R).drop_back();
  };
  auto Rename = [&](StringRef Name) { return withCurrentLines(Name, In); };
  DebugUnit Unit;
  Unit.AddressSize = addressSize(*In.Header);
  Unit.Moved = In.Moved;
  Unit.Classify = Classify;
  Unit.StringAt = StringAt;
  Unit.Rename = Rename;
  if (In.Old)
    Unit.ChangedNames = In.Old->ChangedNames;
  SmallVector<uint32_t> Present;
  for (auto [Index, S] : enumerate(In.State))
    if (S.Is == Role::Debug) {
      Present.push_back(Index);
      Unit.Sections[In.Sections[Index].Name] = In.contents(Index);
      share(In, Index);
    }
  for (auto *Update :
       {updateLineTable, updateEntries, updateRanges, updateFrames})
    if (Error E = Update(Unit))
      return E;
  for (uint32_t Index : Present) {
    Contents &Updated = Unit.Sections[In.Sections[Index].Name];
    erase_if(Updated.Relocations, [&](const Relocation &R) {
      return Classify(R) == Referent::Gone;
    });
    append(In, Index, Updated);
  }
  return Error::success();
}

Error Merger::run(raw_ostream &OS) {
  Out.Header = *New.Header;
  // Any compile may have been the one to use a GNU extension.
  for (MergeInput &In : Inputs)
    Out.Header.e_ident[EI_OSABI] |= In.Header->e_ident[EI_OSABI];
  if (any_of(Inputs, hasOnlyDebugFrames) &&
      any_of(Inputs, [](const MergeInput &In) { return In.UnwindSection; }))
    return refuse("the file has started or ceased to need unwind tables");
  bindNames();
  if (Error E = checkDefinitions())
    return E;
  if (Error E = mark())
    return E;
  for (MergeInput &In : oldInputs())
    if (Error E = moveSanitizerLines(In, Request.Live))
      return E;
  copySections();
  if (Error E = patchArguments())
    return E;
  for (MergeInput &In : Inputs)
    copyUnwindTables(In);
  for (MergeInput &In : Inputs)
    if (Error E = copyDebugInformation(In))
      return E;
  Out.Compression = Request.Compression;
  return Out.write(OS);
}

Error bisheng::iclang::checkMergeable(StringRef Object) {
  return readMergeable(Object).takeError();
}

Error bisheng::iclang::merge(const MergeRequest &Request, raw_ostream &OS) {
  BISHENG_ASSERT(!Request.Inputs.empty() &&
                     all_of(drop_begin(Request.Inputs),
                            [](const auto &Part) { return Part.Old; }),
                 "only the first of the objects may be new");
  std::deque<MergeInput> Inputs;
  MD5::MD5Result Checksum =
      MD5::hash(arrayRefFromStringRef(Request.MainFileText));
  for (const MergeRequest::Part &Part : Request.Inputs) {
    Expected<InputObject> Object =
        Part.Old ? InputObject::read(Part.Object) : readMergeable(Part.Object);
    if (!Object)
      return Object.takeError();
    MergeInput &In = Inputs.emplace_back(std::move(*Object), Part);
    if (!Part.Old)
      continue;
    In.Moved = {{Request.MainFileName,
                 Part.Old->HasMoved ? &Part.Old->Lines : nullptr, Checksum}};
    for (const MovedHeader &Header : Part.Old->Headers)
      In.Moved.push_back({Header.Name, &Header.Lines, Header.Checksum});
  }
  return Merger(Request, Inputs).run(OS);
}

Error bisheng::iclang::writeEmptyObject(StringRef Model, raw_ostream &OS) {
  Expected<InputObject> Object = InputObject::read(Model);
  if (!Object)
    return Object.takeError();
  OutputObject Empty;
  Empty.Header = *Object->Header;
  return Empty.write(OS);
}
