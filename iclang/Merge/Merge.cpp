//===- Merge.cpp - Makes one object of the old code and the new -----------===//
//
// A small linker. Unlike "ld -r" it binds local symbols by name, so that each
// static has one copy; prefers the new definition of a name to the old; and
// drops the sections, strings and unwind records that nothing reaches.
//
//===----------------------------------------------------------------------===//

#include "iclang/Merge/Merge.h"
#include "iclang/Merge/Dwarf.h"
#include "llvm/ADT/CachedHashString.h"
#include "llvm/Support/StringSaver.h"
#include <map>

using namespace llvm;
using namespace llvm::ELF;
using namespace bisheng::iclang;

static constexpr StringLiteral DebugSections[] = {
    ".debug_abbrev",   ".debug_info",   ".debug_line",
    ".debug_addr",     ".debug_ranges", ".debug_str_offsets",
    ".debug_rnglists", ".debug_loc",    ".debug_loclists"};

namespace {

enum class Role {
  /// Rebuilt, or not needed.
  Table,
  /// Code or data that stays if something reaches it.
  Atom,
  /// Describes the whole file, so the new compile's is the one to keep.
  WholeFile,
  /// Strings or constants that equal ones may replace.
  Pool,
  Unwind,
  Debug,
  Unknown
};

/// The strings or constants of one output section.
struct Pool {
  uint32_t Output = 0;
  DenseMap<CachedHashStringRef, uint64_t> Offsets;
};

/// A CIE or an FDE of .eh_frame.
struct Frame {
  uint64_t Begin = 0, End = 0, Common = 0;
};

struct Input : InputObject {
  struct SectionState {
    Role Is = Role::Table;
    /// The first symbol that names it in both compiles.
    uint32_t Owner = 0;
    bool IsKept = false;
    uint32_t Output = 0;
    uint64_t OutputOffset = 0;
    Pool *Pooled = nullptr;
    SmallVector<Frame, 1> Frames;
  };
  struct SymbolState {
    /// Zero for a section's symbol and for a serial name.
    Hash Name = 0;
    /// Its key in the compile's facts.
    Hash Key = 0;
    uint32_t Output = 0;
  };

  Input(InputObject Object, Side Which);
  Frame frameAt(uint64_t Offset) const;
  bool isSection(uint32_t Symbol) const {
    return Symbols[Symbol].Entry->getType() == STT_SECTION;
  }
  SectionState &home(uint32_t Symbol) { return State[Symbols[Symbol].Section]; }

  std::vector<SectionState> State;
  std::vector<SymbolState> SymbolStates;
  DenseMap<Hash, uint32_t> Defined, Undefined;
  uint32_t UnwindSection = 0;
  Contents Unwind;
  /// Where its names start in the output's string table.
  uint32_t StringOffset = 0;
};

/// What a relocation means once names are bound.
struct Target {
  Input *In;
  uint32_t Symbol;
  int64_t Addend;
};

class Merger {
public:
  Merger(const MergeRequest &Request, InputObject OldObject,
         InputObject NewObject)
      : Request(Request), Old(std::move(OldObject), Side::Old),
        New(std::move(NewObject), Side::New) {}
  Error run(raw_ostream &OS);

private:
  Target bind(Input &In, uint32_t Symbol, int64_t Addend);
  void reach(const Target &T);
  Error mark();
  uint32_t addSection(Input &In, uint32_t Index);
  uint32_t symbolFor(Input &In, uint32_t Symbol);
  uint32_t symbolForSection(uint32_t Output);
  uint32_t signatureFor(Input &In, uint32_t Symbol);
  StringRef pieceAt(Input &In, uint32_t Section, uint64_t Offset);
  Pool &poolFor(Input &In, uint32_t Section);
  uint64_t intern(Input &In, uint32_t Section, uint64_t Offset);
  Relocation translate(Input &In, Relocation R);
  void copySections();
  void share(Input &In, uint32_t Index);
  void append(Input &In, uint32_t Index, const Contents &From);
  void copyUnwindTables(Input &In);
  Referent classify(Input &In, const Relocation &R);
  Error copyDebugInformation(Input &In);

