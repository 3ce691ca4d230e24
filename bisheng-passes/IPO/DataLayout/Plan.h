//===- Plan.h - The new layout of an alias class ----------------------*- C++
//-*-===//
//
// The bytes of an element fall into *atoms*, which no access or plain pointer
// crosses. Each atom that is ever read goes to one *field array*: an array with
// a part of every element. Part I of field array P lies at
//
//   Base + Capacity * (the strides of the field arrays before P) + I *
//   Strides[P]
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PASSES_IPO_DATALAYOUT_PLAN_H
#define BISHENG_PASSES_IPO_DATALAYOUT_PLAN_H

#include "bisheng-passes/IPO/DataLayout/Footprint.h"
#include "bisheng-passes/Support/Switches.h"

namespace bisheng::ipo {

struct Atom {
  /// In the declared layout.
  int64_t Begin, End;
  int64_t Alignment;
  unsigned FieldArray = 0;
  int64_t Offset = 0;

  int64_t size() const { return End - Begin; }
};

/// How a handle leads to Base, Capacity and I. Except in Tagged, it is the
/// address of the element's part of the first field array.
enum class Scheme {
  /// There is one field array.
  InPlace,
  /// The objects are globals or are made once, and each field array is a
  /// global.
  Static,
  /// There is one allocation in a process, which two globals describe.
  Single,
  /// There is one array, which realloc resizes. Each field array is a block of
  /// its
  /// own
  /// that a global points to, so that none has to be copied.
  Growing,
  /// The handle holds all three, the capacity in bits that no address uses.
  Tagged,
  /// Nodes come from slabs of a fixed capacity, aligned to a power of two.
  Pool
};

struct Layout {
  Transformation What;
  Scheme How = Scheme::InPlace;
  /// In declared order. Bytes that are in none are dropped.
  std::vector<Atom> Atoms;
  llvm::SmallVector<int64_t> Strides;

  const Atom *atomAt(int64_t Offset) const;
  /// How many declared bytes from \p Offset on share its fate.
  int64_t runAt(int64_t Offset, int64_t ElementSize) const;
  /// The strides of the field arrays before \p FieldArray, added up.
  int64_t bytesBefore(unsigned FieldArray) const;
  int64_t totalStride() const { return bytesBefore(Strides.size()); }
};

/// What the planners may consult.
struct PlanningContext {
  const PointsTo &Pointers;
  Calls &Graph;
  llvm::FunctionAnalysisManager &FAM;
  const RecordTable &Table;
  const Footprint &Memory;
};

using PlanList = llvm::ArrayRef<std::pair<AliasClass *, Layout>>;

/// Whether the bytes of \p C are known before the link.
bool isPlainData(const llvm::Constant &C);

/// Whether \p Handle is null or stands for the first element of a block. Any
/// other may be too far outside its block for Scheme::Tagged to take apart.
bool isFirstElement(const llvm::Value &Handle, const PointsTo &Pointers);

/// Whether a test has asked for every change that is legal.
bool ignoresLayoutCosts();

/// Returns nothing, and sets F.Stop, if the declared layout is to stay.
std::optional<Layout> planLayout(AliasClass &F, PlanningContext Context);

/// Sorts the atoms into field arrays by L.How, and returns whether that pays.
bool arrangeFields(const AliasClass &F, Layout &L, PlanningContext Context);

/// The bytes to add to each row, or 0.
int64_t paddingFor(const AliasClass &F, PlanningContext Context);

/// Makes the planned changes. Context.Pointers is out of date afterwards.
void applyLayouts(llvm::Module &M, PlanList Plans, const AliasClasses &All,
                  PlanningContext Context);

/// What redirecting \p O may cost each time it runs, in the unit of Costs.cpp.
double costOfOverrun(const Edits::Overrun &O, int64_t RowSize,
                     llvm::FunctionAnalysisManager &FAM);

/// Sends each overrun to the right row, once the rows are padded. The analyses
/// are out of date afterwards.
void redirectOverruns(PlanList Plans, llvm::FunctionAnalysisManager &FAM);

/// Makes a debugger show nothing where it would show something wrong.
void hideFromDebugger(llvm::Module &M, PlanList Plans, const AliasClasses &All,
                      PlanningContext Context);

} // namespace bisheng::ipo

#endif // BISHENG_PASSES_IPO_DATALAYOUT_PLAN_H
