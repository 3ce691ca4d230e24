//===- Costs.cpp - The table of what operations cost ----------------------===//

#include "bisheng-passes/Target/Costs.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::costs;

Cost &Cost::operator+=(const Cost &Other) {
  Slots += Other.Slots;
  Simd += Other.Simd;
  Transfers += Other.Transfers;
  return *this;
}

double costs::cyclesOn(const Cost &Core, const Cost &Work) {
  return std::max({Work.Slots / Core.Slots, Work.Simd / Core.Simd,
                   Work.Transfers / Core.Transfers});
}

double costs::instructionsIn(const Cost &Work) {
  return InstructionsPerCycle * cyclesOn(LargeCore, Work);
}

Cost costs::scalarCost(unsigned Opcode, Type *Ty, Type *OperandTy,
                       Intrinsic::ID ID, bool ByConstant) {
  if (Instruction::isIntDivRem(Opcode))
    return ByConstant ? Plain * 4 : Division;
  // Dividers are quick on floats, and work beside the other units.
  if (Opcode == Instruction::FDiv && Ty->isFloatTy())
    return {1, 6, 0};
  if (Opcode == Instruction::FDiv || ID == Intrinsic::sqrt)
    return {1, 12, 0};
  switch (ID) {
  case Intrinsic::not_intrinsic:
    break;
  case Intrinsic::smin:
  case Intrinsic::smax:
  case Intrinsic::umin:
  case Intrinsic::umax:
  case Intrinsic::abs:
    return Plain * 2;
  case Intrinsic::uadd_sat:
  case Intrinsic::usub_sat:
  case Intrinsic::sadd_sat:
  case Intrinsic::ssub_sat:
    return Plain * 4;
  default:
    return Ty->isFloatingPointTy() ? Vector * 1.5 : Plain * 1.5;
  }
  switch (Opcode) {
  case Instruction::Call:
  case Instruction::FRem:
    return LibraryCall;
  case Instruction::PHI:
  case Instruction::GetElementPtr:
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
  case Instruction::Freeze:
    return {};
  case Instruction::Load:
    return Plain;
  case Instruction::Store:
    return StoreCost;
  default:
    if (Ty->isFloatingPointTy() != OperandTy->isFloatingPointTy() &&
        Instruction::isCast(Opcode))
      return Transfer + Vector * 0.5;
    return Ty->isFloatingPointTy() || OperandTy->isFloatingPointTy() ? Vector
                                                                     : Plain;
  }
}

double costs::operationLatency(unsigned Opcode, Type *Ty, Type *OperandTy,
                               bool ByConstant) {
  if (Instruction::isIntDivRem(Opcode))
    return ByConstant ? 7 : 12;
  switch (Opcode) {
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::Freeze:
  case Instruction::GetElementPtr:
    return 0;
  case Instruction::Mul:
  case Instruction::FMul:
    return 3;
  case Instruction::FDiv:
    return 11;
  case Instruction::Call:
    return Ty->isFloatingPointTy() ? 4 : 2;
  default:
    return Ty->isFloatingPointTy() || OperandTy->isFloatingPointTy() ? 2 : 1;
  }
}
