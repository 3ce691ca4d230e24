//===- Library.cpp - What library calls do with their pointers ------------===//

#include "bisheng-passes/WholeProgram/Library.h"
#include "llvm/Analysis/MemoryBuiltins.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

namespace {

struct TextFunction {
  LibFunc Id;
  bool WritesFirst, ReturnsFirst;
  /// The argument that holds a format for printf, or -1.
  int Format = -1;
};

} // namespace

static constexpr TextFunction TextFunctions[] = {
    {LibFunc_strlen, false, false},     {LibFunc_strnlen, false, false},
    {LibFunc_strcmp, false, false},     {LibFunc_strncmp, false, false},
    {LibFunc_strcasecmp, false, false}, {LibFunc_strncasecmp, false, false},
    {LibFunc_strspn, false, false},     {LibFunc_strcspn, false, false},
    {LibFunc_atoi, false, false},       {LibFunc_atol, false, false},
    {LibFunc_atof, false, false},       {LibFunc_puts, false, false},
    {LibFunc_fputs, false, false},      {LibFunc_strchr, false, true},
    {LibFunc_strrchr, false, true},     {LibFunc_strstr, false, true},
    {LibFunc_strcpy, true, true},       {LibFunc_stpcpy, true, true},
    {LibFunc_strcat, true, true},       {LibFunc_strncat, true, true},
    {LibFunc_strncpy, true, true},      {LibFunc_printf, false, false, 0},
    {LibFunc_fprintf, false, false, 1}, {LibFunc_sprintf, true, false, 1},
    {LibFunc_snprintf, true, false, 2}};

/// Whether the only pointers that \p Format converts are strings.
static bool printsOnlyStrings(const Value *Format) {
  StringRef Rest;
  if (!getConstantStringInfo(Format, Rest))
    return false;
  while (Rest.contains('%')) {
    Rest = Rest.split('%').second.ltrim("0123456789$#-+ '.*hljztL");
    if (Rest.empty() || !StringRef("%diouxXeEfFgGaAcs").contains(Rest.front()))
      return false;
    Rest = Rest.drop_front();
  }
  return true;
}

static LibraryCall allocation(const CallBase &Call, LibraryCall::Kind What) {
  LibraryCall Known = {What};
  if (Attribute Size = Call.getFnAttr(Attribute::AllocSize); Size.isValid()) {
    auto [First, Second] = Size.getAllocSizeArgs();
    Known.SizeArguments.push_back(First);
    if (Second)
      Known.SizeArguments.push_back(*Second);
  }
  return Known;
}

/// Whether \p Call is what stream << string comes to in libstdc++.
static bool streamsText(const CallBase &Call, const TargetLibraryInfo &TLI) {
  if (!Call.getCalledFunction()->getName().starts_with(
          "_ZSt16__ostream_insertIcSt11char_traitsIcEE") ||
      Call.arg_size() != 3)
    return false;
  const auto *Length = dyn_cast<CallBase>(Call.getArgOperand(2));
  LibFunc Id = NotLibFunc;
  return Length && TLI.getLibFunc(*Length, Id) && Id == LibFunc_strlen &&
         Length->getArgOperand(0) == Call.getArgOperand(1);
}

LibraryCall ipo::libraryCallOf(const CallBase &Call,
                               const TargetLibraryInfo &TLI) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration())
    return {};
  if (Callee->getName() == AlignedAllocator)
    return {LibraryCall::Allocate, {1}};
  if (streamsText(Call, TLI))
    return {LibraryCall::Text};
  LibFunc Id = NotLibFunc;
  if (!TLI.getLibFunc(Call, Id) || !TLI.has(Id))
    return {};
  if (Id == LibFunc_strdup || Id == LibFunc_strndup)
    return {LibraryCall::Allocate, {}, false, false, /*CopiesText=*/true};
  if (Id == LibFunc_realloc)
    return {LibraryCall::Reallocate, {1}};
  if (getReallocatedOperand(&Call))
    return {};
  if (isAllocationFn(&Call, &TLI))
    return allocation(Call, LibraryCall::Allocate);
  if (getFreedOperand(&Call, &TLI)) {
    if (is_contained(
            {LibFunc_ZdlPvm, LibFunc_ZdaPvm, LibFunc_ZdlPvj, LibFunc_ZdaPvj},
            Id))
      return {LibraryCall::Free, {1}};
    return {LibraryCall::Free};
  }
  if (Id == LibFunc_memcmp || Id == LibFunc_bcmp)
    return {LibraryCall::Bytes, {2}};
  for (const TextFunction &Row : TextFunctions) {
    if (Row.Id != Id ||
        (Row.Format >= 0 && !printsOnlyStrings(Call.getArgOperand(Row.Format))))
      continue;
    LibraryCall Known = {
        LibraryCall::Text, {}, Row.ReturnsFirst, Row.WritesFirst};
    // It alone goes on to the end of what it is given.
    if (Id == LibFunc_strncpy)
      Known.SizeArguments = {2};
    // A constant limit past the end of an array shows that it is meant.
    if (Id == LibFunc_snprintf && isa<ConstantInt>(Call.getArgOperand(1)))
      Known.SizeArguments = {1};
    return Known;
  }
  return {LibraryCall::Bytes};
}

std::optional<int64_t> ipo::constantSizeOf(const CallBase &Call,
                                           const LibraryCall &Known) {
  constexpr unsigned SizeBits = 48;
  if (Known.SizeArguments.empty())
    return std::nullopt;
  uint64_t Size = 1;
  for (unsigned Index : Known.SizeArguments) {
    const auto *Factor = dyn_cast<ConstantInt>(Call.getArgOperand(Index));
    if (!Factor)
      return std::nullopt;
    Size = SaturatingMultiply(Size, Factor->getLimitedValue());
  }
  return isUInt<SizeBits>(Size) ? std::optional<int64_t>(Size) : std::nullopt;
}