  const MergeRequest &Request;
  Input Old, New;
  OutputObject Out;
  SmallVector<std::pair<Input *, uint32_t>> Unvisited;
  std::map<std::tuple<StringRef, uint64_t, uint64_t>, Pool> Pools;
  /// Output sections that both inputs add to, by name.
  StringMap<uint32_t> Shared;
  DenseMap<uint32_t, uint32_t> SectionSymbols;
  DenseMap<Hash, uint32_t> Signatures;
  BumpPtrAllocator Storage;
};

} // namespace

static Role roleOf(const InputObject::Section &S) {
  uint64_t Flags = S.Header->sh_flags;
  if (Flags & (SHF_LINK_ORDER | SHF_COMPRESSED))
    return Role::Unknown;
  switch (S.Header->sh_type) {
  case SHT_NULL:
  case SHT_STRTAB:
  case SHT_SYMTAB:
  case SHT_SYMTAB_SHNDX:
  case SHT_RELA:
  case SHT_GROUP:
  case SHT_LLVM_ADDRSIG: // Without it, a linker takes every address as used.
    return Role::Table;
  case SHT_INIT_ARRAY:
  case SHT_FINI_ARRAY:
  case SHT_NOTE:
  case SHT_LLVM_DEPENDENT_LIBRARIES:
  case SHT_AARCH64_ATTRIBUTES:
    return Role::WholeFile;
  default:
    break;
  }
  if (S.Name == ".eh_frame")
    return Role::Unwind;
  if (is_contained(DebugSections, S.Name))
    return Role::Debug;
  if (S.Name == ".comment" || S.Name == ".GCC.command.line" ||
      S.Name == ".text" || S.Name.starts_with(".note.") ||
      S.Name.starts_with(".ctors") || S.Name.starts_with(".dtors"))
    return Role::WholeFile;
  if (Flags & SHF_MERGE && !S.Signature)
    return Role::Pool;
  return Flags & SHF_ALLOC ? Role::Atom : Role::Unknown;
}

static Expected<InputObject> readMergeable(StringRef Bytes) {
  Expected<InputObject> Object = InputObject::read(Bytes);
  if (Object)
    for (const InputObject::Section &S : Object->Sections)
      if (roleOf(S) == Role::Unknown || (S.Name == ".text" && !S.Bytes.empty()))
        return refuse("the section " + S.Name + " cannot be merged");
  return Object;
}

Input::Input(InputObject Object, Side Which)
    : InputObject(std::move(Object)), State(Sections.size()),
      SymbolStates(Symbols.size()) {
  for (auto [Index, S] : enumerate(Sections))
    if ((State[Index].Is = roleOf(S)) == Role::Unwind)
      Unwind = contents(UnwindSection = Index);

  Defined.reserve(Symbols.size());
  for (auto [Index, S] : enumerate(Symbols)) {
    if (S.Name.empty() || isSection(Index) || S.Entry->getType() == STT_FILE)
      continue;
    bool IsSerial = S.Entry->getBinding() == STB_LOCAL && hasSerialName(S.Name);
    Hash Key = symbolKey(S.Name, IsSerial, Which);
    SymbolStates[Index] = {IsSerial ? 0 : Key, Key};
    // Emulated TLS makes two symbols of one variable.
    if (StringRef Variable = S.Name; Variable.consume_front("__emutls_v.") ||
                                     Variable.consume_front("__emutls_t."))
      SymbolStates[Index].Key = symbolKey(Variable, IsSerial, Which);
    if (IsSerial)
      continue;
    SectionState &Home = State[S.Section];
    if (S.Section && Home.Is == Role::Table)
      continue; // It only names a group.
    (S.Section ? Defined : Undefined)[Key] = Index;
    if (S.Section && !Home.Owner && S.Entry->getType() != STT_NOTYPE) {
      Home.Owner = Index;
      Home.Is = Home.Is == Role::Pool ? Role::Atom : Home.Is;
    }
  }

  for (uint64_t At = 0; At < Unwind.Bytes.size();) {
    Frame F = frameAt(At);
    if (F.Common != F.Begin)
      home(Unwind.relocationsIn(F.Begin, F.End).front().Symbol)
          .Frames.push_back(F);
    At = F.End;
  }
}

Frame Input::frameAt(uint64_t Offset) const {
  DwarfCursor Record{Unwind.Bytes, Offset};
  uint64_t Length = Record.fixed(4), ToCommon = Record.fixed(4);
  return {Offset, Offset + 4 + Length,
          ToCommon ? Offset + 4 - ToCommon : Offset};
}

