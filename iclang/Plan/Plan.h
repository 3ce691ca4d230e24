//===- Plan.h - Decides what an edit leaves unaffected ----------*- C++ -*-===//
//
// The file is compared with the last one, item by item, after preprocessing.
//
//  - A body that nothing else can see into is *edited* by itself.
//  - Any other difference *changes* its item. That is allowed only if the item
//    acts through its names alone, and it changes each item, and regenerates
//    each body, that spells one of them.
//  - A computed number that is only passed to a call is no difference. The old
//    code is *patched*.
//  - A symbol is *stale* if it is made from a changed item or a regenerated
//    body. If the new compile cannot be told to emit it, so are its users.
//
// An edit to the leading headers comes in as changed names and stale lines.
//
// Everything else is skipped. What the new compile then finds out may widen the
// plan, and it runs again; or refute the plan, and the whole file is compiled.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_ICLANG_PLAN_PLAN_H
#define BISHENG_ICLANG_PLAN_PLAN_H

#include "iclang/Headers/HeaderChanges.h"
#include "llvm/ADT/DenseSet.h"

namespace bisheng::iclang {

class Plan {
public:
  Plan(const Summary &Cached, llvm::ArrayRef<Token> Tokens);

  /// Takes in an edit to the leading headers, or a better account of the same
  /// one. Returns whether that affects more than was known.
  bool followHeaders(HeaderChanges Edit);
  const HeaderChanges &headers() const { return Headers; }

  /// Draws the conclusions of all that is known so far.
  llvm::Error propagate();

  /// Follows propagate(). If there is no room for another layer, makes the
  /// youngest ones stale, for propagate() to follow again.
  void foldLayers();

  /// Takes in what the compile under this plan found. Returns whether its
  /// object is good; if not, propagate() and compile again.
  llvm::Expected<bool> accept(const Facts &Found);

  /// The symbols that a fresh compile would emit.
  llvm::DenseSet<Hash> liveSymbols(const Facts &Found) const;
  /// The facts that compiling the whole file would have given, but for what is
  /// said of layers.
  Facts complete(Facts Found, const llvm::DenseSet<Hash> &Live) const;
  /// The old layers that \p Whole draws on, brought up to date.
  std::vector<Layer> layersUnder(const Facts &Whole) const;
  const Facts &old() const { return Was; }
  LayerId layer() const { return Cached.NextLayer; }

  bool skips(Position NameAt, uint32_t Ordinal) const {
    return Skipped.contains({NameAt, Ordinal});
  }
  /// The old definition of that symbol, if it can stand in for a new one.
  const Symbol *reusable(Hash Key) const;
  /// Whether old code may call the function, which then has to be emitted.
  bool mustEmit(Hash Key) const;
  /// Whether old code took the symbol from another file. It may do so under
  /// another name, so a new definition has to be emitted to show the change.
  bool wasImported(Hash Key) const;
  /// What the old code of \p Caller did, if it may do so still. Keeping to that
  /// spares the other callers, and makes all inlined copies alike.
  std::optional<bool> assumesNoUnwind(Hash Caller, Hash Callee) const;
  /// Whether the function has to allow for indirect calls.
  bool isAddressed(Hash Key) const;
  bool reusesThrowingCode() const;
  /// Whether the old initializers of globals serve, which all do or none.
  bool reusesStartup() const { return ReusesStartup; }
  /// Whether the variable's initializer need not even be analysed.
  bool skipsInitializer(Hash Key, Position NameAt) const;
  bool replays() const { return Replays; }
  bool leadsToEffect(Hash Key) const { return LeadToEffects.contains(Key); }
  bool isCodeless(Hash Key) const;

  /// Makes Found.Order that of a compile of the whole file.
  void completeOrder(Facts &Found) const;

