//===- window.c - One library's counts since its last dump ----------------===//
//
// Counts are never cleared, because a thread in the middle of an increment
// would write the old count back. Each has a baseline instead: what it was at
// the last dump.
//
//===----------------------------------------------------------------------===//

#include "window.h"
#include "system.h"
#include "upstream.h"

/// A number for each counter, and then for each node of the pool. Mapped when
/// first needed.
static uint64_t *_Atomic Baselines;
/// The threads that are reading the baselines without the hub's lock.
static _Atomic int Readers;
static _Atomic bool HasWritten;

/// A dump in the making.
typedef struct {
  /// The counts above each baseline.
  uint64_t *Counts;
  long File;
  int Error;
} Window;

/// With single-byte coverage there are only marks, which say that code has run.
static bool hasMarks(void) {
  return __llvm_profile_get_version() & VARIANT_MASK_BYTE_COVERAGE;
}

static size_t counterBytes(void) {
  return __llvm_profile_end_counters() - __llvm_profile_begin_counters();
}

static size_t numCounters(void) {
  return hasMarks() ? 0 : counterBytes() / sizeof(uint64_t);
}

static size_t numNodes(void) {
  return ((uintptr_t)__llvm_profile_end_vnodes() -
          (uintptr_t)__llvm_profile_begin_vnodes()) /
         sizeof(ValueNode);
}

static size_t numBaselines(void) { return numCounters() + numNodes(); }

/// Where \p Node comes among the baselines. That is past their end if it is
/// from the heap, as under -vp-static-alloc=false.
static size_t placeOf(const ValueNode *Node) {
  return numCounters() +
         ((uintptr_t)Node - (uintptr_t)__llvm_profile_begin_vnodes()) /
             sizeof *Node;
}

static uint64_t *mapBaselines(void) {
  if (!Baselines)
    Baselines = mapMemory(numBaselines() * sizeof(uint64_t), 0, -1);
  return Baselines;
}

/// Threads that race on a count can take it back below its baseline.
static uint64_t countAbove(uint64_t *Baseline, const volatile uint64_t *Count) {
  uint64_t Now = *Count;
  if (Now < *Baseline)
    *Baseline = Now;
  return Now - *Baseline;
}

static void clearMarks(void) {
  if (hasMarks())
    __builtin_memset(__llvm_profile_begin_counters(), 0xFF, counterBytes());
  for (volatile char *Bits = __llvm_profile_begin_bitmap();
       Bits != __llvm_profile_end_bitmap(); ++Bits)
    *Bits = 0;
}

static size_t inWords(size_t Bytes) { return (Bytes + 7) / 8; }

/// The words that takeValues() can need, at two for each value.
static size_t roomForValues(void) {
  size_t Words = 2 * numNodes();
  for (const Record *Function = __llvm_profile_begin_data(),
                    *End = __llvm_profile_end_data();
       Function < End; ++Function)
    for (int Kind = IPVK_First; Kind <= IPVK_Last; ++Kind)
      if (Function->NumValueSites[Kind])
        Words += 2 + inWords(Function->NumValueSites[Kind]);
  return Words;
}

/// Appends the values that a site has seen in this window, as long as there is
/// \p Room for more. Returns how many.
static uint8_t takeSite(Window *Open, ValueNode *Node, uint64_t **Out,
                        size_t *Room) {
  uint8_t Taken = 0;
  for (; Node && *Room && Taken < UINT8_MAX; Node = Node->Next) {
    size_t Place = placeOf(Node);
    uint64_t Count;
    if (Place < numBaselines())
      Count = Open->Counts[Place] = countAbove(&Baselines[Place], &Node->Count);
    else
      Count = __atomic_exchange_n(&Node->Count, 0, __ATOMIC_RELAXED);
    if (!Count)
      continue;
    *(*Out)++ = Node->Value;
    *(*Out)++ = Count;
    ++Taken;
    --*Room;
  }
  return Taken;
}