Target Merger::bind(Input &In, uint32_t Symbol, int64_t Addend) {
  // The assembler refers to a local symbol through its section.
  bool ByOwner = !In.SymbolStates[Symbol].Name;
  uint32_t Named = ByOwner ? In.home(Symbol).Owner : Symbol;
  if (!Named || In.home(Named).IsKept)
    return {&In, Symbol, Addend};
  const Input::SymbolState &S = In.SymbolStates[Named];
  std::pair<Input *, uint32_t> Found = {&New, New.Defined.lookup(S.Name)};
  if (!Found.second && !Request.Stale.contains(S.Key))
    Found = {&Old, Old.Defined.lookup(S.Name)};
  if (!Found.second)
    Found = {&New, New.Undefined.lookup(S.Name)};
  if (!Found.second || Found.first == &In)
    return {&In, Symbol, Addend};
  return {Found.first, Found.second,
          int64_t(Addend + In.Symbols[Symbol].Entry->st_value -
                  In.Symbols[Named].Entry->st_value)};
}

void Merger::reach(const Target &T) {
  Input::SectionState &Home = T.In->home(T.Symbol);
  if (Home.Is == Role::Atom && !std::exchange(Home.IsKept, true))
    Unvisited.emplace_back(T.In, T.In->Symbols[T.Symbol].Section);
}

Error Merger::mark() {
  for (auto [Index, S] : enumerate(New.State))
    if ((S.IsKept = S.Is == Role::WholeFile))
      Unvisited.emplace_back(&New, Index);
  for (Input *In : {&New, &Old})
    for (auto [Index, S] : enumerate(In->SymbolStates))
      if (S.Key && Request.Live.contains(S.Key))
        reach(bind(*In, Index, 0));

  while (!Unvisited.empty()) {
    auto [In, Index] = Unvisited.pop_back_val();
    auto Follow = [this, In = In](ArrayRef<Relocation> Relocations) {
      for (const Relocation &R : Relocations)
        reach(bind(*In, R.Symbol, R.Addend));
    };
    Follow(In->relocations(Index));
    for (const Frame &F : In->State[Index].Frames)
      for (const Frame &Record : {F, In->frameAt(F.Common)})
        Follow(In->Unwind.relocationsIn(Record.Begin, Record.End));
  }

  for (auto [Symbol, S] : zip_equal(Old.Symbols, Old.SymbolStates))
    if (S.Key && Old.State[Symbol.Section].IsKept &&
        (Request.Stale.contains(S.Key) || New.Defined.contains(S.Name)))
      return refuse("old code needs the old " + Symbol.Name);
  return Error::success();
}

