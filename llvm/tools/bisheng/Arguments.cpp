//===- Arguments.cpp - The options of a subcommand ------------------------===//

#include "llvm/tools/bisheng/Arguments.h"

using namespace llvm;

namespace bisheng {

Expected<std::vector<std::string>> parseArguments(ArrayRef<StringRef> Args,
                                                  ArrayRef<NamedOption> Known) {
  std::vector<std::string> Rest;
  SmallPtrSet<const NamedOption *, 8> Seen;
  while (!Args.empty()) {
    StringRef Arg = Args.consume_front();
    if (Arg == "--")
      break;
    if (!Arg.starts_with("-")) {
      Rest.push_back(Arg.str());
      continue;
    }
    StringRef Name = Arg.split('=').first, Value = Arg.split('=').second;
    const NamedOption *Option = find_if(
        Known, [&](const NamedOption &Each) { return Each.Name == Name; });
    if (Option == Known.end())
      return failure("unknown option '{0}'", Name);
    if (!Seen.insert(Option).second)
      return failure("{0} is given twice", Name);
    if (bool *const *Flag = std::get_if<bool *>(&Option->Value)) {
      if (Name != Arg)
        return failure("{0} takes no value", Name);
      **Flag = true;
      continue;
    }
    if (Name == Arg && !Args.empty())
      Value = Args.consume_front();
    if (Value.trim().empty())
      return failure("{0} needs a value", Name);
    *std::get<std::string *>(Option->Value) = Value;
  }
  Rest.insert(Rest.end(), Args.begin(), Args.end());
  return Rest;
}

} // namespace bisheng
