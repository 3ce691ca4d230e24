//===- Refusal.cpp - A named reason to leave code alone -------------------===//

#include "bisheng-passes/Support/Refusal.h"

using namespace llvm;
using namespace bisheng;

namespace {

struct ReasonText {
  StringLiteral Name;
  StringLiteral Message;
};

constexpr ReasonText Texts[] = {
#define BISHENG_REFUSAL(Id, Message) {#Id, Message},
#include "bisheng-passes/Support/Refusals.def"
};

struct Refusal : ErrorInfo<Refusal> {
  explicit Refusal(Reason Why) : Why(Why) {}

  void log(raw_ostream &OS) const override { OS << messageOf(Why); }
  std::error_code convertToErrorCode() const override {
    return inconvertibleErrorCode();
  }

  static inline char ID;
  Reason Why;
};

} // namespace

StringRef bisheng::nameOf(Reason Why) {
  return Texts[static_cast<unsigned>(Why)].Name;
}

StringRef bisheng::messageOf(Reason Why) {
  return Texts[static_cast<unsigned>(Why)].Message;
}

Error bisheng::refuse(Reason Why) { return make_error<Refusal>(Why); }

Reason bisheng::reasonOf(Error E) {
  Reason Why = Reason::NotProfitable;
  handleAllErrors(std::move(E), [&](const Refusal &R) { Why = R.Why; });
  return Why;
}