uint32_t Merger::addSection(Input &In, uint32_t Index) {
  const InputObject::Section &From = In.Sections[Index];
  OutputObject::Section &To = Out.Sections.emplace_back();
  To.Header = *From.Header;
  To.Header.sh_name += In.StringOffset;
  To.GroupName = From.GroupName + In.StringOffset;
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

uint32_t Merger::symbolFor(Input &In, uint32_t Symbol) {
  if (In.isSection(Symbol))
    return symbolForSection(In.home(Symbol).Output);
  if (uint32_t Known = In.SymbolStates[Symbol].Output)
    return Known;
  const InputObject::Symbol &From = In.Symbols[Symbol];
  OutputObject::Symbol To = {*From.Entry, In.home(Symbol).Output};
  To.Entry.st_name += In.StringOffset;
  if (In.home(Symbol).Is == Role::Pool) {
    To.Entry.st_value = intern(In, From.Section, From.Entry->st_value);
    To.Section = poolFor(In, From.Section).Output;
  }
  Out.Symbols.push_back(To);
  return In.SymbolStates[Symbol].Output = Out.Symbols.size() - 1;
}

/// A group is named by one of its members' symbols, or by a symbol of its own.
uint32_t Merger::signatureFor(Input &In, uint32_t Symbol) {
  uint32_t &Known = Signatures[hashOf(In.Symbols[Symbol].Name)];
  if (Known)
    return Known;
  Target T = bind(In, Symbol, 0);
  if (T.In->home(T.Symbol).IsKept)
    return Known = symbolFor(*T.In, T.Symbol);
  OutputObject::Symbol Own;
  Own.Entry.st_name = In.Symbols[Symbol].Entry->st_name + In.StringOffset;
  Out.Symbols.push_back(Own);
  return Known = Out.Symbols.size() - 1;
}

/// The string, with its terminator, or the constant that holds \p Offset.
StringRef Merger::pieceAt(Input &In, uint32_t Section, uint64_t Offset) {
  const InputObject::Section &S = In.Sections[Section];
  uint64_t Width = S.Header->sh_entsize;
  StringRef Rest = S.Bytes.substr(alignDown(Offset, Width));
  if (!(S.Header->sh_flags & SHF_STRINGS))
    return Rest.take_front(Width);
  size_t End = Width == 1 ? Rest.find('\0') : 0;
  while (Rest.substr(End, Width).count('\0') < Width && End < Rest.size())
    End += Width;
  return Rest.take_front(End + Width);
}

Pool &Merger::poolFor(Input &In, uint32_t Section) {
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
static StringRef withCurrentLines(StringRef Name, const MergeRequest &Request,
                                  BumpPtrAllocator &Storage) {
  std::string Edited;
  const char *Copied = Name.begin();
  if (Name.contains('('))
    forEachLineIn(Name, Request.MainFileName, [&](StringRef Digits) {
      unsigned Line = 0;
      to_integer(Digits, Line, 10);
      Edited.append(std::exchange(Copied, Digits.end()), Digits.begin());
      Edited += utostr((*Request.Lines)[Line]);
    });
  return Edited.empty()
             ? Name
             : StringSaver(Storage).save(Edited.append(Copied, Name.end()));
}

uint64_t Merger::intern(Input &In, uint32_t Section, uint64_t Offset) {
  const InputObject::Section &From = In.Sections[Section];
  StringRef Piece = pieceAt(In, Section, Offset);
  if (&In == &Old && From.Name == ".debug_str" && Request.Lines->hasShifted())
    Piece = withCurrentLines(Piece, Request, Storage);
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

Relocation Merger::translate(Input &In, Relocation R) {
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
  for (Input *In : {&New, &Old})
    for (auto [Index, S] : enumerate(In->State))
      if (S.IsKept) {
        S.Output = addSection(*In, Index);
        Out.Sections[S.Output].Borrowed = In->Sections[Index].Bytes;
      }
  for (Input *In : {&New, &Old})
    for (auto [Index, S] : enumerate(In->Symbols))
      if (S.Section ? In->State[S.Section].IsKept && !In->isSection(Index)
                    : In == &New && S.Entry->isAbsolute())
        symbolFor(*In, Index);
  for (Input *In : {&New, &Old})
    for (auto [Index, S] : enumerate(In->State)) {
      if (!S.IsKept)
        continue;
      const InputObject::Section &From = In->Sections[Index];
      OutputObject::Section &To = Out.Sections[S.Output];
      To.RelocationsName = From.RelocationsName + In->StringOffset;
      To.Own.Relocations = In->relocations(Index);
      for (Relocation &R : To.Own.Relocations)
        R = translate(*In, R);
      if (From.Signature)
        To.Signature = signatureFor(*In, From.Signature);
    }

  // A name that is only declared, as by asm(".globl name"), still has to link.
  DenseSet<uint32_t> Used;
  for (const InputObject::Section &S : New.Sections)
    for (const Elf::Rela &R : S.Relocations)
      Used.insert(R.getSymbol(/*isMips64EL=*/false));
  for (auto [Index, S] : enumerate(New.SymbolStates))
    if (S.Name && !New.Symbols[Index].Section && !Used.contains(Index) &&
        !Old.Defined.contains(S.Name))
      symbolFor(New, Index);
}

/// Places a section that both inputs have after what the output has of it.
void Merger::share(Input &In, uint32_t Index) {
  uint32_t &Output = Shared[In.Sections[Index].Name];
  if (!Output)
    Output = addSection(In, Index);
  In.State[Index].Output = Output;
  In.State[Index].OutputOffset = Out.Sections[Output].Own.Bytes.size();
}

void Merger::append(Input &In, uint32_t Index, const Contents &From) {
  OutputObject::Section &To = Out.Sections[In.State[Index].Output];
  if (!From.Relocations.empty())
    To.RelocationsName = In.Sections[Index].RelocationsName + In.StringOffset;
  for (Relocation R : From.Relocations) {
    R.Offset += To.Own.Bytes.size();
    To.Own.Relocations.push_back(translate(In, R));
  }
  To.Own.Bytes += From.Bytes;
}

void Merger::copyUnwindTables(Input &In) {
  Contents Kept;
  SmallDenseMap<uint64_t, uint64_t> Commons;
  for (const Input::SectionState &S : In.State)
    for (const Frame &F : S.IsKept ? ArrayRef(S.Frames) : ArrayRef<Frame>()) {
      auto [Common, IsNew] = Commons.try_emplace(F.Common, Kept.Bytes.size());
      if (IsNew)
        Kept.append(In.Unwind, F.Common, In.frameAt(F.Common).End);
      uint64_t Pointer = Kept.Bytes.size() + 4;
      Kept.append(In.Unwind, F.Begin, F.End);
      support::endian::write32le(&Kept.Bytes[Pointer],
                                 Pointer - Common->second);
    }
  if (!Kept.Bytes.empty()) {
    share(In, In.UnwindSection);
    append(In, In.UnwindSection, Kept);
  }
}

Referent Merger::classify(Input &In, const Relocation &R) {
  const InputObject::Symbol &S = In.Symbols[R.Symbol];
  const Input::SectionState &Home = In.State[S.Section];
  if (Home.IsKept)
    return Referent::Live;
  if (S.Section && !(In.Sections[S.Section].Header->sh_flags & SHF_ALLOC))
    return Referent::DebugData;
  bool IsLive = false;
  if (Home.Is == Role::Pool) {
    uint64_t Offset = In.isSection(R.Symbol) ? R.Addend : +S.Entry->st_value;
    IsLive = Home.Pooled && Home.Pooled->Offsets.contains(CachedHashStringRef(
                                pieceAt(In, S.Section, Offset)));
  } else if (!S.Section || Home.Owner) {
    // A debugger looks for a static in the unit that it has stopped in, so both
    // units describe the one copy.
    Target T = bind(In, R.Symbol, R.Addend);
    const Elf::Sym &Owner = *In.Symbols[Home.Owner].Entry;
    bool IsStatic = Owner.getBinding() == STB_LOCAL &&
                    Owner.getType() != STT_FUNC &&
                    !Request.Stale.contains(In.SymbolStates[Home.Owner].Key);
    IsLive = IsStatic && (T.In->home(T.Symbol).IsKept ||
                          T.In->SymbolStates[T.Symbol].Output);
  }
  return IsLive ? Referent::Live : Referent::Gone;
}

Error Merger::copyDebugInformation(Input &In) {
  auto Classify = [&](const Relocation &R) { return classify(In, R); };
  auto StringAt = [&](const Relocation &R) {
    return pieceAt(In, In.Symbols[R.Symbol].Section, R.Addend).drop_back();
  };
  DebugUnit Unit = {{}, {}, Classify, StringAt, {}};
  SmallVector<uint32_t> Present;
  for (auto [Index, S] : enumerate(In.State))
    if (S.Is == Role::Debug) {
      Present.push_back(Index);
      Unit.Sections[In.Sections[Index].Name] = In.contents(Index);
      share(In, Index);
    }
  if (&In == &Old && !Present.empty())
    Unit.Main = {Request.MainFileName, Request.Lines,
                 MD5::hash(arrayRefFromStringRef(Request.MainFileText))};
  for (auto *Update : {updateLineTable, updateEntries, updateRanges})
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
  // Either compile may have been the one to use a GNU extension.
  Out.Header.e_ident[EI_OSABI] |= Old.Header->e_ident[EI_OSABI];
  Out.Strings = {Old.Strings, New.Strings};
  New.StringOffset = Old.Strings.size();
  if (Error E = mark())
    return E;
  copySections();
  for (Input *In : {&New, &Old})
    copyUnwindTables(*In);
  for (Input *In : {&New, &Old})
    if (Error E = copyDebugInformation(*In))
      return E;
  Out.write(OS);
  return Error::success();
}

Error bisheng::iclang::checkMergeable(StringRef Object) {
  return readMergeable(Object).takeError();
}

Error bisheng::iclang::merge(const MergeRequest &Request, raw_ostream &OS) {
  Expected<InputObject> Old = InputObject::read(Request.Old);
  if (!Old)
    return Old.takeError();
  Expected<InputObject> New = readMergeable(Request.New);
  if (!New)
    return New.takeError();
  return Merger(Request, std::move(*Old), std::move(*New)).run(OS);
}
