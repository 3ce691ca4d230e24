//===- dump.c - Prints the profile as text --------------------------------===//
//
// A dump holds the counts since reset and clears nothing: it may interrupt an
// increment, which would then write the old count back.
//
// Printing runs the program's own putchar, whose counts must not include the
// dump. There is no memory for a copy, so each count is parked in the upper
// half of its counter meanwhile, and what the lower half gains is thrown away.
//
//===----------------------------------------------------------------------===//

#include "runtime.h"
#include "text.h"

typedef volatile struct {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  uint32_t Low, High;
#else
  uint32_t High, Low;
#endif
} Counter;

#define PARKED 0x80000000U

extern Counter FirstCounter[] SYMBOL("__start___llvm_prf_cnts");
extern Counter EndOfCounters[] SYMBOL("__stop___llvm_prf_cnts");
extern const Record FirstRecord[] SYMBOL("__start___llvm_prf_data");
extern const Record EndOfRecords[] SYMBOL("__stop___llvm_prf_data");
extern const uint8_t FirstName[] SYMBOL("__start___llvm_prf_names");
extern const uint8_t EndOfNames[] SYMBOL("__stop___llvm_prf_names");

// The linker may have seen counters only in an object that it then left out.
__asm__(".pushsection __llvm_prf_data, \"awR\"\n.popsection\n"
        ".pushsection __llvm_prf_names, \"aR\"\n.popsection");

/// Instrumented code refers to this, and so gets the runtime.
const char Hook SYMBOL("__llvm_profile_runtime") = 0;

/// -fprofile-generate has a definition of its own, with flags.
__attribute__((weak)) const uint64_t Version
    SYMBOL("__llvm_profile_raw_version") = INSTR_PROF_RAW_VERSION;

/// Nothing counts here, so anything but zero shows that start-up left the
/// counters as it found them.
IN_SECTION("__llvm_prf_cnts") static _Alignas(8) Counter Witness;

STATE volatile bool IsDumping;
STATE static bool HasEnded;
STATE static uint32_t Dumps;

STATE static struct {
  uint32_t Crc;
  /// What is not yet a whole character of Base64.
  uint32_t Bits, NumBits;
  uint32_t BytesInLine;
} Out;

static void putText(const char *Text) {
  while (*Text)
    __bisheng_profile_putchar(*Text++);
}

static void encode(uint8_t Byte) {
  Out.Bits = Out.Bits << 8 | Byte;
  for (Out.NumBits += 8; Out.NumBits >= 6;) {
    Out.NumBits -= 6;
    __bisheng_profile_putchar("ABCDEFGHIJKLMNOPQRSTUVWXYZ"
                              "abcdefghijklmnopqrstuvwxyz"
                              "0123456789+/"[Out.Bits >> Out.NumBits & 63]);
  }
}

/// The check covers every byte so far, so it shows a lost line too.
static void endLine(void) {
  for (int I = 0; I < ProfileTextCheckBytes; ++I)
    encode(~Out.Crc >> 8 * I);
  __bisheng_profile_putchar('\n');
  Out.BytesInLine = 0;
}

static void putByte(uint8_t Byte) {
  if (Out.BytesInLine++ == 0)
    __bisheng_profile_putchar(ProfileTextMark);
  Out.Crc ^= Byte;
  for (int Bit = 0; Bit < 8; ++Bit)
    Out.Crc = Out.Crc >> 1 ^ (Out.Crc & 1 ? 0xEDB88320 : 0);
  encode(Byte);
  if (Out.BytesInLine == ProfileTextDataBytes)
    endLine();
}

/// ULEB128.
static void putNumber(uint64_t Number) {
  for (; Number > 0x7F; Number >>= 7)
    putByte(Number | 0x80);
  putByte(Number);
}

static void putBytes(const volatile uint8_t *Bytes, size_t Size) {
  putNumber(Size);
  while (Size--)
    putByte(*Bytes++);
}

