//===- values.c - Counts the targets of calls and the sizes of copies -----===//

#include "runtime.h"

/// As upstream's.
enum { MostValuesPerSite = 24 };

/// The compiler adds about one node for each site.
IN_SECTION("__llvm_prf_vnds") static ValueNode Spare[64];

extern ValueNode Pool[] SYMBOL("__start___llvm_prf_vnds");
extern char EndOfPool[] SYMBOL("__stop___llvm_prf_vnds");

STATE static ValueNode *volatile Unused = Pool;

/// Instrumented start-up code may come here before it has copied .data. Only
/// what was copied holds its own address, and the linker puts our sections
/// after the .data that this would otherwise be in.
IN_SECTION("__llvm_prf_vals") static void *volatile Self = (void *)&Self;

void __llvm_profile_instrument_target(uint64_t Value, const Record *Function,
                                      uint32_t Site) {
  if (Self != (void *)&Self || IsDumping || !sitesOf(Function))
    return;
  ValueNode **Link = &sitesOf(Function)[Site], *Weakest = NULL;
  unsigned Length = 0;
  for (; *Link; Link = &(*Link)->Next, ++Length) {
    if ((*Link)->Value == Value) {
      ++(*Link)->Count;
      return;
    }
    if (!Weakest || (*Link)->Count < Weakest->Count)
      Weakest = *Link;
  }

  // Not every core has atomics, so an interrupt may take the same node, and
  // counts are then lost. A node is only ever linked from a lower address, so
  // no list becomes a ring.
  ValueNode *New = Unused;
  if (Length >= MostValuesPerSite || (char *)(New + 1) > EndOfPool) {
    if (Weakest)
      crowdOut(Weakest, Weakest->Count, Value);
  } else if (!Length || (void *)Link < (void *)New) {
    Unused = New + 1;
    New->Value = Value;
    New->Count = 1;
    __atomic_signal_fence(__ATOMIC_RELEASE);
    *Link = New;
  }
}

/// Sizes are counted by range. Upstream's way to find it needs builtins.
void __llvm_profile_instrument_memop(uint64_t Size, const Record *Function,
                                     uint32_t Site) {
  enum { LastExact = 8, FirstLarge = 513 };
  uint32_t Range = Size < FirstLarge ? Size : FirstLarge;
  if (Range > LastExact) {
    uint32_t Power = LastExact;
    while (2 * Power <= Range)
      Power *= 2;
    Range = Power + (Range != Power);
  }
  __llvm_profile_instrument_target(Range, Function, Site);
}
