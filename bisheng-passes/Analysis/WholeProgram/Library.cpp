//===- Library.cpp - What library calls do with their pointers ------------===//

#include "bisheng-passes/Analysis/WholeProgram/Library.h"

#include "llvm/Analysis/MemoryBuiltins.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

namespace {

struct TextFunction {
  LibFunc Id;
  bool ReturnsFirst = false;
  LibraryCall::Output Writes = LibraryCall::Nothing;
  std::optional<unsigned> Limit = {}, Format = {};
};

} // namespace

static constexpr TextFunction TextFunctions[] = {
    {LibFunc_strlen},
    {LibFunc_strcmp},
    {LibFunc_strcasecmp},
    {LibFunc_strspn},
    {LibFunc_strcspn},
    {LibFunc_atoi},
    {LibFunc_atol},
    {LibFunc_atof},
    {LibFunc_puts},
    {LibFunc_fputs},
    {LibFunc_strchr, true},
    {LibFunc_strrchr, true},
    {LibFunc_strstr, true},
    {LibFunc_strnlen, false, LibraryCall::Nothing, 1},
    {LibFunc_strncmp, false, LibraryCall::Nothing, 2},
    {LibFunc_strncasecmp, false, LibraryCall::Nothing, 2},
    {LibFunc_strcpy, true, LibraryCall::Terminated},
    {LibFunc_stpcpy, true, LibraryCall::Terminated},
    {LibFunc_strcat, true, LibraryCall::Appended},
    {LibFunc_strncat, true, LibraryCall::Appended, 2},
    {LibFunc_strncpy, true, LibraryCall::Padded, 2},
    {LibFunc_printf, false, LibraryCall::Nothing, {}, 0},
    {LibFunc_fprintf, false, LibraryCall::Nothing, {}, 1},
    {LibFunc_sprintf, false, LibraryCall::Terminated, {}, 1},
    {LibFunc_snprintf, false, LibraryCall::Terminated, 1, 2}};

bool LibraryCall::writesThrough(const Use &Argument) const {
  return Writes != Nothing && Argument.getOperandNo() == 0;
}

/// Whether the only pointers that \p Format converts are strings.
static bool printsOnlyStrings(const Value *Format) {
  StringRef Rest;
  if (!getConstantStringInfo(Format, Rest))
    return false;
  while (Rest.contains('%')) {
    Rest = Rest.split('%').second.ltrim("0123456789$#-+ '.*");
    bool IsWide = Rest.starts_with("ls");
    Rest = Rest.ltrim("hljztL");
    if (Rest.empty() || IsWide ||
        !StringRef("%diouxXeEfFgGaAcs").contains(Rest.front()))
      return false;
    Rest = Rest.drop_front();
  }
  return true;
}

static LibraryCall allocation(const CallBase &Call) {
  LibraryCall Known = {LibraryCall::Allocate};
  if (Attribute Size = Call.getFnAttr(Attribute::AllocSize); Size.isValid()) {
    auto [First, Second] = Size.getAllocSizeArgs();
    Known.SizeArguments.push_back(First);
    if (Second)
      Known.SizeArguments.push_back(*Second);
  }
  return Known;
}

static std::optional<LibFunc> libraryFunctionOf(const CallBase &Call,
                                                const TargetLibraryInfo &TLI) {
  LibFunc Id = NotLibFunc;
  if (!TLI.getLibFunc(Call, Id) || !TLI.has(Id) ||
      !Call.getCalledFunction()->isDeclaration())
    return std::nullopt;
  return Id;
}

bool ipo::isCallOf(const CallBase &Call, LibFunc Id,
                   const TargetLibraryInfo &TLI) {
  return libraryFunctionOf(Call, TLI) == Id;
}

/// Whether \p Call is what stream << string comes to in libstdc++. LLVM has no
/// entry for it, but its name is reserved and spells out its prototype.
static bool streamsText(const CallBase &Call, const TargetLibraryInfo &TLI) {
  if (!Call.getCalledFunction()->getName().starts_with(
          "_ZSt16__ostream_insertIcSt11char_traitsIcEE") ||
      Call.arg_size() != 3 || Call.isNoBuiltin())
    return false;
  const auto *Length = dyn_cast<CallBase>(Call.getArgOperand(2));
  return Length && isCallOf(*Length, LibFunc_strlen, TLI) &&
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
  std::optional<LibFunc> Id = libraryFunctionOf(Call, TLI);
  if (!Id)
    return {};
  if (Id == LibFunc_strdup || Id == LibFunc_strndup) {
    LibraryCall Known = {LibraryCall::Allocate};
    Known.CopiesText = true;
    if (Id == LibFunc_strndup)
      Known.Limit = 1;
    return Known;
  }
  if (Id == LibFunc_realloc)
    return {LibraryCall::Reallocate, {1}};
  if (getReallocatedOperand(&Call))
    return {};
  if (isAllocationFn(&Call, &TLI))
    return Call.getType()->isPointerTy() ? allocation(Call) : LibraryCall();
  if (getFreedOperand(&Call, &TLI)) {
    if (is_contained(
            {LibFunc_ZdlPvm, LibFunc_ZdaPvm, LibFunc_ZdlPvj, LibFunc_ZdaPvj},
            *Id))
      return {LibraryCall::Free, {1}};
    return {LibraryCall::Free};
  }
  if (Id == LibFunc_memcmp || Id == LibFunc_bcmp)
    return {LibraryCall::Bytes, {2}};
  for (const TextFunction &Row : TextFunctions)
    if (Row.Id == Id &&
        (!Row.Format || printsOnlyStrings(Call.getArgOperand(*Row.Format))))
      return {LibraryCall::Text, {},        Row.ReturnsFirst,
              Row.Writes,        Row.Limit, Row.Format};
  return {LibraryCall::Bytes};
}

bool ipo::returnsZeros(const CallBase &Allocation) {
  Attribute Kind = Allocation.getFnAttr(Attribute::AllocKind);
  return Kind.isValid() &&
         (Kind.getAllocKind() & AllocFnKind::Zeroed) != AllocFnKind::Unknown;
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