/// With single-byte coverage there are only marks, which say that code has run.
static bool hasMarks(void) { return Version & VARIANT_MASK_BYTE_COVERAGE; }

/// Moves each count that fits to the upper half of its counter, or back.
static void park(bool Starts) {
  if (hasMarks())
    return;
  for (Counter *Each = FirstCounter; Each < EndOfCounters; ++Each) {
    uint32_t High = Each->High, Low = Each->Low;
    if (Starts && !High && Low < PARKED) {
      Each->High = Low | PARKED;
    } else if (!Starts && High >= PARKED) {
      Each->Low = High - PARKED;
      Each->High = 0;
    }
  }
}

static uint64_t countIn(Counter *Held) {
  uint32_t High = Held->High;
  return High >= PARKED ? High - PARKED : (uint64_t)High << 32 | Held->Low;
}

/// A zero is followed by the number of further zeros.
static void putCounts(Counter *Next, Counter *End) {
  while (Next < End) {
    uint64_t Count = countIn(Next++);
    putNumber(Count);
    if (Count)
      continue;
    uint32_t Zeros = 0;
    for (; Next < End && !countIn(Next); ++Next)
      ++Zeros;
    putNumber(Zeros);
  }
}

static void putValues(const Record *Function) {
  ValueNode **Sites = sitesOf(Function);
  for (int Kind = IPVK_First; Kind <= IPVK_Last; ++Kind) {
    putNumber(Function->NumValueSites[Kind]);
    for (unsigned I = 0; I < Function->NumValueSites[Kind]; ++I) {
      for (ValueNode *Node = Sites ? *Sites++ : NULL; Node; Node = Node->Next) {
        putNumber(Node->Count);
        putNumber(Node->Value);
      }
      putNumber(0);
    }
  }
}

static void putFunction(const Record *Function) {
  uint32_t Extras = Function->NumBitmapBytes;
  for (int Kind = IPVK_First; Kind <= IPVK_Last; ++Kind)
    Extras |= Function->NumValueSites[Kind];
  putByte(Extras ? ProfileTextFunctionWithExtras : ProfileTextFunction);

  uint64_t Name = Function->NameRef;
  for (int I = 0; I < 8; ++I, Name >>= 8)
    putByte(Name);
  putNumber(Function->FuncHash);
  putNumber((uintptr_t)Function->FunctionPointer);

  uintptr_t Counters = (uintptr_t)Function + (uintptr_t)Function->CounterPtr;
  if (hasMarks()) {
    putBytes((uint8_t *)Counters, Function->NumCounters);
  } else {
    putNumber(Function->NumCounters);
    putCounts((Counter *)Counters, (Counter *)Counters + Function->NumCounters);
  }

  if (!Extras)
    return;
  putBytes((uint8_t *)((uintptr_t)Function + (uintptr_t)Function->BitmapPtr),
           Function->NumBitmapBytes);
  putValues(Function);
}

static void putProfile(void) {
  putNumber(++Dumps);
  putNumber(Version);
  putBytes(FirstName, EndOfNames - FirstName);
  for (const Record *Each = FirstRecord; Each < EndOfRecords; ++Each)
    putFunction(Each);
  putByte(ProfileTextNoMoreFunctions);
}

void __zcc_baremetal_profile_dump(void) {
  // putchar may dump, and so may an interrupt.
  if (IsDumping)
    return;
  IsDumping = true;
  park(true);
  putText("\n" PROFILE_TEXT_BEGIN
          "\n" PROFILE_TEXT_VERSION_IS PROFILE_TEXT_VERSION "\n");
  Out.Crc = UINT32_MAX;
  if (!Witness.Low)
    putProfile();
  else
    putNumber(ProfileTextNotInitialized);
  while (Out.BytesInLine)
    putByte(0);
  putText(PROFILE_TEXT_END "\n");
  park(false);
  IsDumping = false;
}

void __bisheng_profile_finish(void) {
  if (HasEnded)
    return;
  HasEnded = true;
  __zcc_baremetal_profile_dump();
}
