//===- CountBranches.cpp - A QEMU plug-in that counts taken branches ------===//
//
// A branch was taken wherever a block of translated code does not start at the
// end of the one before. Calls and returns count too. For one thread only.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Qemu.h"

#include <cinttypes>
#include <cstdio>
#include <deque>

namespace {
struct Extent {
  uint64_t Start, End;
};
} // namespace

static uint64_t Taken, LastEnd;

static void enterBlock(unsigned, void *Block) {
  const auto &Entered = *static_cast<Extent *>(Block);
  Taken += Entered.Start != LastEnd;
  LastEnd = Entered.End;
}

static void watchBlock(uint64_t, qemu_plugin_tb *Block) {
  constexpr int ReadsNoRegisters = 0;
  static std::deque<Extent> Extents;
  const qemu_plugin_insn *Last =
      qemu_plugin_tb_get_insn(Block, qemu_plugin_tb_n_insns(Block) - 1);
  Extents.push_back(
      {qemu_plugin_tb_vaddr(Block),
       qemu_plugin_insn_vaddr(Last) + qemu_plugin_insn_size(Last)});
  qemu_plugin_register_vcpu_tb_exec_cb(Block, enterBlock, ReadsNoRegisters,
                                       &Extents.back());
}

static void report(uint64_t, void *) {
  char Line[64];
  std::snprintf(Line, sizeof(Line), "taken %" PRIu64 "\n", Taken);
  qemu_plugin_outs(Line);
}

int qemu_plugin_version = 1;

int qemu_plugin_install(uint64_t Plugin, const void *, int, char **) {
  qemu_plugin_register_vcpu_tb_trans_cb(Plugin, watchBlock);
  qemu_plugin_register_atexit_cb(Plugin, report, nullptr);
  return 0;
}
