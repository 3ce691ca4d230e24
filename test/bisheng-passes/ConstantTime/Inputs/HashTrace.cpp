//===- HashTrace.cpp - A QEMU plug-in that hashes branches and addresses --===//
//
// A marker with the argument 0 starts a trace, and one with 1 prints its hash.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Marker.h"
#include "test/benchmarks/runner/Qemu.h"

#include <cinttypes>
#include <cstdio>

static uint64_t Hash;

static void mix(uint64_t Address) {
  Hash = (Hash ^ Address) * 1099511628211 + 1;
}

static void watchBlock(uint64_t, qemu_plugin_tb *Block) {
  constexpr int LoadsAndStores = 3;
  qemu_plugin_register_vcpu_tb_exec_cb(
      Block, [](unsigned, void *Start) { mix(uintptr_t(Start)); }, 0,
      reinterpret_cast<void *>(qemu_plugin_tb_vaddr(Block)));
  for (size_t K = 0; K < qemu_plugin_tb_n_insns(Block); ++K)
    qemu_plugin_register_vcpu_mem_cb(
        qemu_plugin_tb_get_insn(Block, K),
        [](unsigned, uint32_t, uint64_t Address, void *) { mix(Address); }, 0,
        LoadsAndStores, nullptr);
}

static void reportAtMarker(uint64_t, unsigned, int64_t Number, uint64_t Ends,
                           uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                           uint64_t, uint64_t) {
  if (Number != bisheng::bench::MarkerSyscall)
    return;
  if (Ends) {
    std::printf("%" PRIx64 "\n", Hash);
    std::fflush(stdout);
  }
  Hash = 0;
}

int qemu_plugin_version = 1;

int qemu_plugin_install(uint64_t Plugin, const void *, int, char **) {
  qemu_plugin_register_vcpu_tb_trans_cb(Plugin, watchBlock);
  qemu_plugin_register_vcpu_syscall_cb(Plugin, reportAtMarker);
  return 0;
}
