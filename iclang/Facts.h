//===- Facts.h - What a compile found out about the file --------*- C++ -*-===//
//
// The front end reports these, and the plan draws every conclusion from them.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_FACTS_H
#define BISHENG_ICLANG_FACTS_H

#include "iclang/Outline.h"
#include "iclang/Snapshot.h"
#include "llvm/Support/MD5.h"

namespace bisheng::iclang {

/// A computed number, such as that of __LINE__, which is only passed to a call.
struct LineArgument {
  Position At;
  uint32_t Value;
  /// Where a function's code holds it, or zero if that is not known.
  uint32_t Offset = 0;
};

/// A request for a symbol's address. The first one adds it to the module.
struct Mention {
  Hash Key;
  /// The request was for a variant of a constructor or destructor, which this
  /// symbol replaces when that variant is due to be generated.
  bool IsIndirect = false;
};

/// A function or variable of the IR, defined or not.
struct Symbol {
  struct Traits {
    Hash Key = 0;
    /// The body, if it is an ordinary function of the main file.
    Position Body = Outside;
    /// The oldest object whose definition is current.
    LayerId Layer = 0;
    /// Under AddressSanitizer, the HeaderLine::File of a function's debug
    /// entry.
    uint32_t FrameFile = 0;
    /// It is a function with a declaration, unlike a thunk or an initializer.
    bool HasCode = false;
    bool Serial = false;
    bool Defined = false;
    /// Due to be defined, but left to the old object.
    bool Elided = false;
    /// Emitted whether or not anything refers to it.
    bool Strong = false;
    /// Every compile has to emit it, if only for its side effects.
    bool Required = false;
    /// Its old definition never serves.
    bool NeverReused = false;
    /// It is an instantiated variable with a side effect, or leads to one.
    bool HasEffect = false;
    /// Other functions hold copies of its code.
    bool Inlined = false;
    /// Its name holds the number of an unnamed type, such as "$_0".
    bool Numbered = false;
    /// It cannot throw, on which its callers' code and unwind tables may rely.
    bool NoUnwind = false;
    /// A function in the section that the initializers of globals share.
    bool InStartup = false;
    /// A variable that every compile emits, and that that section initializes.
    bool DynamicInit = false;
    /// A variable whose initializer the rest of the file sees nothing of.
    bool IsOpaque = false;
    /// A vtable, or something that is generated along with one.
    bool WithVTable = false;
    /// Whether it is weak, and its visibility, if it is another file's.
    uint8_t ImportedAs = 0;
  } Is;
  /// Indices of other symbols.
  std::vector<uint32_t> References;
  /// The main file's declarations that it is made from: itself, its scopes, its
  /// template and the types in its template arguments.
  std::vector<Position> Origins;
  /// The unnamed types among those.
  std::vector<Position> UnnamedTypes;
  /// Likewise those of the project's leading headers.
  std::vector<HeaderLine> HeaderOrigins;
  std::vector<LineArgument> Arguments;
  /// If it has such arguments, its other numbers, with which an equal one might
  /// share an instruction.
  std::vector<uint32_t> Constants;
  /// The keys of the callees that its code assumes not to throw. See
  /// Frontend/NoUnwind.h.
  std::vector<Hash> AssumedNoUnwind;
  /// The keys of the static functions whose address it takes, where only such
  /// functions start with the instruction that an indirect call must land on.
  std::vector<Hash> Addressed;
  /// Those of its body or initializer, in order.
  std::vector<Mention> Mentions;

  auto fields() {
    return std::tie(Is, References, Origins, UnnamedTypes, HeaderOrigins,
                    Arguments, Constants, AssumedNoUnwind, Addressed, Mentions);
  }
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
  /// If an instantiation gave it, the code that first asked for that.
  Position At;
  bool IsFromInstantiation;
};

/// An instantiation that the leading headers ask for.
struct HeaderInstantiation {
  uint64_t DeclID, Location;
  /// It is a function that instantiates with no message and no side effect.
  bool IsQuiet;
};

/// A use in the leading headers of something that they leave undefined.
struct HeaderUse {
  uint64_t DeclID, Location;
};

/// A template's variable whose initializer has a side effect is emitted as soon
/// as it is instantiated, and runs in that order. To get the same variables in
/// the same order, a compile either instantiates all that leads to them, or
/// *replays* them: it asks for each directly, and checks that the main file's
/// requests are what they were.
struct SideEffects {
  /// An instantiation that the main file asks for itself.
  struct Request {
    Position At;
    Hash Key;
    bool HasEffect;
  };
  /// How to find a variable again.
  struct DeclPath {
    Hash Key;
    std::vector<uint64_t> Steps;

    auto fields() { return std::tie(Key, Steps); }
  };
  /// Both in the order of instantiation.
  std::vector<Request> Requests;
  std::vector<DeclPath> Variables;
  /// The code that leads to them.
  std::vector<Position> Causes;
  /// One has no DeclPath, or in a replay was reached some other way.
  bool IsIrregular = false;

