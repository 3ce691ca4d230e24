//===- Locator.cpp - Turns Clang's locations into ours --------------------===//

#include "iclang/Frontend/Locator.h"

using namespace clang;
using namespace bisheng::iclang;

Locator::Inclusion Locator::describe(FileID File) const {
  if (auto Found = Known.find(File); Found != Known.end())
    return Found->second;
  Inclusion Described = {at(Sources.getIncludeLoc(File))};
  OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(File);
  if (Entry && !Described.At &&
      !SrcMgr::isSystem(
          Sources.getSLocEntry(File).getFile().getFileCharacteristic()))
    Described.Key = HeaderLine::keyOf(Entry->getName());
  return Known[File] = Described;
}

Position Locator::at(SourceLocation Location) const {
  if (Location.isInvalid() || !Sources.isLocalSourceLocation(Location))
    return Outside;
  auto [File, Offset] = Sources.getDecomposedExpansionLoc(Location);
  if (File != Sources.getMainFileID())
    return describe(File).At;
  return Offset < HeadersEnd ? Outside : Offset + 1;
}

std::optional<HeaderLine> Locator::headerLineOf(SourceLocation Location) const {
  if (Location.isInvalid())
    return std::nullopt;
  auto [File, Offset] = Sources.getDecomposedExpansionLoc(Location);
  uint32_t Key = File == Sources.getMainFileID() ? 0 : describe(File).Key;
  if (!Key)
    return std::nullopt;
  return HeaderLine{Key, Sources.getLineNumber(File, Offset)};
}
