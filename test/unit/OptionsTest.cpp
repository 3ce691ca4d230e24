//===- OptionsTest.cpp - Tests of the option table ------------------------===//

#include "llvm/bisheng/Options.h"
#include "gtest/gtest.h"

using namespace bisheng;

static Options parse(std::initializer_list<const char *> Arguments) {
  Options Parsed;
  for (const char *Argument : Arguments)
    EXPECT_TRUE(Parsed.take(Argument, Program::Driver)) << Argument;
  return Parsed;
}

TEST(Options, TheLastSwitchWins) {
  EXPECT_TRUE(parse({"-fno-bisheng", "-fbisheng"}).Off.none());
  EXPECT_TRUE(parse({"-fbisheng-range-split", "-fno-bisheng"}).Off.all());
  EXPECT_EQ(spell(~parse({"-fno-bisheng", "-fbisheng-range-split"}).Off),
            "range-split");
}

TEST(Options, EachTransformationHasItsOwnSwitch) {
  for (llvm::StringRef Name : TransformationNames) {
    std::string Switch = "-fno-bisheng-" + Name.str();
    EXPECT_EQ(spell(parse({Switch.c_str()}).Off), Name);
  }
}

TEST(Options, ANearMissIsLeftForUpstreamToReport) {
  for (const char *Argument :
       {"", "-fno-bisheng-", "-fno-bisheng-range", "-fbishengx", "fbisheng"})
    EXPECT_FALSE(Options::isOurs(Argument, Program::Driver)) << Argument;
}

TEST(Options, OnlyWhatAProgramReadsIsForwarded) {
  auto Forwarded =
      parse({"--help-bisheng", "-fno-bisheng"}).forwardedTo(Program::Linker);
  ASSERT_EQ(Forwarded.size(), 1U);
  EXPECT_STREQ(Forwarded[0], "-fno-bisheng");
}
