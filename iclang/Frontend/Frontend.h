//===- Frontend.h - The ways in which IClang runs Clang ---------*- C++ -*-===//

#ifndef BISHENG_ICLANG_FRONTEND_FRONTEND_H
#define BISHENG_ICLANG_FRONTEND_FRONTEND_H

#include "iclang/Facts.h"
#include "iclang/Headers/HeaderOutline.h"
#include "iclang/Snapshot.h"

namespace clang {
class CompilerInvocation;
class DiagnosticsEngine;
class LangOptions;
} // namespace clang

namespace bisheng::iclang {

class Plan;

/// The directives that open the main file, up to its last leading #include.
struct PreambleText {
  /// Zero if there is nothing to precompile.
  uint32_t Size = 0;
  /// Of the directives alone, and of every byte.
  Hash Meaning = 0, Bytes = 0;
};

PreambleText findPreamble(llvm::StringRef Source,
                          const clang::LangOptions &Language);

/// One of the pragmas that make the use of a macro give a warning.
struct MacroAnnotation {
  enum Kinds : uint8_t { Deprecated, Restricted, Final };
  Kinds Kind;
  std::string Macro, Message;
  uint32_t Location;

  auto fields() { return std::tie(Kind, Macro, Message, Location); }
};

/// What a precompiled preamble does not hold itself.
struct Preamble {
  PreambleText Text;
  /// False if precompiling would change what the headers mean.
  bool IsUsable = false;
  std::string Messages;
  unsigned Warnings = 0;
  /// Where the last message was, since the next may leave out its #include
  /// lines.
  uint32_t LastLocation = 0;
  std::vector<MacroAnnotation> Annotations;
  /// The text in "<scratch space>", whose line numbers some notes show.
  std::string Scratch;
  std::vector<std::string> Dependencies;
  /// The files that it read, spelled as they were found.
  std::vector<std::string> Files;
  /// The IDs of the private fields that nothing has used yet.
  std::vector<uint64_t> UnusedFields;
  /// The IDs of the variables that are initialized when the program starts.
  std::vector<uint64_t> Initialized;

  auto fields() {
    return std::tie(Text, IsUsable, Messages, Warnings, LastLocation,
                    Annotations, Scratch, Dependencies, Files, UnusedFields,
                    Initialized);
  }
};

struct Job {
  const clang::CompilerInvocation &Invocation;
  /// Applies the defaults that the invocation does not hold.
  llvm::function_ref<void(clang::DiagnosticsEngine &)> SetUpDiagnostics;
  llvm::IntrusiveRefCntPtr<Snapshot> Files;
  llvm::StringRef SourcePath, Source, OutputPath;
  PreambleText Leading;
  /// Null if the whole file is to be parsed.
  const Preamble *Headers = nullptr;
  std::string PrecompiledPath;
  /// Dictates which callees each function assumes not to throw.
  const Facts *Audited = nullptr;
  /// The bodies in system headers that are not to be parsed.
  llvm::ArrayRef<Hash> UnusedBodies = {};
};

/// Precompiles J.Leading into \p Image. An error, which the rest of the file
/// may yet put right, makes them unusable.
Preamble precompile(const Job &J, llvm::SmallVectorImpl<char> &Image);

struct Preprocessed {
  std::vector<Token> Tokens;
  /// These two are empty if the leading headers are precompiled.
  HeaderOutline Headers;
  HeaderSpelling Spelling;
  /// The files that are included below those.
  std::vector<Input> LateFiles;
  bool HasMessages = false;
  /// Why nothing can be reused, if so.
  std::string Obstacle;
  /// Writes the dependency file, if one is wanted. Returns false on an error.
  std::function<bool()> WriteDependencies;
};

Preprocessed preprocess(const Job &J);

struct Compiled {
  bool Succeeded = false;
  llvm::SmallString<0> Object;
  /// What to print.
  std::string Messages;
  /// The messages may show a line of the preamble.
  bool CitesHeaders = false;
  Facts Found;
};

/// Compiles the whole file, and fills in \p Text on the way.
Compiled compile(const Job &J, Preprocessed &Text);
/// Compiles what \p Reuse does not leave to the old objects. Unless the leading
/// headers are precompiled, scans them for \p Headers.
Compiled compile(const Job &J, const Plan &Reuse, HeaderOutline &Headers);

/// What parsing one header, with nothing before or after it, has shown.
struct HeaderCheck {
  std::vector<Input> Inputs;
  /// It gave no message, and instantiated nothing that has a side effect.
  bool IsClean = false;
  HeaderOutline Outline;

  auto fields() { return std::tie(Inputs, IsClean, Outline); }
};

HeaderCheck checkHeader(const Job &J, llvm::StringRef Path);

} // namespace bisheng::iclang

#endif // BISHENG_ICLANG_FRONTEND_FRONTEND_H
