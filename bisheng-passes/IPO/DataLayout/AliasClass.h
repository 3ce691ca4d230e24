//===- AliasClass.h - Objects that must share a layout ----------*- C++ -*-===//
//
// An alias class is a set of objects made of elements of one size, joined
// because one pointer can refer to several of them. An element is a structure
// or a row. Where the array is *embedded*, in a structure or after the count
// that new[] keeps, the bytes around it are taken for parts of further
// elements.
//
// Each pointer into an alias class takes one of two forms:
//
// - A *handle* can only point to one known offset of the alias class's
// elements. It
//   is made to stand for the element, and the offset is applied where it is
//   used.
// - Any other is *plain*, and stays the true address of a byte. It is made from
//   a handle where one flows into it, which is an *escape*. All the bytes
//   that it can then reach stay together.
//
// The sets of the points-to analysis only grow along the flow of values, so a
// handle is never made from a plain pointer.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IPO_DATALAYOUT_ALIASCLASS_H
#define BISHENG_PASSES_IPO_DATALAYOUT_ALIASCLASS_H

#include "bisheng-passes/Analysis/WholeProgram/Bounds.h"

namespace bisheng::ipo {

/// One use of the bytes [Begin, End) of an element.
struct Touch {
  enum Kind {
    // These keep the bytes together.
    Read,
    Write,
    Address,
    // These can be done piece by piece.
    CopyOut,
    CopyIn
  };

  const llvm::Use *Pointer;
  int64_t Begin, End;
  Kind What;
  bool IsByHandle;
  /// Whether it is somewhere within a marked array that fills the range.
  bool IsInArray;
  /// Whether it needs the bytes of an object that is not on the heap.
  bool ReachesVariable;

  llvm::Instruction &instruction() const {
    return *llvm::cast<llvm::Instruction>(Pointer->getUser());
  }
};

/// What has to be rewritten if the layout changes. Offsets are the declared.
struct Edits {
  /// A GEP from a handle to a handle.
  struct Step {
    llvm::GetElementPtrInst *GEP;
    int64_t From, To;
  };
  /// The operand is to be the address of the byte at Offset, less Back.
  struct Escape {
    llvm::Use *Handle;
    int64_t Offset, Back;
    bool MayBeNull;
  };
  /// An operand of a memcpy, memmove or memset, or an argument passed by value.
  struct Block {
    llvm::Use *Handle;
    int64_t Offset;
    /// Whether it is done field array by field array, but for parts of elements
    /// at its ends.
    bool IsWholeElements;
    /// Whether it is a memset that reaches nothing on the heap.
    bool FillsVariable;
  };
  /// An access that may lie in another row than the one that Row marks.
  struct Overrun {
    llvm::Use *Pointer;
    llvm::Instruction *Row;
  };
  /// A load or a store that may leave the member at Offset, which Array marks.
  struct Stray {
    llvm::Use *Pointer;
    llvm::Instruction *Array;
    int64_t Offset;
    Reach Bytes;
  };

  std::vector<Step> Steps;
  std::vector<Escape> Escapes;
  std::vector<Block> Blocks;
  std::vector<Overrun> Overruns;
  std::vector<Stray> Strays;
  /// Each with its left offset less its right.
  llvm::MapVector<llvm::Instruction *, int64_t> Differences;
  std::vector<llvm::Use *> Assumptions;
  /// The calls that allocate, reallocate or free.
  llvm::SetVector<llvm::CallBase *> HeapCalls;
};

struct AliasClass {
  int64_t ElementSize = 0;
  llvm::SmallVector<unsigned> Objects;
  bool IsRows = false;
  bool IsEmbedded = false;
  /// The offset in each object at which some element starts.
  int64_t Origin = 0;
  /// The structures that the elements may be, the likeliest first.
  llvm::SmallVector<const Record *, 1> Records;
  /// Those that the array may be a member of.
  llvm::SmallVector<const Record *, 1> Holders;
  /// Where remarks go.
  llvm::Instruction *FirstUse = nullptr;

  std::optional<Cause> Stop;
  std::vector<Touch> Touches;
  Edits ToDo;
  /// The instructions and arguments that can point into it.
  llvm::SetVector<llvm::Value *> Pointers;
  /// Those of them that are no handles.
  llvm::SmallVector<const llvm::Value *> Plain;
  llvm::SetVector<llvm::Function *> Functions;
  /// Whether the program asks which of two elements comes first.
  bool IsOrdered = false;

  int64_t offsetOf(const Place &P) const {
    return ((P.Offset - Origin) % ElementSize + ElementSize) % ElementSize;
  }
  /// The offset in its first element at which each object starts.
  int64_t lead() const { return offsetOf({}); }
  int64_t elementsIn(int64_t ObjectSize) const {
    return llvm::divideCeilSigned(lead() + ObjectSize, ElementSize);
  }
};

/// The alias classes of a module that are arrays of rows or of known
/// structures.
class AliasClasses {
public:
  AliasClasses(llvm::Module &M, const PointsTo &Pointers,
               const RecordTable &Table);

  std::deque<AliasClass> &all() { return All; }
  AliasClass *of(const Place &P) const { return ByObject[P.Object]; }

  /// Those into which \p V can point.
  llvm::SmallVector<AliasClass *, 1> reachedBy(const llvm::Value *V) const;

  /// The offset at which \p V points, if it is a handle of \p F.
  std::optional<int64_t> handleOffset(const llvm::Value *V,
                                      const AliasClass &F) const {
    return handleOffset(Pointers.placesOf(V), F);
  }
  std::optional<int64_t> handleOffset(llvm::ArrayRef<Place> Places,
                                      const AliasClass &F) const;

private:
  const PointsTo &Pointers;
  std::deque<AliasClass> All;
  std::vector<AliasClass *> ByObject;
};

/// Why the objects of \p F cannot be made anew. Notes their allocations.
std::optional<Cause> checkObjects(AliasClass &F, const AliasClasses &All,
                                  const PointsTo &Pointers);

/// Checks every use of every alias class against the list of those that are
/// understood. Fills in each alias class's Stop, or else its touches and edits.
void checkUses(llvm::Module &M, AliasClasses &All, const PointsTo &Pointers,
               llvm::FunctionAnalysisManager &FAM);

/// The most elements that a block operation is taken apart for.
inline constexpr int64_t MostElementsInPieces = 4;

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DATALAYOUT_ALIASCLASS_H
