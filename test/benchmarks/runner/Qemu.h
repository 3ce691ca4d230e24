//===- Qemu.h - QEMU's interface for plug-ins -------------------*- C++ -*-===//
//
// Debian ships no header for it, so the functions that we call are declared
// here, as version 1 of the interface has them. A QEMU that has dropped that
// version refuses to load us.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_TEST_BENCHMARKS_RUNNER_QEMU_H
#define BISHENG_TEST_BENCHMARKS_RUNNER_QEMU_H

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): QEMU chose these names.
extern "C" {
struct qemu_plugin_tb;
struct qemu_plugin_insn;
using TranslationHook = void(uint64_t Plugin, qemu_plugin_tb *);
using ExecutionHook = void(unsigned Cpu, void *Data);
using MemoryHook = void(unsigned Cpu, uint32_t Info, uint64_t Address,
                        void *Data);
using ExitHook = void(uint64_t Plugin, void *Data);
using SyscallHook = void(uint64_t Plugin, unsigned Cpu, int64_t Number,
                         uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                         uint64_t, uint64_t, uint64_t);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t Plugin, TranslationHook *);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t Plugin, SyscallHook *);
void qemu_plugin_register_atexit_cb(uint64_t Plugin, ExitHook *, void *Data);
void qemu_plugin_register_vcpu_tb_exec_cb(qemu_plugin_tb *, ExecutionHook *,
                                          int Flags, void *Data);
void qemu_plugin_register_vcpu_tb_exec_inline(qemu_plugin_tb *, int Operation,
                                              void *Counter, uint64_t Amount);
void qemu_plugin_register_vcpu_mem_cb(qemu_plugin_insn *, MemoryHook *,
                                      int Flags, int Kinds, void *Data);
size_t qemu_plugin_tb_n_insns(const qemu_plugin_tb *);
uint64_t qemu_plugin_tb_vaddr(const qemu_plugin_tb *);
qemu_plugin_insn *qemu_plugin_tb_get_insn(const qemu_plugin_tb *, size_t Index);
uint64_t qemu_plugin_insn_vaddr(const qemu_plugin_insn *);
const void *qemu_plugin_insn_data(const qemu_plugin_insn *);
size_t qemu_plugin_insn_size(const qemu_plugin_insn *);
const char *qemu_plugin_insn_symbol(const qemu_plugin_insn *);
void qemu_plugin_outs(const char *);

// A plug-in defines these.
int qemu_plugin_install(uint64_t Plugin, const void *, int, char **);
extern int qemu_plugin_version;
}
// NOLINTEND(readability-identifier-naming)

#endif // BISHENG_TEST_BENCHMARKS_RUNNER_QEMU_H
