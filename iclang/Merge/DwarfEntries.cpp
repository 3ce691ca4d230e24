//===- DwarfEntries.cpp - Updates .debug_info -----------------------------===//
//
// Mark and sweep. Functions and variables that are still in the object keep
// what they refer to. Types, constants and using-declarations that they do not
// reach stay too, unless they lead to a line that changed: a debugger must not
// find an old definition by name.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Support/Assert.h"
#include "iclang/Merge/Dwarf.h"
#include "llvm/BinaryFormat/Dwarf.h"

using namespace llvm;
using namespace llvm::dwarf;
using namespace bisheng::iclang;

namespace {

struct AttributeSpec {
  dwarf::Attribute Name;
  Form Encoding;
  /// If the form has a fixed size.
  std::optional<uint8_t> Size;
  int64_t ImplicitValue;

  bool isLine() const {
    return Name == DW_AT_decl_line || Name == DW_AT_call_line;
  }
  bool isAddress() const {
    return Name == DW_AT_low_pc || Name == DW_AT_high_pc ||
           Name == DW_AT_ranges || Name == DW_AT_location ||
           Name == DW_AT_frame_base;
  }
};

struct Abbreviation {
  Tag Kind;
  bool HasChildren;
  SmallVector<AttributeSpec, 8> Attributes;
};

struct Entry {
  uint32_t Offset, Parent;
  /// The entry after its last descendant.
  uint32_t End = 0;
  uint32_t FirstReference = 0;
  /// The offset of the declaration that it completes.
  uint32_t Declaration = 0;
  uint32_t File = NoFile, Line = 0;
  uint32_t NewOffset = 0;
  uint32_t Code = 0;
  /// Where its address points. DebugData if it has none.
  Referent Address = Referent::DebugData;
  bool IsTemplate = false, IsOutdated = false, IsKept = false;

  static constexpr uint32_t NoFile = UINT32_MAX;
};

class EntryUpdater {
public:
  explicit EntryUpdater(DebugUnit &Unit)
      : Unit(Unit), Info(Unit.Sections[".debug_info"]), In{Info.Bytes} {}
  Error run();

private:
  Error readAbbreviations();
  void writeAbbreviations();
  uint64_t readValue(const AttributeSpec &F);
  void readAttributes(Entry &E);
  void readEntries();
  void resolveReferences();
  bool comesWithParent(const Entry &Child) const;
  void keep(uint32_t Root, bool IfCurrent);
  void mark();
  void writeEntry(Entry &E);
  void write(uint64_t HeaderSize);
  void dropUnusedStrings();
  void updateIndex(Contents &Index) const;

  const Abbreviation &abbrevOf(const Entry &E) const {
    return Abbrevs[E.Code - 1];
  }
  Tag kind(const Entry &E) const { return abbrevOf(E).Kind; }
  bool namesChangedType(const Entry &E);

  DebugUnit &Unit;
  Contents &Info;
  DwarfCursor In;
  std::vector<Abbreviation> Abbrevs;
  std::vector<Entry> Entries;
  /// Offsets when read, and then indices of entries.
  std::vector<uint32_t> References;
  Contents Out;
  /// Where Out holds a reference, and to which entry.
  std::vector<std::pair<uint32_t, uint32_t>> Fixups;
  /// By their indices in .debug_str_offsets.
  std::vector<bool> UsedStrings;
};

} // namespace

static bool isScope(Tag Kind) {
  return Kind == DW_TAG_compile_unit || Kind == DW_TAG_namespace;
}

static bool isClass(Tag Kind) {
  return Kind == DW_TAG_class_type || Kind == DW_TAG_structure_type ||
         Kind == DW_TAG_union_type;
}

static bool isSupported(const AttributeSpec &F) {
  switch (F.Encoding) {
  case DW_FORM_ref1:
  case DW_FORM_ref2:
  case DW_FORM_ref8:
  case DW_FORM_ref_addr:
  case DW_FORM_ref_sig8:
    return false;
  case DW_FORM_implicit_const:
    return !F.isLine();
  case DW_FORM_udata:
  case DW_FORM_sdata:
  case DW_FORM_addrx:
  case DW_FORM_loclistx:
  case DW_FORM_rnglistx:
  case DW_FORM_string:
  case DW_FORM_exprloc:
  case DW_FORM_block:
  case DW_FORM_block1:
    return true;
  default:
    return F.Size.has_value();
  }
}

