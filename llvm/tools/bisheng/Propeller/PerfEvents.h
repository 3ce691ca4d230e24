//===- PerfEvents.h - What we read of Linux's perf_event ABI ----*- C++ -*-===//
//
// The names and numbers are those of perf_event_open(2). A profile may be read
// on a host that has no Linux headers.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_PERFEVENTS_H
#define BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_PERFEVENTS_H

#include <cstddef>
#include <cstdint>

namespace bisheng::propeller {

/// The start of perf_event_attr.
struct EventAttributes {
  uint32_t Type, Size;
  uint64_t Config, Period, SampleType, ReadFormat, Flags;
  uint64_t Unread[3];
  uint64_t BranchSampleType;

  /// sample_id_all: records other than samples end with their time too.
  bool identifiesAllRecords() const { return Flags >> 18 & 1; }
};

inline constexpr size_t SmallestAttributes = 64, BranchEntrySize = 24;
/// Where a record's header gives its size.
inline constexpr size_t RecordSizeOffset = 6;
/// PROT_EXEC.
inline constexpr uint64_t ExecutableProtection = 4;

// NOLINTBEGIN(readability-identifier-naming)
inline constexpr uint32_t PERF_TYPE_SOFTWARE = 1, PERF_TYPE_TRACEPOINT = 2,
                          PERF_TYPE_BREAKPOINT = 5;
inline constexpr uint64_t PERF_COUNT_SW_CPU_CLOCK = 0,
                          PERF_COUNT_SW_TASK_CLOCK = 1;

inline constexpr uint32_t PERF_RECORD_MMAP = 1, PERF_RECORD_COMM = 3,
                          PERF_RECORD_FORK = 7, PERF_RECORD_SAMPLE = 9,
                          PERF_RECORD_MMAP2 = 10;
inline constexpr uint16_t PERF_RECORD_MISC_MMAP_DATA = 1 << 13,
                          PERF_RECORD_MISC_COMM_EXEC = 1 << 13,
                          PERF_RECORD_MISC_MMAP_BUILD_ID = 1 << 14;

inline constexpr uint64_t PERF_SAMPLE_IP = 1 << 0, PERF_SAMPLE_TID = 1 << 1,
                          PERF_SAMPLE_TIME = 1 << 2, PERF_SAMPLE_ADDR = 1 << 3,
                          PERF_SAMPLE_READ = 1 << 4,
                          PERF_SAMPLE_CALLCHAIN = 1 << 5,
                          PERF_SAMPLE_ID = 1 << 6, PERF_SAMPLE_CPU = 1 << 7,
                          PERF_SAMPLE_PERIOD = 1 << 8,
                          PERF_SAMPLE_STREAM_ID = 1 << 9,
                          PERF_SAMPLE_RAW = 1 << 10,
                          PERF_SAMPLE_BRANCH_STACK = 1 << 11,
                          PERF_SAMPLE_IDENTIFIER = 1 << 16;
inline constexpr uint64_t PERF_SAMPLE_BRANCH_ANY = 1 << 3,
                          PERF_SAMPLE_BRANCH_HW_INDEX = 1 << 17;
inline constexpr uint64_t PERF_FORMAT_TOTAL_TIME_ENABLED = 1 << 0,
                          PERF_FORMAT_TOTAL_TIME_RUNNING = 1 << 1,
                          PERF_FORMAT_ID = 1 << 2, PERF_FORMAT_GROUP = 1 << 3,
                          PERF_FORMAT_LOST = 1 << 4;
// NOLINTEND(readability-identifier-naming)

} // namespace bisheng::propeller

#endif
