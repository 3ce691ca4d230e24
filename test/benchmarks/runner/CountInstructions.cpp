//===- CountInstructions.cpp - A QEMU plug-in that counts instructions ----===//

#include "test/benchmarks/runner/Marker.h"
#include "test/benchmarks/runner/Qemu.h"

#include <cinttypes>
#include <cstdio>
#include <map>
#include <string>
#include <utility>

/// By function. Code outside the main program's symbols is under "?".
static std::map<std::string, uint64_t> Executed;

static void countBlock(uint64_t, qemu_plugin_tb *Block) {
  constexpr int InlineAdd = 0;
  const char *Name = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(Block, 0));
  qemu_plugin_register_vcpu_tb_exec_inline(
      Block, InlineAdd, &Executed[Name && *Name ? Name : "?"],
      qemu_plugin_tb_n_insns(Block));
}

static void reportAtMarker(uint64_t, unsigned, int64_t Number, uint64_t,
                           uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                           uint64_t, uint64_t) {
  if (Number != bisheng::bench::MarkerSyscall)
    return;
  uint64_t Total = 0;
  for (auto &Function : Executed)
    Total += std::exchange(Function.second, 0);
  std::printf("executed %" PRIu64 "\n", Total);
  std::fflush(stdout);
}

static void reportAtExit(uint64_t, void *) {
  for (const auto &[Name, Count] : Executed)
    qemu_plugin_outs((std::to_string(Count) + " in " + Name + "\n").c_str());
}

int qemu_plugin_version = 1;

int qemu_plugin_install(uint64_t Plugin, const void *, int, char **) {
  qemu_plugin_register_vcpu_tb_trans_cb(Plugin, countBlock);
  qemu_plugin_register_vcpu_syscall_cb(Plugin, reportAtMarker);
  qemu_plugin_register_atexit_cb(Plugin, reportAtExit, nullptr);
  return 0;
}
