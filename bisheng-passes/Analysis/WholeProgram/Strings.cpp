//===- Strings.cpp - How far string functions go --------------------------===//

#include "bisheng-passes/Analysis/WholeProgram/Strings.h"

#include "llvm/Analysis/MemoryBuiltins.h"

using namespace llvm;
using namespace bisheng;
using namespace bisheng::ipo;

namespace {

/// All lengths count the terminator, and are at most Unbounded.
class StringBounds {
public:
  StringBounds(const CallBase &Call, const LibraryCall &Known,
               const PointsTo &Pointers, FunctionAnalysisManager &FAM)
      : Call(Call), Known(Known), Pointers(Pointers), FAM(FAM),
        DL(Call.getDataLayout()) {}

  Reach read(const Use &Argument, const Place &P) const;
  Reach written(const Use &Argument, const Place &P) const;

private:
  Reach span(const Use &Argument, const Place &P, int64_t Length) const;
  int64_t limit() const;
  int64_t longestString(const Use &Argument) const;
  int64_t longestOutput() const;

  const CallBase &Call;
  const LibraryCall &Known;
  const PointsTo &Pointers;
  FunctionAnalysisManager &FAM;
  const DataLayout &DL;
};

} // namespace

Reach StringBounds::span(const Use &Argument, const Place &P,
                         int64_t Length) const {
  if (!P.isInArray())
    return {0, Length};
  Reach Start = reachOfBytes(
      Argument, ConstantInt::get(Type::getInt64Ty(Call.getContext()), 0), P,
      Pointers, FAM);
  return {Start.Begin, std::min(Start.End + Length, Unbounded)};
}

int64_t StringBounds::limit() const {
  if (!Known.Limit)
    return Unbounded;
  return computeConstantRange(Call.getArgOperand(*Known.Limit), false)
      .getUnsignedMax()
      .getLimitedValue(Unbounded);
}

Reach StringBounds::read(const Use &Argument, const Place &P) const {
  // The limit of snprintf is that of its output.
  Reach Found = span(Argument, P, Known.Format ? Unbounded : limit());
  if (int64_t Last = span(Argument, P, 0).End; Last != Unbounded)
    Found.End =
        std::min(Found.End,
                 Last + Pointers.distanceToZero(P.Object, P.Offset + Last) + 1);
  return Found;
}

int64_t StringBounds::longestString(const Use &Argument) const {
  if (!Argument->getType()->isPointerTy())
    return Unbounded;
  SmallVector<const Value *> Variables;
  getUnderlyingObjects(Argument, Variables);
  uint64_t ByVariable = 0;
  for (const Value *Variable : Variables) {
    uint64_t Size = 0;
    bool IsKnown = isa<GlobalVariable, AllocaInst>(Variable) &&
                   getObjectSize(Variable, Size, DL, nullptr);
    ByVariable = std::max<uint64_t>(ByVariable, IsKnown ? Size : Unbounded);
  }
  int64_t ByPlace = 0;
  for (const Place &P : Pointers.placesOf(Argument)) {
    const MemoryObject &O = Pointers.objects()[P.Object];
    ByPlace =
        std::max(ByPlace, P.isOutside() || O.Escape
                              ? Unbounded
                              : std::min(read(Argument, P).size(), O.Size));
  }
  return std::min<uint64_t>(ByVariable, ByPlace);
}

int64_t StringBounds::longestOutput() const {
  // With a sign or a prefix. Octal is the longest.
  constexpr int64_t IntDigits = 11, LongDigits = 23, LongestPrefix = 2;
  constexpr int64_t NullString = StringLiteral("(null)").size();
  StringRef Rest;
  if (!getConstantStringInfo(Call.getArgOperand(*Known.Format), Rest))
    return Unbounded;
  int64_t Length = 1;
  for (unsigned Next = *Known.Format + 1; !Rest.empty();) {
    if (!Rest.starts_with("%") || Rest.starts_with("%%")) {
      Rest = Rest.drop_front(Rest.starts_with("%%") ? 2 : 1);
      ++Length;
      continue;
    }
    Rest = Rest.drop_front().ltrim("#-+ ");
    auto Number = [&] {
      StringRef Digits = Rest.take_while(isDigit);
      Rest = Rest.drop_front(Digits.size());
      uint32_t Value = 0;
      return Digits.empty() || to_integer(Digits, Value, 10) ? Value
                                                             : Unbounded;
    };
    int64_t Width = Number();
    std::optional<int64_t> Precision;
    if (Rest.consume_front("."))
      Precision = Number();
    bool IsLong = Rest.find_first_of("ljzt") == 0;
    Rest = Rest.ltrim("hljzt");
    if (Rest.empty() || Next >= Call.arg_size())
      return Unbounded;
    int64_t Field = Unbounded;
    if (Rest.front() == 's')
      Field = std::min(
          std::max(longestString(Call.getArgOperandUse(Next)) - 1, NullString),
          Precision.value_or(Unbounded));
    else if (Rest.front() == 'c' && !IsLong)
      Field = 1;
    else if (StringRef("diouxX").contains(Rest.front()))
      Field = std::max(IsLong ? LongDigits : IntDigits + (Rest.front() == 'o'),
                       Precision.value_or(0) + LongestPrefix);
    if ((Length += std::max(Width, Field)) >= Unbounded)
      return Unbounded;
    Rest = Rest.drop_front();
    ++Next;
  }
  return Length;
}

Reach StringBounds::written(const Use &Argument, const Place &P) const {
  int64_t Length = Unbounded;
  if (Known.Writes == LibraryCall::Padded)
    Length = limit();
  else if (Known.Writes == LibraryCall::Terminated)
    Length = std::min(limit(), Known.Format
                                   ? longestOutput()
                                   : longestString(Call.getArgOperandUse(1)));
  return span(Argument, P, Length);
}

Reach ipo::reachOfString(const Use &Argument, const LibraryCall &Known,
                         const Place &P, const PointsTo &Pointers,
                         FunctionAnalysisManager &FAM) {
  StringBounds Bounds(*cast<CallBase>(Argument.getUser()), Known, Pointers,
                      FAM);
  return Known.writesThrough(Argument) ? Bounds.written(Argument, P)
                                       : Bounds.read(Argument, P);
}
