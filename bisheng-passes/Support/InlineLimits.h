//===- InlineLimits.h - How far the inliner may go --------------*- C++ -*-===//
//
// The limits have the names and meanings of Intel's options. Those that a
// compile was given travel in function attributes, as "bisheng-inline-factor".
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_SUPPORT_INLINELIMITS_H
#define BISHENG_PASSES_SUPPORT_INLINELIMITS_H

#include "bisheng-passes/Support/Refusal.h"

#include <array>
#include <limits>
#include <optional>

namespace llvm {
class Function;
} // namespace llvm

namespace bisheng {

/// Sizes are counted in instructions.
enum class InlineLimit {
  /// A percentage that scales the four upper limits, and what a call is worth.
  Factor,
  /// A callee up to this size is inlined wherever the call is not cold.
  MinSize,
  /// A callee above this size is not inlined.
  MaxSize,
  /// A caller does not grow past this size.
  MaxTotalSize,
  /// How many calls may be inlined into one function.
  MaxPerRoutine,
  /// How many calls may be inlined in one compile, or one job of a link.
  MaxPerCompile
};

/// Indexed by InlineLimit. Each is its option's spelling without the dash.
inline constexpr llvm::StringLiteral InlineLimitNames[] = {
    "inline-factor",          "inline-min-size",
    "inline-max-size",        "inline-max-total-size",
    "inline-max-per-routine", "inline-max-per-compile"};

class InlineLimits {
public:
  static constexpr unsigned None = std::numeric_limits<unsigned>::max();

  /// Those in force in \p F.
  static InlineLimits of(const llvm::Function &F);

  /// Puts those that were given in force in \p F.
  void recordIn(llvm::Function &F) const;

  void set(InlineLimit Which, unsigned Value);
  bool isGiven(InlineLimit Which) const;
  bool anyGiven() const;

  /// Those that were given, as options with a space before each.
  std::string spell() const;

  /// What was given or else the default, scaled by the factor; or None.
  unsigned operator[](InlineLimit Which) const;

  /// How things stand before a call is inlined.
  struct State {
    unsigned CalleeSize;
    unsigned CallerSize;
    unsigned InlinedIntoCaller;
    unsigned InlinedInAll;
  };

  /// The limit that would be passed. \p OnlyGiven leaves the defaults out.
  std::optional<Reason> exceededBy(State Now, bool OnlyGiven) const;

private:
  std::array<std::optional<unsigned>, std::size(InlineLimitNames)> Given;
};

} // namespace bisheng

#endif // BISHENG_PASSES_SUPPORT_INLINELIMITS_H
