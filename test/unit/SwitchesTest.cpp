//===- SwitchesTest.cpp - Tests of the switches on a function -------------===//

#include "bisheng-passes/Support/Switches.h"
#include "llvm/IR/Module.h"
#include "gtest/gtest.h"

using namespace bisheng;
using namespace llvm;

namespace {

struct Switches : testing::Test {
  LLVMContext Context;
  Module M{"test", Context};
  Function &F =
      *Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                        Function::ExternalLinkage, "f", M);

  static TransformationSet only(Transformation T) {
    return TransformationSet().set(static_cast<size_t>(T));
  }
};

} // namespace

TEST_F(Switches, NothingOffAddsNoAttribute) {
  disableIn(F, {});
  EXPECT_TRUE(F.getAttributes().isEmpty());
  EXPECT_TRUE(isEnabled(F, Transformation::LoopDistribute));
}

TEST_F(Switches, WhatIsOffStaysOff) {
  disableIn(F, only(Transformation::RangeSplit));
  EXPECT_TRUE(isEnabled(F, Transformation::LoopDistribute));
  disableIn(F, only(Transformation::LoopDistribute));
  EXPECT_FALSE(isEnabled(F, Transformation::LoopDistribute));
  EXPECT_FALSE(isEnabled(F, Transformation::RangeSplit));
}

TEST_F(Switches, AnotherReleasesNamesAreIgnored) {
  F.addFnAttr("bisheng-off", "loop-distribute-more,range-split");
  EXPECT_EQ(disabledIn(F), only(Transformation::RangeSplit));
}

TEST_F(Switches, RemarksAreNamedAfterTheSwitch) {
  EXPECT_STREQ(remarkPassName(Transformation::RangeSplit),
               "bisheng-range-split");
}
