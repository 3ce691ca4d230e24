//===- Samples.h - From a profile to counts at addresses --------*- C++ -*-===//

#ifndef BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_SAMPLES_H
#define BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_SAMPLES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/tools/bisheng/Propeller/Binary.h"
#include "llvm/tools/bisheng/Propeller/Input.h"
#include <set>

namespace bisheng::propeller {

/// An address of the binary's code, or none for a place outside it.
using Place = std::optional<uint64_t>;

struct Branch {
  Place From, To;
};

/// What the profiles read so far come to.
struct Counts {
  using Pairs = llvm::DenseMap<std::pair<uint64_t, uint64_t>, uint64_t>;

  /// The samples that have no branch stack.
  llvm::DenseMap<uint64_t, uint64_t> Hits;
  /// Branches that were taken, and the straight runs between two of them.
  Pairs Jumps, Runs;
  /// The addresses of the samples that have one.
  llvm::DenseMap<uint64_t, uint64_t> StackHits;
  uint64_t Samples = 0, InBinary = 0, WithStacks = 0;
};

/// Part of a process's memory that holds part of a file.
struct Mapping {
  uint64_t Start = 0, Size = 0, Offset = 0;
};

/// Where each process has had the binary, and when. Changes have to be told in
/// the order of their times.
class AddressSpaces {
public:
  using Space = llvm::SmallVector<Mapping, 1>;

  /// A mapping that is not \p OfBinary still replaces what it overlaps.
  void map(uint32_t Process, uint64_t Time, Mapping Added, bool OfBinary);
  void fork(uint32_t Child, uint32_t Parent, uint64_t Time);
  void exec(uint32_t Process, uint64_t Time) { change(Process, Time, {}); }

  llvm::ArrayRef<Mapping> at(uint32_t Process, uint64_t Time) const;
  /// All that \p Process ever had, or that any process had.
  Space ever(std::optional<uint32_t> Process) const;

private:
  void change(uint32_t Process, uint64_t Time, Space Now);

  llvm::DenseMap<uint64_t, std::vector<std::pair<uint64_t, Space>>> Histories;
};

/// Takes in one profile, whatever its format.
class Recorder {
public:
  Recorder(const Binary &Labelled, Counts &Sum)
      : Labelled(Labelled), Sum(Sum) {}

  const Binary &Labelled;

  /// Says that the profile knows the file at \p Path by this hexadecimal ID.
  void noteBuildID(llvm::StringRef Path, llvm::StringRef BuildID);
  /// Whether the file that the profile calls \p Path is the binary. It goes by
  /// \p BuildID, or the noted one, or that of the file there now, or the name.
  bool isBinary(llvm::StringRef Path, llvm::StringRef BuildID = "");

  /// Whether \p Code, which is mapped from the package at \p Path under no name
  /// of its own, is the binary. If so, makes its offset the binary's.
  bool isPackaged(llvm::StringRef Path, Mapping &Code);

  Place placeOf(uint64_t Address, llvm::ArrayRef<Mapping> Space) const;
  /// \p Stack has the latest branch first.
  void add(Place Where, llvm::ArrayRef<Branch> Stack);

  /// Fails if the profile has no sample of the binary.
  llvm::Error finish(llvm::StringRef Profile) const;

private:
  bool hasBuildID(llvm::StringRef Path, llvm::StringRef BuildID);

  Counts &Sum;
  uint64_t SamplesBefore = Sum.Samples, InBinaryBefore = Sum.InBinary;
  llvm::StringMap<std::string> BuildIDs;
  llvm::StringMap<bool> Verdicts;
  /// Says how a file of the binary's name differs from it.
  std::string Namesake;
  bool IsUnverified = false;
  /// The packages and offsets of the code that was taken for the binary by its
  /// size.
  std::set<std::pair<std::string, uint64_t>> Guesses;
};

/// \p Path itself, or for the folder of "perf record --threads" and its main
/// file, that file and then the threads'.
std::vector<std::string> filesOfRecording(llvm::StringRef Path);

/// perf.data, from perf or hiperf. \p Parts hold more records, and no header.
llvm::Error readPerfData(Input &File, llvm::ArrayRef<std::string> Parts,
                         Recorder &Into);
/// The output of "perf script".
llvm::Error readPerfScript(Input &File, Recorder &Into);

/// Adds the profile at \p Path to \p Sum.
llvm::Error readProfile(llvm::StringRef Path, const Binary &Labelled,
                        Counts &Sum);

} // namespace bisheng::propeller

#endif // BISHENG_LLVM_TOOLS_BISHENG_PROPELLER_SAMPLES_H