/// Lays out the end of a raw profile: InstrProfData.inc's ValueProfData for
/// each function that has sites. The lists grow meanwhile, so each is walked
/// once, and the sizes are filled in afterwards. Returns the end.
static uint64_t *takeValues(Window *Open, uint64_t *Out) {
  size_t Room = numNodes();
  for (const Record *Function = __llvm_profile_begin_data(),
                    *End = __llvm_profile_end_data();
       Function < End; ++Function) {
    ValueNode **Sites = sitesOf(Function);
    uint64_t *Header = Out;
    uint32_t Kinds = 0;
    for (int Kind = IPVK_First; Kind <= IPVK_Last; ++Kind) {
      uint32_t NumSites = Function->NumValueSites[Kind];
      if (!NumSites)
        continue;
      Out += Kinds++ == 0;
      *Out++ = Kind | (uint64_t)NumSites << 32;
      uint8_t *Lengths = (uint8_t *)Out;
      Out += inWords(NumSites);
      for (uint32_t I = 0; Sites && I < NumSites; ++I)
        Lengths[I] = takeSite(Open, *Sites++, &Out, &Room);
    }
    if (Kinds)
      *Header = (Out - Header) * sizeof *Out | (uint64_t)Kinds << 32;
  }
  return Out;
}

static void writeAll(Window *Open, const char *Data, size_t Size) {
  static const char Zeros[64];
  while (Size && !Open->Error) {
    long Written =
        SYSTEM_CALL(SysWrite, Open->File, Data ? Data : Zeros,
                    Data || Size < sizeof Zeros ? Size : sizeof Zeros);
    if (Written < 0) {
      Open->Error = (int)-Written;
      return;
    }
    Size -= Written;
    Data = Data ? Data + Written : NULL;
  }
}

/// Takes upstream's profile, with the window's counts in place of the totals.
static uint32_t writePieces(Writer *Self, Piece *Pieces, uint32_t Count) {
  Window *Open = Self->Context;
  for (Piece *Each = Pieces; Each < Pieces + Count; ++Each)
    writeAll(Open,
             Each->Data == __llvm_profile_begin_counters() && !hasMarks()
                 ? Open->Counts
                 : Each->Data,
             Each->Size * Each->Count);
  return Open->Error;
}

/// Makes the folders on the way too.
static long createFile(char *Path) {
  int Flags = OpenWrite | OpenCreate | OpenNew | OpenCloseOnExec;
  SYSTEM_CALL(SysUnlinkAt, AtCwd, Path);
  long File = SYSTEM_CALL(SysOpenAt, AtCwd, Path, Flags, 0666);
  if (File != -NoSuchFile)
    return File;
  for (char *Next = Path + 1; *Next; ++Next) {
    if (*Next == '/') {
      *Next = 0;
      SYSTEM_CALL(SysMkdirAt, AtCwd, Path, 0755);
      *Next = '/';
    }
  }
  return SYSTEM_CALL(SysOpenAt, AtCwd, Path, Flags, 0666);
}

static void writeFile(Window *Open, const char *Path, char *Draft) {
  Open->File = createFile(Draft);
  if (Open->File < 0) {
    Open->Error = (int)-Open->File;
    return;
  }
  uint64_t *Counters = (uint64_t *)__llvm_profile_begin_counters();
  uint64_t *Old = Baselines;
  for (size_t I = 0, Count = numCounters(); I < Count; ++I)
    Open->Counts[I] = countAbove(&Old[I], &Counters[I]);
  uint64_t *Values = Open->Counts + numBaselines();
  uint64_t *End = takeValues(Open, Values);

  Writer ToFile = {writePieces, Open};
  lprofWriteData(&ToFile, NULL, 0);
  writeAll(Open, (const char *)Values, (End - Values) * sizeof *Values);
  long Status = SYSTEM_CALL(SysClose, Open->File);
  if (!Open->Error && Status == 0)
    Status = SYSTEM_CALL(SysRenameAt, AtCwd, Draft, AtCwd, Path);
  Open->Error = Open->Error ? Open->Error : (int)-Status;
  if (Open->Error)
    SYSTEM_CALL(SysUnlinkAt, AtCwd, Draft);
}

