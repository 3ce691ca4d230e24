//===- Storage.h - Where the field arrays of an alias class lie -------------*-
// C++ -*-===//

#ifndef BISHENG_PASSES_IPO_DATALAYOUT_STORAGE_H
#define BISHENG_PASSES_IPO_DATALAYOUT_STORAGE_H

#include "bisheng-passes/IPO/DataLayout/Plan.h"

#include "llvm/IR/IRBuilder.h"

namespace bisheng::ipo {

/// An empty function of ours, for the processor that \p Model is built for.
llvm::Function *makeRoutine(llvm::FunctionType *Type, const llvm::Twine &Name,
                            const llvm::Function &Model);

/// Rounds towards minus infinity.
llvm::Value *emitFloorDivision(llvm::IRBuilderBase &B, llvm::Value *Dividend,
                               int64_t Divisor);

/// What a handle comes to. See Plan.h.
struct Element {
  llvm::Value *Base, *Capacity, *Index;
};

/// All that differs from one scheme to another.
class Storage {
public:
  /// Replaces the alias class's globals, and each constant pointer by its
  /// handle.
  Storage(const AliasClass &F, const Layout &L, const PointsTo &Pointers);

  /// The distance from one element's handle to the next one's.
  int64_t handleStride() const {
    return L.How == Scheme::Tagged ? 1 : L.Strides.front();
  }
  bool isHandleAddressOf(unsigned FieldArray) const {
    return FieldArray == 0 && L.How != Scheme::Tagged;
  }

  Element decode(llvm::IRBuilderBase &B, llvm::Value *Handle) const;
  llvm::Value *partOf(llvm::IRBuilderBase &B, Element E,
                      unsigned FieldArray) const;

  /// Has the alias class's calls allocate and free the new layout.
  void rewriteHeapCalls();

private:
  class HeapRoutine;

  llvm::Constant *number(int64_t N) const {
    return llvm::ConstantInt::getSigned(Word, N);
  }
  int64_t slabSize() const {
    return SlabAlignment + sizeof(uint64_t) + FixedCapacity * L.totalStride();
  }
  llvm::GlobalVariable *makeGlobal(llvm::Type *T, const llvm::Twine &Name);
  llvm::GlobalVariable *makeState(llvm::Type *T, const llvm::Twine &Name);
  /// Makes the first field arrays for \p Count elements, among which each
  /// variable starts at the index that \p Starts gives.
  llvm::SmallVector<llvm::GlobalVariable *>
  makeFieldArrays(llvm::ArrayRef<MemoryObject> Variables,
                  llvm::ArrayRef<int64_t> Starts, int64_t Count);
  void moveVariables(llvm::ArrayRef<MemoryObject> Variables);
  void replaceVariable(llvm::Value &Variable, llvm::GlobalVariable &New,
                       int64_t FirstIndex);
  llvm::Value *capacityOfCode(llvm::IRBuilderBase &B, llvm::Value *Code) const;
  llvm::Value *spaced(llvm::IRBuilderBase &B, llvm::Value *Capacity) const;

  const AliasClass &F;
  const Layout &L;
  llvm::Module &M;
  llvm::IntegerType *Word;
  llvm::PointerType *Pointer;
  llvm::SmallVector<std::pair<llvm::CallBase *, LibraryCall>> HeapCalls;
  /// For Static, and for Growing the pointers to them.
  llvm::SmallVector<llvm::GlobalVariable *> FieldArrays;
  /// For Single. The capacity is for Growing and Pool too.
  llvm::GlobalVariable *BaseVariable = nullptr, *CapacityVariable = nullptr;
  int64_t FixedCapacity = 0;
  /// For Pool.
  int64_t SlabAlignment = 0;
  llvm::GlobalVariable *FreeNodes = nullptr, *NextNode = nullptr,
                       *EndOfSlab = nullptr, *Slabs = nullptr,
                       *LiveNodes = nullptr;
};

// A tagged handle is Base + Window / 4 + Index, with a code in bits 48 to 55.
// The code is a float of six and two bits that gives the capacity. Base is
// aligned to the window, a power of two above four times the capacity, so an
// index a little outside the array does no harm. One that may be further out
// is never taken apart: see isFirstElement().
inline constexpr unsigned CodeShift = 48, CodeMask = 0xFF, MantissaBits = 2;
inline constexpr unsigned WindowOverExponent = 4;

/// FieldArrays of a power of two would all fall into the same cache sets.
inline constexpr int64_t SpareElements = 80, CapacityMultiple = 16;

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DATALAYOUT_STORAGE_H
