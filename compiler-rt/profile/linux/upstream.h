//===- upstream.h - What we use of LLVM's profile runtime -------*- C -*-===//

#ifndef BISHENG_PROFILE_LINUX_UPSTREAM_H
#define BISHENG_PROFILE_LINUX_UPSTREAM_H

#include "../records.h"

#pragma GCC visibility push(hidden)

char *__llvm_profile_begin_counters(void), *__llvm_profile_end_counters(void);
char *__llvm_profile_begin_bitmap(void), *__llvm_profile_end_bitmap(void);
const Record *__llvm_profile_begin_data(void), *__llvm_profile_end_data(void);
ValueNode *__llvm_profile_begin_vnodes(void), *__llvm_profile_end_vnodes(void);
uint64_t __llvm_profile_get_version(void);
uint64_t lprofGetLoadModuleSignature(void);

void __llvm_profile_initialize_file(void);
void lprofSetupValueProfiler(void);
int __llvm_profile_is_continuous_mode_enabled(void);
/// The caller frees the name, unless it is empty.
char *__llvm_profile_get_filename(void);
int __llvm_profile_write_file(void);

int __llvm_profile_check_compatibility(const char *Profile, uint64_t Size);
int __llvm_profile_merge_from_buffer(const char *Profile, uint64_t Size);
void lprofMergeValueProfData(void *From, Record *To);
extern void (*VPMergeHook)(void *From, Record *To);
extern uint32_t VPMaxNumValsPerSite;

/// Part of a raw profile. Null data stands for zeros.
typedef struct {
  const void *Data;
  size_t Size, Count;
  int IsPadding;
} Piece;

typedef struct Writer {
  uint32_t (*Write)(struct Writer *Self, Piece *Pieces, uint32_t Count);
  void *Context;
} Writer;

/// Without \p ValueReader, it stops before the values, and calls nothing that a
/// signal handler must not.
int lprofWriteData(Writer *To, void *ValueReader, int SkipNames);

#pragma GCC visibility pop

#endif // BISHENG_PROFILE_LINUX_UPSTREAM_H