  auto fields() { return std::tie(Requests, Variables, Causes, IsIrregular); }
};

/// What decides the order in which functions are inlined. See Inlining.cpp.
struct EmissionOrder {
  /// What is generated, or only mentioned, before the end of the file.
  struct Step {
    Position At;
    Mention What;
    bool IsGenerated;
  };
  /// An instantiation that waits for the end of the file.
  struct Request {
    /// How far the parser had come when it was first asked for.
    Position At;
    /// Orders those of one body, and those of the leading headers.
    uint32_t Rank;
    Hash Key;
  };
  std::vector<Step> Steps;
  std::vector<Request> Requests;
  /// The keys of the inlined functions, in the order of the module.
  std::vector<Hash> Inlined;

  auto fields() { return std::tie(Requests, Inlined); }
};

struct Facts {
  std::vector<Symbol> Symbols;
  std::vector<Declaration> Declarations;
  std::vector<Body> Bodies;
  /// Code that must be analysed each time: it leads to a warning, say.
  std::vector<Position> Reanalyzed;
  /// Code that changes the meaning of later code by being there: it declares
  /// something external, or instantiates a template that a later declaration
  /// would change.
  std::vector<Position> OrderSensitive;
  /// Lines whose number became a value other than through __LINE__.
  std::vector<uint32_t> ObservedLines;
  /// Likewise in the leading headers, after they were parsed.
  std::vector<HeaderLine> Observed;
  /// One for each token.
  std::vector<LineArgument> Arguments;
  /// The largest that an instruction has room for.
  uint32_t MaxArgument = 0;
  /// Names that templates looked up by their arguments.
  std::vector<Hash> LookedUp;
  std::vector<Unused> StillUnused;
  /// Those that only skipped code can have used.
  std::vector<Unused> AssumedUsed;
  /// The names of skipped functions whose code turned out to be needed.
  std::vector<Position> Missing;
  std::vector<Message> Messages;
  /// Whether the next two, and each DeclPath, hold the declaration IDs of the
  /// precompiled header that is in use.
  bool KnowsPrecompiled = false;
  std::vector<HeaderInstantiation> FromHeaders;
  std::vector<HeaderUse> UndefinedInHeaders;
  /// The precompiled header asked first for a variable with a side effect.
  bool HeadersHaveEffects = false;
  SideEffects Effect;
  EmissionOrder Order;
  /// The keys of instantiations that have no code, use nothing of the main
  /// file, and lead to no message and no side effect.
  std::vector<Hash> Codeless;
  /// Those that use something of the project's headers are here instead.
  std::vector<Hash> CodelessWithHeaders;
  /// Those of the system headers, as SystemBodies.h defines them. Sorted.
  std::vector<Hash> UnusedBodies;
  /// One that was skipped is needed, so this compile does not count.
  bool LacksSystemBody = false;
  /// An unnamed type outside any function takes its number from a count of all
  /// the unnamed types before it.
  bool NumbersAcrossFunctions = false;
  /// The name of the function that calls the initializers of globals, if any.
  std::string GlobalInit;
  /// Why nothing can be reused, if so.
  std::string Obstacle;

  auto fields() {
    return std::tie(Symbols, Declarations, Bodies, Reanalyzed, OrderSensitive,
                    ObservedLines, Observed, Arguments, MaxArgument, LookedUp,
                    StillUnused, Messages, KnowsPrecompiled, FromHeaders,
                    UndefinedInHeaders, HeadersHaveEffects, Effect, Order,
                    Codeless, CodelessWithHeaders, UnusedBodies,
                    NumbersAcrossFunctions, GlobalInit);
  }
};

/// A header that is not as it was.
struct MovedHeader {
  /// Without its folder. No other file of the compile has this name.
  std::string Name;
  LineMap Lines;
  llvm::MD5::MD5Result Checksum = {};

  auto fields() { return std::tie(Name, Lines, Checksum); }
};

/// The object of one compile, which the cache holds as that compile wrote it.
struct Layer {
  LayerId Id = 0;
  Hash Object = 0;
  /// Where its lines are in the summary's file, unless that is its own.
  bool HasMoved = false;
  LineMap Lines;
  std::vector<MovedHeader> Headers;
  /// The names in the headers that have changed since. Sorted.
  std::vector<Hash> ChangedNames;
  /// Its symbols that have changed or gone since.
  std::vector<Hash> Outdated;
  /// How many functions were compiled again to fold the layers above it.
  uint32_t Rework = 0;

  auto fields() {
    return std::tie(Id, Object, HasMoved, Lines, Headers, ChangedNames,
                    Outdated, Rework);
  }
};

/// The file as it was last compiled, and the objects that add up to it.
struct Summary {
  std::vector<Token> Tokens;
  Facts Found;
  /// The warm-up's comes first.
  std::vector<Layer> Layers;
  LayerId NextLayer = 1;
  /// The files that any of them included below the leading headers.
  std::vector<Input> LateFiles;
  /// The hash of the precompiled header that the facts go with, or zero.
  Hash Precompiled = 0;
  bool HasMessages = false;

  auto fields() {
    return std::tie(Tokens, Found, Layers, NextLayer, LateFiles, Precompiled,
                    HasMessages);
  }
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FACTS_H