int bishengWriteWindow(const char *Path, char *Draft) {
  size_t Size = (numBaselines() + roomForValues()) * sizeof(uint64_t);
  uint64_t *Old = mapBaselines();
  Window Open = {.Counts = Old ? mapMemory(Size, MapPopulate, -1) : NULL};
  if (!Open.Counts)
    return OutOfMemory;
  writeFile(&Open, Path, Draft);
  if (!Open.Error) {
    for (size_t I = 0, Count = numBaselines(); I < Count; ++I)
      if (Open.Counts[I]) // Pages of zeros take no memory.
        Old[I] += Open.Counts[I];
    clearMarks();
    HasWritten = true;
  }
  SYSTEM_CALL(SysMunmap, Open.Counts, Size);
  return Open.Error;
}

void bishengDropWindow(void) {
  uint64_t *Old = mapBaselines();
  if (!Old)
    return;
  const uint64_t *Counters = (uint64_t *)__llvm_profile_begin_counters();
  for (size_t I = 0, Count = numCounters(); I < Count; ++I, ++Old)
    if (*Old != Counters[I])
      *Old = Counters[I];
  const ValueNode *Nodes = __llvm_profile_begin_vnodes();
  for (size_t I = 0, Count = numNodes(); I < Count; ++I, ++Old)
    if (*Old != Nodes[I].Count)
      *Old = Nodes[I].Count;
  clearMarks();
}

void bishengForgetWindows(void) {
  uint64_t *Old = __c11_atomic_exchange(&Baselines, NULL, __ATOMIC_SEQ_CST);
  if (Old && !Readers)
    SYSTEM_CALL(SysMunmap, Old, numBaselines() * sizeof *Old);
}

/// Counts \p Value in a node that another value had, if one is idle in this
/// window or the site is full. Upstream would go by the totals, so that the
/// values of earlier windows kept those of this one out.
static bool reuseNode(ValueNode *First, uint64_t Value) {
  ++Readers;
  const uint64_t *Old = Baselines;
  ValueNode *Weakest = NULL;
  uint64_t Least = UINT64_MAX;
  uint32_t Length = 0;
  size_t Places = numBaselines();
  for (ValueNode *Node = First; Old && Node; Node = Node->Next, ++Length) {
    size_t Place = placeOf(Node);
    uint64_t Count = Node->Count - (Place < Places ? Old[Place] : 0);
    if (Count < Least) {
      Least = Count;
      Weakest = Node;
    }
  }
  --Readers;
  if (!Weakest || (Least && Length < VPMaxNumValsPerSite))
    return false;
  crowdOut(Weakest, Least, Value);
  return true;
}

HIDDEN void __real___llvm_profile_instrument_target(uint64_t, const Record *,
                                                    uint32_t);

void __wrap___llvm_profile_instrument_target(uint64_t Value,
                                             const Record *Function,
                                             uint32_t Site) {
  if (__c11_atomic_load(&HasWritten, __ATOMIC_RELAXED) && sitesOf(Function)) {
    ValueNode *First = sitesOf(Function)[Site];
    for (ValueNode *Node = First; Node; Node = Node->Next) {
      if (Node->Value == Value) {
        ++Node->Count;
        return;
      }
    }
    if (reuseNode(First, Value))
      return;
  }
  __real___llvm_profile_instrument_target(Value, Function, Site);
}

void __wrap___llvm_profile_instrument_memop(uint64_t Size,
                                            const Record *Function,
                                            uint32_t Site) {
  __wrap___llvm_profile_instrument_target(InstrProfGetRangeRepValue(Size),
                                          Function, Site);
}
