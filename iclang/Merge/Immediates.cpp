//===- Immediates.cpp - Numbers in machine code ---------------------------===//

#include "iclang/Merge/Immediates.h"
#include "bisheng-passes/Support/Assert.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::support::endian;
using namespace bisheng::iclang;

/// "mov $imm32, %r32" is this opcode, plus three bits for the register.
static constexpr uint8_t MoveToRegister = 0xb8, RegisterBits = 7;
/// "movz Wd, #imm16" has the number above five bits for the register.
static constexpr uint32_t MoveWide = 0x52800000, MoveWideMask = 0xffe00000,
                          MoveWideShift = 5;

static bool isAArch64(const Elf::Ehdr &Header) {
  return Header.e_machine == ELF::EM_AARCH64;
}

/// On x86-64 this may find more than there are, as it does not know where
/// instructions start.
static void forEachImmediate(const Elf::Ehdr &Header, StringRef Code,
                             function_ref<void(uint32_t, uint32_t)> Visit) {
  bool IsFixedWidth = isAArch64(Header);
  size_t Step = IsFixedWidth ? 4 : 1;
  for (size_t At = Step; At + 4 <= Code.size(); At += Step) {
    uint32_t Word = read32le(Code.data() + At);
    if (IsFixedWidth && (Word & MoveWideMask) == MoveWide)
      Visit(At, uint16_t(Word >> MoveWideShift));
    if (!IsFixedWidth &&
        (uint8_t(Code[At - 1]) & ~RegisterBits) == MoveToRegister)
      Visit(At, Word);
  }
}

void bisheng::iclang::locateArguments(
    StringRef Object, function_ref<bool(Hash, uint32_t)> IsVetted,
    Facts &Found) {
  DenseMap<Hash, Symbol *> Wanted;
  for (Symbol &S : Found.Symbols)
    if (!S.Arguments.empty() && !S.Is.Inlined &&
        (!S.Is.Serial || S.Is.InStartup))
      Wanted[S.Is.Key] = &S;
  std::optional<InputObject> Read;
  if (Wanted.empty() || !(Read = expectedToOptional(InputObject::read(Object))))
    return;

  LayerId Layer = Wanted.begin()->second->Is.Layer;
  for (const InputObject::Symbol &Named : Read->Symbols) {
    Symbol *S = Wanted.lookup(Named.key(Layer));
    if (!S || !Named.Section)
      continue;
    uint64_t Start = Named.Entry->st_value;
    StringRef Code =
        Read->Sections[Named.Section].Bytes.substr(Start, Named.Entry->st_size);
    struct Matches {
      SmallVector<LineArgument *, 1> Arguments;
      SmallVector<uint32_t, 1> Offsets;
    };
    SmallDenseMap<uint64_t, Matches> ByValue;
    for (LineArgument &Passed : S->Arguments)
      ByValue[Passed.Value].Arguments.push_back(&Passed);
    forEachImmediate(*Read->Header, Code, [&](uint32_t Offset, uint32_t Value) {
      if (auto Known = ByValue.find(Value); Known != ByValue.end())
        Known->second.Offsets.push_back(Start + Offset);
    });
    // Each argument is among the matches, so if there are no more, all are.
    for (auto &[Value, Each] : ByValue)
      if (Value <= Found.MaxArgument && IsVetted(S->Is.Key, Value) &&
          Each.Offsets.size() == Each.Arguments.size())
        for (auto [Passed, Offset] : zip_equal(Each.Arguments, Each.Offsets))
          Passed->Offset = Offset;
  }
}

void bisheng::iclang::setImmediate(const Elf::Ehdr &Header, char *At,
                                   uint32_t Value) {
  BISHENG_ASSERT(!isAArch64(Header) || isUInt<16>(Value),
                 "a line number does not fit its instruction");
  if (isAArch64(Header))
    Value = (read32le(At) & ~(UINT16_MAX << MoveWideShift)) |
            Value << MoveWideShift;
  write32le(At, Value);
}
