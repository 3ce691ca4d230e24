//===- Facts.h - What a compile found out about the file --------*- C++ -*-===//
//
// The front end reports these, and the plan draws every conclusion from them.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_FACTS_H
#define BISHENG_ICLANG_FACTS_H

#include "iclang/Outline.h"

namespace bisheng::iclang {

/// A function or variable of the IR, defined or not.
struct Symbol {
  struct Traits {
    Hash Key = 0;
    /// The body, if it is an ordinary function of the main file.
    Position Body = Outside;
    /// When its code was generated, from 1.
    uint32_t Order = 0;
    bool Defined = false;
    /// Due to be defined, but left to the old object.
    bool Elided = false;
    /// Emitted whether or not anything refers to it.
    bool Strong = false;
    /// Every compile has to emit it, if only for its side effects.
    bool Required = false;
    /// Its old definition never serves.
    bool Fresh = false;
    /// Other functions hold copies of its code.
    bool Inlined = false;
    /// Its name holds the number of an unnamed type, such as "$_0".
    bool Numbered = false;
    /// Later callers leave out their landing pads.
    bool NoUnwind = false;
  } Is;
  /// Indices of other symbols.
  std::vector<uint32_t> References;
  /// The main file's declarations that it is made from: itself, its scopes, its
  /// template and the types in its template arguments.
  std::vector<Position> Origins;
  /// The unnamed types among those.
  std::vector<Position> UnnamedTypes;

  auto fields() { return std::tie(Is, References, Origins, UnnamedTypes); }
};

/// A declaration at namespace scope, once for each name that it declares.
struct Declaration {
  Position Begin, End;
  /// Zero if it only defines what an earlier declaration says everything about.
  Hash Name;
  /// It can affect code that does not spell its name, as an operator, a
  /// specialization or a using-directive can.
  bool ActsUnnamed;
};

/// A function body that the rest of the file sees nothing of.
struct Body {
  /// The function's name, and how many functions a macro named there before.
  Position NameAt;
  uint32_t Ordinal;
  Position Begin, End;
};

/// A declaration that Clang was about to call unused.
struct Unused {
  Position At;
  Hash Name, Signature, SymbolKey;
  /// The name of the class, if only its members can use it.
  Hash Class;
  bool IsReferenced;
};

struct Message {
  Hash Text;
  /// Outside if an instantiation gave it.
  Position At;
};

/// An instantiation that the leading headers ask for.
struct HeaderInstantiation {
  uint64_t DeclID, Location;
  /// It is a function that instantiates with no message and no side effect.
  bool IsQuiet;
};

struct Facts {
  std::vector<Symbol> Symbols;
  std::vector<Declaration> Declarations;
  std::vector<Body> Bodies;
  /// Code that must be analysed each time: it leads to a warning, say.
  std::vector<Position> Watched;
  /// Code that changes the meaning of later code by being there: it declares
  /// something external, or instantiates a template that a later declaration
  /// would change.
  std::vector<Position> OrderSensitive;
  /// Lines whose number became a value other than through __LINE__.
  std::vector<uint32_t> ObservedLines;
  /// Names that templates looked up by their arguments.
  std::vector<Hash> LookedUp;
  std::vector<Unused> StillUnused;
  /// Those that only skipped code can have used.
  std::vector<Unused> AssumedUsed;
  /// The names of skipped functions whose code turned out to be needed.
  std::vector<Position> Missing;
  std::vector<Message> Messages;
  std::vector<HeaderInstantiation> FromHeaders;
  /// An unnamed type outside any function takes its number from a count of all
  /// the unnamed types before it.
  bool NumbersAcrossFunctions = false;
  /// Why nothing can be reused, if so.
  std::string Obstacle;

  auto fields() {
    return std::tie(Symbols, Declarations, Bodies, Watched, OrderSensitive,
                    ObservedLines, LookedUp, StillUnused, Messages, FromHeaders,
                    NumbersAcrossFunctions);
  }
};

/// The file as the warm-up compiled it.
struct Summary {
  std::vector<Token> Tokens;
  Facts Found;

  auto fields() { return std::tie(Tokens, Found); }
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FACTS_H
