//===- LinkPlan.h - What a link decides for its back ends -------*- C++ -*-===//
//
// These choices never enter compiled bitcode. They go to other hosts with each
// ThinLTO job, so a member holds content and never a path.
//
//===----------------------------------------------------------------------===//

#ifndef LLVM_LINKPLAN_H
#define LLVM_LINKPLAN_H

#include <string>
#include <tuple>
#include <vector>

namespace bisheng {

struct LinkPlan {
  /// Whether the loader binds every function before the output runs.
  bool BindsNow = false;
  bool PrefetchesCode = false;
  /// The functions that it takes from other libraries, sorted.
  std::vector<std::string> ImportedFunctions;
  /// Whether code gets Propeller's labels.
  bool Labels = false;
  /// Whether the link discards the labels that its objects have.
  bool DropsLabels = false;
  /// The text of Propeller's layout, if there is one.
  std::string Layout;

  /// Every member, for pack() and unpack().
  auto fields() {
    return std::tie(BindsNow, PrefetchesCode, ImportedFunctions, Labels,
                    DropsLabels, Layout);
  }
};

} // namespace bisheng

#endif // LLVM_LINKPLAN_H
