//===- Records.cpp - What the front end knows of each structure -----------===//
//
// A record is tied to code by the source positions at which its fields are
// used, since those are all that survives optimization:
//
//   !{name, file, line, size, pin, pinned at, [positions], !{field}...}
//
// A field is !{name, begin, end, unused}.
//
//===----------------------------------------------------------------------===//

#include "bisheng-passes/Analysis/WholeProgram/Records.h"
#include "bisheng-passes/Analysis/WholeProgram/Marks.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/DJB.h"

#include <map>

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

static constexpr StringLiteral TableName = "bisheng.records.v1";

static constexpr std::pair<StringLiteral, StringLiteral> ObstacleTexts[] = {
#define BISHENG_OBSTACLE(Id, Message) {#Id, Message},
#include "bisheng-passes/Support/Refusals.def"
};

StringRef ipo::nameOf(Obstacle What) {
  return ObstacleTexts[to_underlying(What)].first;
}

StringRef ipo::messageOf(Obstacle What) {
  return ObstacleTexts[to_underlying(What)].second;
}

static std::optional<Obstacle> obstacleNamed(StringRef Name) {
  for (auto [Index, Texts] : enumerate(ObstacleTexts))
    if (Texts.first == Name)
      return static_cast<Obstacle>(Index);
  return std::nullopt;
}

static uint32_t positionOf(const DILocation &At) {
  constexpr unsigned ColumnBits = 10;
  return djbHash(At.getScope()->getSubprogram()->getName(),
                 (At.getLine() << ColumnBits) + At.getColumn());
}

static void notePositions(const Instruction &Address,
                          SetVector<uint32_t> &Positions) {
  for (const User *U : Address.users()) {
    const auto *I = cast<Instruction>(U);
    if (isa<GetElementPtrInst>(I))
      notePositions(*I, Positions);
    else if (const DILocation *At = I->getDebugLoc())
      Positions.insert(positionOf(*At));
  }
}

/// In p->inner.x, only the outer structure counts as used. In p->table[i].x,
/// both do.
static bool isInsideRecord(const GetElementPtrInst &Field) {
  for (const Value *V = Field.getPointerOperand();
       const auto *Outer = dyn_cast<GetElementPtrInst>(V);
       V = Outer->getPointerOperand()) {
    if (isTable(Outer->getSourceElementType(), Field.getDataLayout()))
      return false;
    if (Outer->getSourceElementType()->isStructTy() &&
        Outer->getNumIndices() > 1)
      return true;
  }
  return false;
}

void ipo::writeRecords(Module &M, ArrayRef<Record> Records) {
  DenseMap<Type *, SetVector<uint32_t>> Positions;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Field = dyn_cast<GetElementPtrInst>(&I);
          Field && Field->getSourceElementType()->isStructTy() &&
          !isInsideRecord(*Field))
        notePositions(I, Positions[Field->getSourceElementType()]);

  LLVMContext &Context = M.getContext();
  auto Text = [&](StringRef S) { return MDString::get(Context, S); };
  auto Number = [&](int64_t N) {
    return ConstantAsMetadata::get(
        ConstantInt::getSigned(Type::getInt64Ty(Context), N));
  };
  NamedMDNode *Table = M.getOrInsertNamedMetadata(TableName);
  for (const Record &R : Records) {
    ArrayRef<uint32_t> Used = Positions[R.Type].getArrayRef();
    if (Used.empty() && !R.Pin)
      continue;
    SmallVector<Metadata *> Parts = {
        Text(R.Name),
        Text(R.File),
        Number(R.Line),
        Number(R.Size),
        Text(R.Pin ? nameOf(*R.Pin) : ""),
        Text(R.PinnedAt),
        ConstantAsMetadata::get(ConstantDataArray::get(Context, Used))};
    for (const Record::Field &F : R.Fields)
      Parts.push_back(MDNode::get(
          Context, {Text(F.Name), Number(F.Begin), Number(F.End), Number(0)}));
    Table->addOperand(MDNode::get(Context, Parts));
  }
}

static std::string textAt(const MDNode &Node, unsigned Index) {
  return cast<MDString>(Node.getOperand(Index))->getString().str();
}

static int64_t numberAt(const MDNode &Node, unsigned Index) {
  return mdconst::extract<ConstantInt>(Node.getOperand(Index))->getSExtValue();
}

RecordTable::RecordTable(const Module &M) {
  enum { Name, File, Line, Size, Pin, PinnedAt, Positions, FirstField };
  const NamedMDNode *Table = M.getNamedMetadata(TableName);
  if (!Table)
    return;
  // A header goes by several paths, so the file's folder is no part of the key.
  std::map<std::tuple<std::string, std::string, int64_t, int64_t>, unsigned>
      Known;
  for (const MDNode *Node : Table->operands()) {
    auto [Entry, IsNew] = Known.try_emplace(
        {textAt(*Node, Name), sys::path::filename(textAt(*Node, File)).str(),
         numberAt(*Node, Line), numberAt(*Node, Size)},
        Records.size());
    if (IsNew) {
      Record &R = Records.emplace_back();
      std::tie(R.Name, std::ignore, R.Line, R.Size) = Entry->first;
      R.File = textAt(*Node, File);
      for (const Metadata *Part : drop_begin(Node->operands(), FirstField)) {
        const auto &F = *cast<MDNode>(Part);
        R.Fields.push_back({textAt(F, 0), numberAt(F, 1), numberAt(F, 2)});
      }
    }
    if (Record &R = Records[Entry->second]; !R.Pin) {
      R.Pin = obstacleNamed(textAt(*Node, Pin));
      R.PinnedAt = textAt(*Node, PinnedAt);
    }
    if (const auto *Used = mdconst::dyn_extract<ConstantDataArray>(
            Node->getOperand(Positions)))
      for (uint64_t I : seq(Used->getNumElements()))
        ByPosition[Used->getElementAsInteger(I)].insert(Entry->second);
  }
}

SmallVector<const Record *> RecordTable::usedAt(const Instruction &I) const {
  SmallVector<const Record *> Used;
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
    if (auto Found = ByPosition.find(positionOf(*At));
        Found != ByPosition.end())
      for (unsigned Index : Found->second)
        if (!is_contained(Used, &Records[Index]))
          Used.push_back(&Records[Index]);
  return Used;
}

bool ipo::hasRecords(const Module &M) { return M.getNamedMetadata(TableName); }

void ipo::dropRecords(Module &M) {
  if (NamedMDNode *Table = M.getNamedMetadata(TableName))
    Table->eraseFromParent();
}