  enum class Use { Unknown, Referenced, Used };
  /// What the skipped code does with a declaration that the rest did not use.
  Use useOf(const Unused &Candidate) const;

private:
  struct ItemState {
    std::optional<uint32_t> Now;
    bool IsChanged = false, IsOrderSensitive = false, IsReanalyzed = false;
  };
  struct BlockState {
    /// Null unless it is a body that can be skipped.
    const Body *Function = nullptr;
    bool IsEdited = false, IsRegenerated = false, IsOrderSensitive = false;
  };
  struct SymbolState {
    llvm::SmallVector<uint32_t, 2> Users;
    bool IsStale = false, IsRemoved = false, AreUsersStale = false;
    bool IsAddressed = false;
  };

  void readFacts();
  void reanalyze(Position At);
  void matchItems();
  void markEdited(uint32_t Block);
  void regenerate(uint32_t Block);
  bool isBody(std::optional<uint32_t> Block) const {
    return Block && Blocks[*Block].Function;
  }
  void compareBlocks();
  void compareNumbers();
  bool canPatch(const Symbol &S) const;
  uint32_t blockNow(uint32_t Block) const;
  void set(bool &Flag) { Widened |= !std::exchange(Flag, true); }
  void changeName(Hash Name) { Widened |= Names.insert(Name).second; }
  llvm::Error takeNames(const Outline &File, const Facts &Found,
                        llvm::function_ref<bool(uint32_t)> IsChanged);
  void followNames();
  llvm::Error mapLines();
  void followLines();
  bool isForcible(uint32_t Index) const;
  void markStale(uint32_t Index);
  void markUsersStale(uint32_t Index);
  void followSymbols();
  llvm::Error checkOrder() const;
  void listSkipped();

  std::optional<uint32_t> keptItem(uint32_t NewItem) const;
  std::optional<uint32_t> keptBlock(std::optional<uint32_t> NewBlock) const;
  std::optional<uint32_t> find(Hash Key) const;
  llvm::Error acceptSyntax(const Facts &Found);
  llvm::Error acceptSymbols(const Facts &Found);
  void acceptUnwinding(uint32_t Index, const Symbol &Now);
  void acceptAddresses(const Facts &Found);
  llvm::Error acceptMessages(const Facts &Found);
  llvm::Error acceptUses(const Facts &Found);

  void readEffects();
  void followEffects();
  void stopReplaying();
  std::vector<SideEffects::Request> requestsNow(const SideEffects &Found) const;
  void acceptEffects(const SideEffects &Found);

  void followStartup();
  void redoStartup();
  void acceptStartup(const Facts &Found);

  void completeRequests(Facts &Found) const;
  void acceptInlining(const EmissionOrder &Found);

  Position moved(Position At) const;
  LineArgument moved(LineArgument Before) const;
  Symbol moved(Symbol S) const;
  std::vector<Symbol> completeSymbols(const Facts &Found,
                                      const llvm::DenseSet<Hash> &Live) const;

  const Summary &Cached;
  const Facts &Was;
  Outline Old, New;
  /// These three follow the old file.
  std::vector<ItemState> Items;
  std::vector<BlockState> Blocks;
  std::vector<SymbolState> Symbols;
  std::vector<std::optional<uint32_t>> ItemBefore;
  llvm::DenseMap<Hash, uint32_t> SymbolIndices;
  llvm::DenseMap<Hash, bool> UnusedBefore;
  llvm::DenseSet<Hash> Names;
  llvm::DenseSet<std::pair<Position, uint32_t>> Skipped;
  /// What each computed number, by its old position and value, is now.
  llvm::DenseMap<std::pair<Position, uint32_t>, uint32_t> Numbers;
  LineMap Lines;
  HeaderChanges Headers;
  /// How many functions foldLayers() made stale.
  uint32_t Folded = 0;
  llvm::DenseSet<Hash> LeadToEffects;
  bool Replays = false, ReusesStartup = true, Widened = false;
};

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_PLAN_PLAN_H