Error EntryUpdater::readAbbreviations() {
  DwarfCursor Table{Unit.Sections[".debug_abbrev"].Bytes};
  while (uint64_t Code = Table.uleb()) {
    Abbreviation &Abbrev = Abbrevs.emplace_back();
    Abbrev.Kind = Tag(Table.uleb());
    Abbrev.HasChildren = Table.fixed(1);
    while (true) {
      AttributeSpec F = {
          dwarf::Attribute(Table.uleb()), Form(Table.uleb()), {}, 0};
      if (unsigned(F.Name) == 0)
        break;
      F.Size = getFixedFormByteSize(F.Encoding,
                                    {5, uint8_t(Unit.AddressSize), DWARF32});
      if (F.Encoding == DW_FORM_implicit_const)
        F.ImplicitValue = Table.sleb();
      if (!isSupported(F) || Code != Abbrevs.size())
        return refuse("the debug information has an unknown form");
      Abbrev.Attributes.push_back(F);
    }
  }
  return Error::success();
}

/// Lines get a form that holds any number. Each abbreviation gets a twin with
/// no address, for an entry that others need although its code is gone.
void EntryUpdater::writeAbbreviations() {
  std::string Table;
  uint64_t Code = 0;
  for (bool HasAddress : {true, false})
    for (const Abbreviation &Abbrev : Abbrevs) {
      appendUleb(Table, ++Code);
      appendUleb(Table, Abbrev.Kind);
      Table += char(Abbrev.HasChildren);
      for (const AttributeSpec &F : Abbrev.Attributes) {
        if (F.isAddress() && !HasAddress)
          continue;
        appendUleb(Table, F.Name);
        appendUleb(Table, F.isLine() ? DW_FORM_udata : F.Encoding);
        if (F.Encoding == DW_FORM_implicit_const)
          appendSleb(Table, F.ImplicitValue);
      }
      Table.append(2, 0);
    }
  Unit.Sections[".debug_abbrev"].Bytes = Table + '\0';
}

/// The value of a block is the offset of its first byte.
uint64_t EntryUpdater::readValue(const AttributeSpec &F) {
  if (F.Size)
    return F.ImplicitValue + In.fixed(*F.Size);
  switch (F.Encoding) {
  case DW_FORM_sdata:
    return In.sleb();
  case DW_FORM_string:
    return In.string().size();
  case DW_FORM_exprloc:
  case DW_FORM_block:
  case DW_FORM_block1: {
    uint64_t Size = F.Encoding == DW_FORM_block1 ? In.fixed(1) : In.uleb();
    return std::exchange(In.Offset, In.Offset + Size);
  }
  default:
    return In.uleb();
  }
}

void EntryUpdater::readAttributes(Entry &E) {
  auto SetAddress = [&](uint64_t Index) {
    E.Address = Unit.hasAddress(Index) ? Referent::Live : Referent::Gone;
  };
  for (const AttributeSpec &F : abbrevOf(E).Attributes) {
    uint64_t At = In.Offset, Value = readValue(F);
    if (F.Encoding == DW_FORM_ref4) {
      References.push_back(Value);
      if (F.Name == DW_AT_specification || F.Name == DW_AT_abstract_origin)
        E.Declaration = Value;
    } else if (F.Name == DW_AT_decl_file) {
      E.File = Value;
    } else if (F.Name == DW_AT_decl_line) {
      E.Line = Value;
    } else if (F.Encoding == DW_FORM_addrx) {
      SetAddress(Value);
    } else if (F.Name == DW_AT_low_pc || F.Name == DW_AT_location) {
      DwarfCursor Expression{In.Bytes.take_front(In.Offset), Value};
      if (F.Encoding == DW_FORM_exprloc && !Expression.atEnd() &&
          is_contained({DW_OP_addrx, DW_OP_constx}, Expression.fixed(1)))
        SetAddress(Expression.uleb());
      for (const Relocation &R : Info.relocationsIn(At, In.Offset))
        E.Address = Unit.Classify(R);
    }
  }
}

void EntryUpdater::readEntries() {
  SmallVector<uint32_t> Open;
  do {
    Entry E = {uint32_t(In.Offset), Open.empty() ? 0 : Open.back()};
    E.Code = In.uleb();
    if (!E.Code) {
      Entries[Open.pop_back_val()].End = Entries.size();
      continue;
    }
    E.FirstReference = References.size();
    E.End = Entries.size() + 1;
    readAttributes(E);
    if (is_contained({DW_TAG_template_type_parameter,
                      DW_TAG_template_value_parameter,
                      DW_TAG_GNU_template_parameter_pack,
                      DW_TAG_GNU_template_template_param},
                     kind(E)))
      Entries[E.Parent].IsTemplate = true;
    if (abbrevOf(E).HasChildren)
      Open.push_back(Entries.size());
    Entries.push_back(E);
  } while (!Open.empty());
}

