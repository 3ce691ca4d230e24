//===- Records.h - What the front end knows of each structure ---*- C++ -*-===//
//
// Optimized IR shows no fields. These descriptions name them in remarks, and
// say which structures the source pins to their declared layout. They travel in
// named metadata whose name holds a version; other versions are ignored.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_RECORDS_H
#define BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_RECORDS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Instruction;
class Module;
class StructType;
} // namespace llvm

namespace bisheng::ipo {

enum class Obstacle {
#define BISHENG_OBSTACLE(Id, Message) Id,
#include "bisheng-passes/Support/Refusals.def"
};

llvm::StringRef nameOf(Obstacle What);
llvm::StringRef messageOf(Obstacle What);

struct Record {
  /// Those of nested structures and of bases are listed one by one.
  struct Field {
    std::string Name;
    int64_t Begin, End;
  };

  std::string Name, File;
  unsigned Line = 0;
  int64_t Size = 0;
  std::vector<Field> Fields;
  std::optional<Obstacle> Pin;
  /// As "file:line".
  std::string PinnedAt;
  /// Known in the compile alone, and only if the code has need of it.
  llvm::StructType *Type = nullptr;
};

/// Stores \p Records in \p M, which is not yet optimized.
void writeRecords(llvm::Module &M, llvm::ArrayRef<Record> Records);

/// The records of all the files in a module, each once.
class RecordTable {
public:
  explicit RecordTable(const llvm::Module &M);

  llvm::ArrayRef<Record> all() const { return Records; }

  /// Those whose fields the source names where \p I comes from.
  llvm::SmallVector<const Record *> usedAt(const llvm::Instruction &I) const;

private:
  std::vector<Record> Records;
  llvm::DenseMap<uint64_t, llvm::SmallSetVector<unsigned, 1>> ByPosition;
};

/// Whether \p M was compiled with -ip or -ipo, in whole or in part.
bool hasRecords(const llvm::Module &M);

/// Takes the records out of \p M.
void dropRecords(llvm::Module &M);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_ANALYSIS_WHOLEPROGRAM_RECORDS_H
