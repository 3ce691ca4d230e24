//===- Sanitizers.cpp - Readies sanitized code for a merge ----------------===//

#include "iclang/Frontend/Sanitizers.h"
#include "bisheng-passes/Support/Assert.h"
#include "iclang/Merge/SanitizerLines.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::iclang;

void iclang::checkEveryStackVariable() {
  cl::Option *Option =
      cl::getRegisteredOptions().lookup("asan-use-stack-safety");
  BISHENG_ASSERT(Option, "LLVM has renamed the option");
  static_cast<cl::opt<bool> *>(Option)->setValue(false);
}

static StringRef textOf(const Value *Data) {
  const auto *Array = dyn_cast<ConstantDataArray>(Data);
  return Array && Array->isCString() ? Array->getAsCString() : "";
}

/// A file's name, a line and a column.
static bool isLocation(const Value *Field) {
  const auto *Parts = dyn_cast<ConstantStruct>(Field);
  return Parts && Parts->getNumOperands() == 3 &&
         Parts->getOperand(0)->getType()->isPointerTy() &&
         Parts->getOperand(1)->getType()->isIntegerTy(32) &&
         Parts->getOperand(2)->getType()->isIntegerTy(32);
}

void iclang::nameCheckData(Module &M,
                           function_ref<void(StringRef)> NoteTypeName) {
  unsigned Count = 0;
  for (GlobalVariable &Data : M.globals()) {
    if (Data.hasName() || !Data.hasInitializer())
      continue;
    const Constant *Fields = Data.getInitializer();
    if (Data.isConstant()) {
      for (const Value *Field : Fields->operands())
        NoteTypeName(textOf(Field));
      continue;
    }
    BISHENG_ASSERT(isLocation(Fields) || any_of(Fields->operands(), isLocation),
                   "unnamed data that is not a check's");
    Data.setName(CheckDataName + Twine(Count++));
  }
}

void iclang::prepareForAddressSanitizer(Module &M, LayerId Layer,
                                        Facts &Found) {
  // The merge knows a description by its form alone.
  for (const GlobalVariable &Data : M.globals())
    if (Data.hasInitializer() &&
        isFrameDescription(textOf(Data.getInitializer())))
      Found.Obstacle = "a string looks like AddressSanitizer's data";

  // The pass gives private constants symbols. The merge must not bind those by
  // name, as "constinit" is another constant in each compile.
  for (GlobalVariable &Data : M.globals())
    if (Data.hasPrivateLinkage() &&
        (Data.hasName() ? !hasSerialName(Data.getName())
                        : !Data.hasSanitizerMetadata()))
      Data.setName(
          (Data.hasName() ? Data.getName() : "___asan_gen_anon_global").str() +
          ".0");

  // The pass adds code to each initializer that it can see. A skipped one has
  // that code already.
  transformGlobalCtors(M, [&](Constant *Entry) -> Constant * {
    auto *Fields = cast<ConstantStruct>(Entry);
    auto *Code = dyn_cast<Function>(Fields->getOperand(1));
    if (!Code || Code->empty() || !isa<UnreachableInst>(Code->front().front()))
      return Entry;
    return ConstantStruct::get(Fields->getType(), Fields->getOperand(0),
                               NoCFIValue::get(Code), Fields->getOperand(2));
  });

  // The pass names the groups of local variables after all the definitions.
  constexpr StringLiteral Flag = "Unique Source File Identifier";
  std::string Id = getUniqueModuleId(&M);
  LLVMContext &Context = M.getContext();
  if (Layer && !Id.empty())
    M.setModuleFlag(
        Module::Append, Flag,
        MDNode::get(Context, MDString::get(Context, Id + utostr(Layer))));
}
