//===- SimulateFetch.cpp - An instruction cache in QEMU -------------------===//
//
// The core runs two AArch64 instructions a cycle, and waits when a line is not
// in its 64 KB, four-way cache. It fetches the next line by itself. QEMU shows
// us no registers, so those that adrp and add set are followed here, for the
// sake of prfm pli.
//
//===----------------------------------------------------------------------===//

#include "test/benchmarks/runner/Qemu.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

int qemu_plugin_version = 1;

constexpr uint64_t LineBytes = 64;
/// Time is counted in instructions. This is 12 cycles to the second level.
constexpr uint64_t MissTime = 24;

namespace {
struct Line {
  uint64_t Number;
  uint64_t ReadyAt;
};

struct Instruction {
  uint64_t Address;
  uint32_t Word;
};
} // namespace

/// Each set has its most recent line first.
static std::array<std::array<Line, 4>, 256> Sets;
static std::array<uint64_t, 32> Registers;
static std::deque<std::vector<Instruction>> Blocks;
static uint64_t Now, Executed, CurrentLine;

/// Returns the time at which the line will be there.
static uint64_t fetch(uint64_t Number) {
  auto &Set = Sets[Number % Sets.size()];
  auto *Found = std::find_if(Set.begin(), Set.end(),
                             [&](Line Each) { return Each.Number == Number; });
  if (Found == Set.end())
    *--Found = {Number, Now + MissTime};
  std::rotate(Set.begin(), Found, Found + 1);
  return Set.front().ReadyAt;
}

static void follow(Instruction I) {
  uint32_t Target = I.Word & 31;
  uint64_t Base = Registers[I.Word >> 5 & 31];
  uint64_t Offset = I.Word >> 10 & 0xFFF;
  if ((I.Word & 0x1F000000) == 0x10000000) {
    int64_t Distance =
        int64_t(int32_t(I.Word << 8) >> 13) * 4 + (I.Word >> 29 & 3);
    bool IsAdrp = I.Word >> 31;
    Registers[Target] = IsAdrp
                            ? (I.Address & ~uint64_t(0xFFF)) + Distance * 4096
                            : I.Address + Distance;
  } else if ((I.Word & 0xFFC00000) == 0x91000000) {
    Registers[Target] = Base + Offset;
  } else if ((I.Word & 0xFFC00018) == 0xF9800008) {
    fetch((Base + Offset * 8) / LineBytes);
  }
}

static void execute(unsigned, void *Block) {
  for (Instruction I : *static_cast<std::vector<Instruction> *>(Block)) {
    if (I.Address / LineBytes != CurrentLine) {
      CurrentLine = I.Address / LineBytes;
      uint64_t ReadyAt = fetch(CurrentLine);
      fetch(CurrentLine + 1);
      Now = std::max(Now, ReadyAt);
    }
    follow(I);
    ++Now;
    ++Executed;
  }
}

static void translate(uint64_t, qemu_plugin_tb *Block) {
  std::vector<Instruction> &Copy =
      Blocks.emplace_back(qemu_plugin_tb_n_insns(Block));
  for (size_t Index = 0; Index < Copy.size(); ++Index) {
    const qemu_plugin_insn *Each = qemu_plugin_tb_get_insn(Block, Index);
    Copy[Index].Address = qemu_plugin_insn_vaddr(Each);
    std::memcpy(&Copy[Index].Word, qemu_plugin_insn_data(Each),
                sizeof(uint32_t));
  }
  qemu_plugin_register_vcpu_tb_exec_cb(Block, execute, 0, &Copy);
}

static void report(uint64_t, void *) {
  qemu_plugin_outs(("instructions " + std::to_string(Executed) + "\ncycles " +
                    std::to_string(Now / 2) + "\n")
                       .c_str());
}

int qemu_plugin_install(uint64_t Plugin, const void *, int, char **) {
  qemu_plugin_register_vcpu_tb_trans_cb(Plugin, translate);
  qemu_plugin_register_atexit_cb(Plugin, report, nullptr);
  return 0;
}
