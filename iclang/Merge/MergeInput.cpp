//===- MergeInput.cpp - One object, sorted out for a merge ----------------===//

#include "iclang/Merge/MergeInput.h"

using namespace llvm;
using namespace llvm::ELF;
using namespace bisheng::iclang;

static constexpr StringLiteral DebugSections[] = {
    ".debug_abbrev",   ".debug_info",         ".debug_line",
    ".debug_addr",     ".debug_ranges",       ".debug_str_offsets",
    ".debug_rnglists", ".debug_loc",          ".debug_loclists",
    ".debug_frame",    ".debug_gnu_pubnames", ".debug_gnu_pubtypes"};

static Role roleOf(const InputObject::Section &S) {
  uint64_t Flags = S.Header->sh_flags;
  if (Flags & SHF_LINK_ORDER)
    return Flags & SHF_ALLOC ? Role::Attached : Role::Unknown;
  switch (S.Header->sh_type) {
  case SHT_NULL:
  case SHT_STRTAB:
  case SHT_SYMTAB:
  case SHT_SYMTAB_SHNDX:
  case SHT_REL:
  case SHT_RELA:
  case SHT_GROUP:
  case SHT_LLVM_ADDRSIG: // Without it, a linker takes every address as used.
    return Role::Table;
  case SHT_INIT_ARRAY:
  case SHT_FINI_ARRAY:
  case SHT_NOTE:
  case SHT_LLVM_DEPENDENT_LIBRARIES:
  case SHT_AARCH64_ATTRIBUTES: // And SHT_ARM_ATTRIBUTES.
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

Expected<InputObject> bisheng::iclang::readMergeable(StringRef Bytes) {
  Expected<InputObject> Object = InputObject::read(Bytes);
  if (!Object)
    return Object;
  for (const InputObject::Section &S : Object->Sections)
    if (roleOf(S) == Role::Unknown || (S.Name == ".text" && !S.Bytes.empty()))
      return refuse("the section " + S.Name + " cannot be merged");
  // Any file may define that one, with the same size.
  for (const InputObject::Symbol &S : Object->Symbols)
    if (S.Entry->isCommon() && S.Name != "___asan_globals_registered")
      return refuse("the object has a common symbol");
  return Object;
}

MergeInput::MergeInput(InputObject Object, const MergeRequest::Part &Part)
    : InputObject(std::move(Object)), State(Sections.size()),
      SymbolStates(Symbols.size()), Old(Part.Old) {
  for (auto [Index, S] : enumerate(Sections))
    if ((State[Index].Is = roleOf(S)) == Role::Unwind)
      Unwind = contents(UnwindSection = Index);
    else if (State[Index].Is == Role::Attached)
      State[S.Header->sh_link].Attached.push_back(Index);

  DenseSet<Hash> Outdated;
  if (Old)
    Outdated.insert_range(Old->Outdated);
  for (auto [Index, S] : enumerate(Symbols)) {
    // AddressSanitizer tells the file of a global by the address of its name.
    if (isSection(Index) &&
        Sections[S.Section].Name.ends_with(".L___asan_gen_module")) {
      SymbolStates[Index] = {hashOf(Sections[S.Section].Name), 0, true};
      continue;
    }
    if (S.Name.empty() || isSection(Index) || S.Entry->getType() == STT_FILE)
      continue;
    bool IsSerial = S.isSerial();
    Hash Key = S.key(Part.Id);
    SymbolStates[Index] = {IsSerial ? 0 : Key, Key};
    // Emulated TLS makes two symbols of one variable.
    if (StringRef Variable = S.Name; Variable.consume_front("__emutls_v.") ||
                                     Variable.consume_front("__emutls_t."))
      SymbolStates[Index].Key = symbolKey(Variable, IsSerial, Part.Id);
    SymbolStates[Index].IsOutdated = Outdated.contains(SymbolStates[Index].Key);
    if (IsSerial)
      continue;
    SectionState &Home = State[S.Section];
    if (S.Section && Home.Is == Role::Table)
      continue; // It only names a group.
    SymbolStates[Index].IsDefinition = S.Section;
    if (S.Section && !Home.Owner && S.Entry->getType() != STT_NOTYPE) {
      Home.Owner = Index;
      Home.Is = Home.Is == Role::Pool ? Role::Atom : Home.Is;
    }
  }

  for (uint64_t At = 0; At < Unwind.Bytes.size();) {
    Frame F = frameAt(At);
    if (F.CIE != F.Begin)
      sectionOf(Unwind.relocationsIn(F.Begin, F.End).front().Symbol)
          .Frames.push_back(F);
    At = F.End;
  }
}

Frame MergeInput::frameAt(uint64_t Offset) const {
  DwarfCursor Record{Unwind.Bytes, Offset};
  uint64_t Length = Record.fixed(4), ToCIE = Record.fixed(4);
  return {Offset, Offset + 4 + Length, ToCIE ? Offset + 4 - ToCIE : Offset};
}

StringRef MergeInput::pieceAt(uint32_t Section, uint64_t Offset) const {
  const InputObject::Section &S = Sections[Section];
  uint64_t Width = S.Header->sh_entsize;
  StringRef Rest = S.Bytes.substr(alignDown(Offset, Width));
  if (!(S.Header->sh_flags & SHF_STRINGS))
    return Rest.take_front(Width);
  size_t End = Width == 1 ? Rest.find('\0') : 0;
  while (Rest.substr(End, Width).count('\0') < Width && End < Rest.size())
    End += Width;
  return Rest.take_front(End + Width);
}

StringRef MergeInput::pieceFor(const Relocation &R) const {
  const Symbol &S = Symbols[R.Symbol];
  if (State[S.Section].Is != Role::Pool)
    return "";
  return pieceAt(S.Section,
                 isSection(R.Symbol) ? R.Addend : +S.Entry->st_value);
}
