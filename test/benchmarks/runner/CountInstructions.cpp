//===- CountInstructions.cpp - A QEMU plug-in that counts instructions ----===//
//
// Debian ships no header for the plug-in interface, so the four functions that
// we call are declared here, as version 1 of the interface has them. A QEMU
// that has dropped that version refuses to load us.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Marker.h"

#include <cinttypes>
#include <cstdio>

// NOLINTBEGIN(readability-identifier-naming): QEMU chose these names.
extern "C" {
struct qemu_plugin_tb;
using TranslationHook = void(uint64_t Plugin, qemu_plugin_tb *);
using SyscallHook = void(uint64_t Plugin, unsigned Cpu, int64_t Number,
                         uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                         uint64_t, uint64_t, uint64_t);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t Plugin, TranslationHook *);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t Plugin, SyscallHook *);
void qemu_plugin_register_vcpu_tb_exec_inline(qemu_plugin_tb *, int Operation,
                                              void *Counter, uint64_t Amount);
size_t qemu_plugin_tb_n_insns(const qemu_plugin_tb *);
int qemu_plugin_install(uint64_t Plugin, const void *, int, char **);
int qemu_plugin_version = 1;
}
// NOLINTEND(readability-identifier-naming)

static uint64_t Executed;

static void countBlock(uint64_t, qemu_plugin_tb *Block) {
  constexpr int InlineAdd = 0;
  qemu_plugin_register_vcpu_tb_exec_inline(Block, InlineAdd, &Executed,
                                           qemu_plugin_tb_n_insns(Block));
}

static void reportAtMarker(uint64_t, unsigned, int64_t Number, uint64_t,
                           uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                           uint64_t, uint64_t) {
  if (Number != bisheng::bench::MarkerSyscall)
    return;
  std::printf("executed %" PRIu64 "\n", Executed);
  std::fflush(stdout);
  Executed = 0;
}

int qemu_plugin_install(uint64_t Plugin, const void *, int, char **) {
  qemu_plugin_register_vcpu_tb_trans_cb(Plugin, countBlock);
  qemu_plugin_register_vcpu_syscall_cb(Plugin, reportAtMarker);
  return 0;
}
