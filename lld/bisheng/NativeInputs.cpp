//===- NativeInputs.cpp - Compiles a link's bitcode for GNU ld ------------===//

#include "lld/bisheng/NativeInputs.h"
#include "bisheng-passes/Support/Files.h"
#include "lld/bisheng/Objects.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/bisheng/Ipo/Report.h"

using namespace llvm;
using namespace bisheng;

static bool isBitcode(MemoryBufferRef File) {
  return identify_magic(File.getBuffer()) == file_magic::bitcode;
}

NativeInputs::~NativeInputs() {
  if (!Folder.empty())
    consumeError(errorCodeToError(sys::fs::remove_directories(Folder)));
}

Expected<std::string> NativeInputs::newPath(StringRef Name) {
  if (Folder.empty())
    if (std::error_code Code =
            sys::fs::createUniqueDirectory("bisheng-link", Folder))
      return createFileError(Folder, Code);
  // Scripts and --exclude-libs go by a file's name.
  std::string Path = (Folder + "/" + Twine(PathCount++)).str();
  if (std::error_code Code = sys::fs::create_directory(Path))
    return createFileError(Path, Code);
  Path += "/" + sys::path::filename(Name).str();
  sys::RemoveFileOnSignal(Path);
  return Path;
}

void NativeInputs::takeOptions() {
  for (size_t I = 1; I < Line.size(); ++I) {
    StringRef Name = withoutDashes(Line[I]);
    size_t Count = 1 + (I + 1 < Line.size() &&
                        is_contained({"m", "mllvm", "plugin-opt"}, Name));
    bool IsShared = Name == "m" || Name == "fatal-warnings";
    bool IsLto =
        any_of(ArrayRef<StringRef>{"plugin-opt", "lto-", "thinlto-", "mllvm",
                                   "fat-lto-objects", "load-pass-plugin="},
               [&](StringRef Start) { return Name.starts_with(Start); });
    // "-lto-x" names a library.
    if (!IsShared && (!IsLto || StringRef(Line[I]).starts_with("-lto-")))
      continue;
    LtoOptions.append(Line.begin() + I, Line.begin() + I + Count);
    if (IsLto)
      std::fill_n(Line.begin() + I, Count, nullptr);
    I += Count - 1;
  }
  if (Found.WantsCounters)
    LtoOptions.push_back("--lto-cs-profile-generate");
  append_range(LtoOptions, Ours.forwardedTo(Program::Linker));
  LtoOptions.append({"--no-gnu-ld", "-opt-report-append"});
}

Expected<std::string>
NativeInputs::compileObjects(ArrayRef<std::string> Paths) {
  Expected<std::string> Output = newPath(Paths.front());
  if (!Output)
    return Output;
  SmallVector<StringRef> Command = {"ld.lld", "-r", "-o", *Output};
  Command.append(LtoOptions);
  append_range(Command, Paths);
  if (sys::ExecuteAndWait(sys::fs::getMainExecutable(nullptr, nullptr),
                          Command))
    return createStringError("cannot compile " + Paths.front() + " for GNU ld");
  return Output;
}

Expected<std::string> NativeInputs::compileArchive(StringRef Path) {
  std::vector<NewArchiveMember> Members;
  forEachObjectAt(Path, [&](MemoryBufferRef Member) {
    NewArchiveMember &Added = Members.emplace_back();
    Added.Buf = MemoryBuffer::getMemBufferCopy(Member.getBuffer());
    Added.MemberName =
        Inputs.Saver.save(sys::path::filename(Member.getBufferIdentifier()));
  });
  for (NewArchiveMember &Member : Members) {
    if (!isBitcode(*Member.Buf))
      continue;
    Expected<std::string> Bitcode = newPath(Member.MemberName);
    if (!Bitcode)
      return Bitcode;
    if (Error E = writeBytes(*Bitcode, Member.Buf->getBuffer()))
      return E;
    Expected<std::string> Object = compileObjects(*Bitcode);
    if (!Object)
      return Object;
    auto Code = MemoryBuffer::getFile(*Object);
    if (!Code)
      return createFileError(*Object, Code.getError());
    Member.Buf = std::move(*Code);
  }
  Expected<std::string> Output = newPath(Path);
  if (!Output)
    return Output;
  if (Error E = writeArchive(*Output, Members, SymtabWritingMode::NormalSymtab,
                             object::Archive::K_GNU, /*Deterministic=*/true,
                             /*Thin=*/false))
    return E;
  return Output;
}

Expected<SmallVector<const char *>> NativeInputs::compile() {
  if (Error E = ipo::openReport(Ours.Ipo))
    return E;
  Line = Inputs.Args;
  takeOptions();
  // These act on references between objects, or on objects by name.
  bool KeepsObjectsApart =
      Inputs.hasOption({"wrap", "defsym", "allow-multiple-definition"}) ||
      is_contained(Inputs.Keywords, "muldefs") || !Inputs.Scripts.empty();

  std::vector<std::string> Together;
  size_t PlaceOfTogether = 0;
  StringMap<const char *> Compiled;
  for (const auto &[Index, Count, Path] : Inputs.Places) {
    bool HasBitcode = false, IsLoose = false;
    forEachObjectAt(Path, [&, &Path = Path](MemoryBufferRef Object) {
      HasBitcode |= isBitcode(Object);
      IsLoose = Object.getBufferIdentifier() == Path;
    });
    if (!HasBitcode)
      continue;
    std::fill_n(Line.begin() + Index, Count, nullptr);
    if (IsLoose && !KeepsObjectsApart) {
      PlaceOfTogether = Together.empty() ? Index : PlaceOfTogether;
      Together.push_back(Path);
      continue;
    }
    if (!Compiled.contains(Path)) {
      Expected<std::string> Native =
          IsLoose ? compileObjects(Path) : compileArchive(Path);
      if (!Native)
        return Native.takeError();
      Compiled[Path] = Inputs.Saver.save(*Native).data();
    }
    Line[Index] = Compiled[Path];
  }
  if (!Together.empty()) {
    Expected<std::string> Native = compileObjects(Together);
    if (!Native)
      return Native.takeError();
    Line[PlaceOfTogether] = Inputs.Saver.save(*Native).data();
  }
  erase(Line, nullptr);
  return Line;
}
