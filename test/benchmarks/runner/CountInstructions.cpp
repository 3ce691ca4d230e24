//===- CountInstructions.cpp - A QEMU plug-in that counts instructions ----===//

#include "test/benchmarks/runner/Marker.h"
#include "test/benchmarks/runner/Qemu.h"

#include <cinttypes>
#include <cstdio>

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

static void reportAtExit(uint64_t, void *) {
  char Line[64];
  std::snprintf(Line, sizeof(Line), "total %" PRIu64 "\n", Executed);
  qemu_plugin_outs(Line);
}

int qemu_plugin_version = 1;

int qemu_plugin_install(uint64_t Plugin, const void *, int, char **) {
  qemu_plugin_register_vcpu_tb_trans_cb(Plugin, countBlock);
  qemu_plugin_register_vcpu_syscall_cb(Plugin, reportAtMarker);
  qemu_plugin_register_atexit_cb(Plugin, reportAtExit, nullptr);
  return 0;
}
