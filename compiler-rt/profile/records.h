//===- records.h - What instrumented code keeps in memory -------*- C -*-===//

#ifndef BISHENG_PROFILE_RECORDS_H
#define BISHENG_PROFILE_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INSTR_PROF_VISIBILITY static __attribute__((unused))
#define INSTR_PROF_VALUE_PROF_MEMOP_API
#include <profile/InstrProfData.inc>
#undef INSTR_PROF_VALUE_PROF_MEMOP_API

enum {
#define VALUE_PROF_KIND(Name, Value, Description) Name = Value,
#include <profile/InstrProfData.inc>
};

typedef void *IntPtrT;
typedef struct ValueNode *PtrToNodeT;

/// One value that a site has seen, in the site's list.
typedef struct ValueNode {
#define INSTR_PROF_VALUE_NODE(Type, LLVMType, Name, Initializer) Type Name;
#include <profile/InstrProfData.inc>
} ValueNode;

/// Describes one function. Its counters and bitmap are at offsets from it.
typedef struct __attribute__((aligned(INSTR_PROF_DATA_ALIGNMENT))) {
#define INSTR_PROF_DATA(Type, LLVMType, Name, Initializer) Type Name;
#include <profile/InstrProfData.inc>
} Record;

#define HIDDEN __attribute__((visibility("hidden")))

/// Gives a variable a name that users' code cannot clash with.
#define SYMBOL(Name) __asm__(Name) HIDDEN

/// The first node of each site, for one kind of value after another.
static inline ValueNode **sitesOf(const Record *Function) {
  return (ValueNode **)Function->Values;
}

/// Counts \p Value at a site that has no room for it, by upstream's rule: it
/// wears down \p Weakest, the node with the least \p Count, and in the end
/// takes its place.
static inline void crowdOut(ValueNode *Weakest, uint64_t Count,
                            uint64_t Value) {
  if (Count <= 1)
    Weakest->Value = Value;
  if (Count != 1)
    Weakest->Count += Count ? -1 : 1;
}

#endif // BISHENG_PROFILE_RECORDS_H