/// A type that is only declared has no line. Others may depend on its size.
bool EntryUpdater::namesChangedType(const Entry &E) {
  if (!isClass(kind(E)) && kind(E) != DW_TAG_enumeration_type)
    return false;
  constexpr uint64_t HeaderSize = 8;
  In.Offset = E.Offset;
  In.uleb();
  for (const AttributeSpec &F : abbrevOf(E).Attributes) {
    uint64_t At = In.Offset, Value = readValue(F);
    if (F.Name != DW_AT_name)
      continue;
    bool IsIndex = F.Encoding != DW_FORM_strp;
    At = IsIndex ? HeaderSize + 4 * Value : At;
    for (const Relocation &R :
         (IsIndex ? Unit.Sections[".debug_str_offsets"] : Info)
             .relocationsIn(At, At + 1)) {
      SmallVector<StringRef> Words;
      SplitString(Unit.StringAt(R), Words, " <>,:*&()[]");
      return any_of(Words, [&](StringRef Word) {
        return binary_search(Unit.ChangedNames, hashOf(Word));
      });
    }
  }
  return false;
}

void EntryUpdater::resolveReferences() {
  // The first entry at or after each multiple of the stride.
  constexpr uint32_t Stride = 32;
  std::vector<uint32_t> Near;
  for (auto [Index, E] : enumerate(Entries))
    Near.resize(E.Offset / Stride + 1, Index);
  auto IndexOf = [&](uint32_t Offset) {
    uint32_t Index = Near[Offset / Stride];
    while (Entries[Index].Offset < Offset)
      ++Index;
    return Index;
  };
  for (uint32_t &Reference : References)
    Reference = IndexOf(Reference);
  for (Entry &E : Entries) {
    // A definition leaves out the file and line that its declaration gives.
    const Entry *From = &E;
    while (From->File == Entry::NoFile && From->Declaration)
      From = &Entries[IndexOf(From->Declaration)];
    E.File = From->File;
    E.IsOutdated = E.Line && !Unit.currentLine(E.File, E.Line);
    E.IsOutdated |=
        !E.Line && !Unit.ChangedNames.empty() && namesChangedType(E);
  }
}

/// A class lists the specializations of its member templates, and its nested
/// types, only where the unit uses them. It loses the functions that changed.
bool EntryUpdater::comesWithParent(const Entry &Child) const {
  const Entry &Parent = Entries[Child.Parent];
  if (isScope(kind(Parent)) || Parent.Address == Referent::Gone)
    return false;
  if (!isClass(kind(Parent)))
    return true;
  return kind(Child) == DW_TAG_subprogram
             ? !Child.IsTemplate && !Child.IsOutdated
             : !isType(kind(Child));
}

/// Keeps \p Root and all that it needs, or with \p IfCurrent nothing if that
/// would bring back something outdated.
void EntryUpdater::keep(uint32_t Root, bool IfCurrent) {
  SmallVector<uint32_t, 32> Reached;
  auto Reach = [&](uint32_t Index) {
    if (!std::exchange(Entries[Index].IsKept, true))
      Reached.push_back(Index);
  };
  Reach(Root);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    uint32_t Index = Reached[Next];
    const Entry &E = Entries[Index];
    if (IfCurrent && (E.IsOutdated || E.Address == Referent::Gone)) {
      for (uint32_t Undone : Reached)
        Entries[Undone].IsKept = false;
      Entries[Root].IsOutdated = true;
      return;
    }
    Reach(E.Parent);
    uint32_t Last = Index + 1 < Entries.size()
                        ? Entries[Index + 1].FirstReference
                        : References.size();
    for (uint32_t At = E.FirstReference; At < Last; ++At)
      Reach(References[At]);
    if (!isScope(kind(E)))
      for (uint32_t Child = Index + 1; Child < E.End;
           Child = Entries[Child].End)
        if (comesWithParent(Entries[Child]))
          Reach(Child);
  }
}

void EntryUpdater::mark() {
  keep(0, /*IfCurrent=*/false);
  for (auto [Index, E] : enumerate(Entries))
    if (E.Address == Referent::Live && kind(E) == DW_TAG_subprogram)
      keep(Index, /*IfCurrent=*/false);
  for (auto [Index, E] : enumerate(Entries)) {
    Tag Parent = kind(Entries[E.Parent]);
    if (E.IsKept || isScope(kind(E)))
      continue;
    if (E.Address == Referent::Live && kind(E) == DW_TAG_variable)
      keep(Index, /*IfCurrent=*/E.IsOutdated ||
                      Entries[E.Parent].Address == Referent::Gone);
    else if (isScope(Parent) ? kind(E) != DW_TAG_subprogram
                             : isClass(Parent) && isType(kind(E)))
      keep(Index, /*IfCurrent=*/true);
  }
}

