//===- InlineLimits.cpp - How far the inliner may go ----------------------===//

#include "bisheng-passes/Support/InlineLimits.h"

#include "llvm/IR/Function.h"

using namespace llvm;
using namespace bisheng;

static constexpr unsigned Defaults[] = {
    100, 10, 1000, 20000, InlineLimits::None, InlineLimits::None};

static std::string attributeFor(StringRef Name) {
  return ("bisheng-" + Name).str();
}

InlineLimits InlineLimits::of(const Function &F) {
  InlineLimits Limits;
  for (auto [Name, Value] : zip_equal(InlineLimitNames, Limits.Given))
    if (unsigned Number = 0; !F.getFnAttribute(attributeFor(Name))
                                  .getValueAsString()
                                  .getAsInteger(10, Number))
      Value = Number;
  return Limits;
}

void InlineLimits::recordIn(Function &F) const {
  for (auto [Name, Value] : zip_equal(InlineLimitNames, Given))
    if (Value)
      F.addFnAttr(attributeFor(Name), utostr(*Value));
}

void InlineLimits::set(InlineLimit Which, unsigned Value) {
  Given[to_underlying(Which)] = Value;
}

bool InlineLimits::isGiven(InlineLimit Which) const {
  return Given[to_underlying(Which)].has_value();
}

bool InlineLimits::anyGiven() const {
  return any_of(
      Given, [](std::optional<unsigned> Value) { return Value.has_value(); });
}

std::string InlineLimits::spell() const {
  std::string Text;
  for (auto [Name, Value] : zip_equal(InlineLimitNames, Given))
    if (Value)
      Text += (" -" + Name + "=" + Twine(*Value)).str();
  return Text;
}

unsigned InlineLimits::operator[](InlineLimit Which) const {
  uint64_t Value =
      Given[to_underlying(Which)].value_or(Defaults[to_underlying(Which)]);
  if (Which <= InlineLimit::MinSize || Value == None)
    return Value;
  return std::min<uint64_t>(Value * (*this)[InlineLimit::Factor] / 100, None);
}

std::optional<Reason> InlineLimits::exceededBy(State Now,
                                               bool OnlyGiven) const {
  const std::tuple<InlineLimit, uint64_t, Reason> Amounts[] = {
      {InlineLimit::MaxSize, Now.CalleeSize, Reason::OverMaxSize},
      {InlineLimit::MaxTotalSize, Now.CallerSize + Now.CalleeSize,
       Reason::OverMaxTotalSize},
      {InlineLimit::MaxPerRoutine, Now.InlinedIntoCaller + 1ULL,
       Reason::OverMaxPerRoutine},
      {InlineLimit::MaxPerCompile, Now.InlinedInAll + 1ULL,
       Reason::OverMaxPerCompile}};
  for (auto [Limit, Amount, Why] : Amounts) {
    bool Applies = !OnlyGiven || isGiven(Limit) || isGiven(InlineLimit::Factor);
    if (Applies && (*this)[Limit] != None && Amount > (*this)[Limit])
      return Why;
  }
  return std::nullopt;
}