void EntryUpdater::writeEntry(Entry &E) {
  bool HasAddress = E.Address != Referent::Gone;
  E.NewOffset = Out.Bytes.size();
  appendUleb(Out.Bytes, HasAddress ? E.Code : E.Code + Abbrevs.size());
  In.Offset = E.Offset;
  In.uleb();
  uint64_t Copied = In.Offset, File = E.File;
  uint32_t Reference = E.FirstReference;
  for (const AttributeSpec &F : abbrevOf(E).Attributes) {
    uint64_t At = In.Offset, Value = readValue(F);
    if (F.Encoding == DW_FORM_ref4) {
      Fixups.emplace_back(Out.Bytes.size() + At - Copied,
                          References[Reference++]);
    } else if (F.Encoding >= DW_FORM_strx1 && F.Encoding <= DW_FORM_strx4) {
      UsedStrings[Value] = true;
    } else if (F.Name == DW_AT_call_file) {
      File = Value;
    } else if (F.isLine() || (F.isAddress() && !HasAddress)) {
      Out.append(Info, std::exchange(Copied, In.Offset), At);
      if (F.isLine())
        appendUleb(Out.Bytes, Unit.currentLine(File, Value));
    }
  }
  Out.append(Info, Copied, In.Offset);
}

void EntryUpdater::write(uint64_t HeaderSize) {
  Out.Bytes.reserve(Info.Bytes.size());
  Out.append(Info, 0, HeaderSize);
  SmallVector<uint32_t> Ends;
  for (uint32_t Index = 0; Index < Entries.size();) {
    Entry &E = Entries[Index];
    if (E.IsKept) {
      writeEntry(E);
      if (abbrevOf(E).HasChildren)
        Ends.push_back(E.End);
    }
    Index = E.IsKept ? Index + 1 : E.End;
    for (; !Ends.empty() && Ends.back() == Index; Ends.pop_back())
      Out.Bytes += '\0';
  }
  for (auto [At, Target] : Fixups) {
    BISHENG_ASSERT(Entries[Target].NewOffset,
                   "an entry refers to a dropped one");
    support::endian::write32le(&Out.Bytes[At], Entries[Target].NewOffset);
  }
  setUnitLength(Out.Bytes);
}

/// Without its relocation, a string is not copied to the output.
void EntryUpdater::dropUnusedStrings() {
  constexpr uint64_t HeaderSize = 8;
  erase_if(Unit.Sections[".debug_str_offsets"].Relocations,
           [&](const Relocation &R) {
             return !UsedStrings[(R.Offset - HeaderSize) / 4];
           });
}

/// A linker makes .gdb_index from these lists of entries, kinds and names.
void EntryUpdater::updateIndex(Contents &Index) const {
  constexpr uint64_t UnitSizeField = 10, HeaderSize = 14;
  if (Index.Bytes.empty())
    return;
  std::string Kept = Index.Bytes.substr(0, HeaderSize);
  support::endian::write32le(&Kept[UnitSizeField], Out.Bytes.size());
  DwarfCursor Rows{Index.Bytes, HeaderSize};
  while (uint64_t Offset = Rows.fixed(4)) {
    char Kind = Rows.fixed(1);
    StringRef Name = Rows.string();
    auto Named = partition_point(
        Entries, [&](const Entry &E) { return E.Offset < Offset; });
    if (Named == Entries.end() || !Named->IsKept)
      continue;
    Kept.append(4, 0);
    support::endian::write32le(&Kept[Kept.size() - 4], Named->NewOffset);
    Kept.append(1, Kind).append(Unit.Rename(Name)).append(1, 0);
  }
  Index.Bytes = Kept.append(4, 0);
  setUnitLength(Index.Bytes);
}

Error EntryUpdater::run() {
  if (In.fixed(4) + 4 != Info.Bytes.size())
    return refuse("the debug information is not one 32-bit unit");
  uint64_t HeaderSize = In.fixed(2) >= 5 ? 12 : 11;
  if (Error E = readAbbreviations())
    return E;
  In.Offset = HeaderSize;
  readEntries();
  resolveReferences();
  mark();
  UsedStrings.resize(Unit.Sections[".debug_str_offsets"].Bytes.size() / 4);
  write(HeaderSize);
  dropUnusedStrings();
  for (StringRef Name : {".debug_gnu_pubnames", ".debug_gnu_pubtypes"})
    updateIndex(Unit.Sections[Name]);
  writeAbbreviations();
  Info = std::move(Out);
  return Error::success();
}

Error bisheng::iclang::updateEntries(DebugUnit &Unit) {
  return Unit.Sections[".debug_info"].Bytes.empty() ? Error::success()
                                                    : EntryUpdater(Unit).run();
}
