//===- Project.cpp - The builds that `bisheng optimize` compares ----------===//

#include "llvm/tools/bisheng/Builds/Project.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Threading.h"
#include "llvm/tools/bisheng/Builds/Builder.h"
#include "llvm/tools/bisheng/Builds/ProfileFolder.h"

using namespace llvm;
namespace stdfs = std::filesystem;

namespace bisheng {

/// The values of CMake's BISHENG_PROFILE.
static const char *nameOf(Variant Which) {
  static constexpr const char *Names[] = {"generate", "off", "label", "use"};
  return Names[to_underlying(Which)];
}

Path Project::copies(Variant Which) const {
  return work() / "binaries" / nameOf(Which);
}

Variables Project::environment(Variant Which) const {
  if (usesCMake())
    return buildEnvironment(Home, {}, {});
  // The project may already name the files of an earlier run.
  std::vector<std::string> Last = {"-fno-profile-use", "-fno-propeller"};
  if (Which == Variant::Plain)
    return buildEnvironment(Home, {}, Last);
  Last.push_back("-fprofile-root=" + Here.string());
  if (Which == Variant::Instrumented) {
    append_values(Last, "-fprofile-generate", "-fprofile-probes");
    return buildEnvironment(Home, {}, Last);
  }
  Last.push_back("-fprofile-use=" + profiles().string());
  if (Which == Variant::Labelled)
    Last.emplace_back("-fpropeller-label");
  else if (!layoutsIn(profiles()).empty())
    Last.push_back("-fpropeller-optimize=" + profiles().string());
  return buildEnvironment(Home, {"-flto=thin"}, Last);
}

Error Project::configure(Variant Which) const {
  Process CMake{{"cmake", "-S", CMakeSource.string(), "-B", Output.string()},
                Here,
                environment(Which)};
  auto Cache = expectedToOptional(readFile(Output / "CMakeCache.txt"));
  if (!Cache || (*Cache)->getBuffer().contains("CMAKE_BUILD_TYPE:STRING=\n"))
    CMake.Words.emplace_back("-DCMAKE_BUILD_TYPE=Release");
  append_range(CMake.Words, CMakeArguments);
  CMake.Words.push_back("-DCMAKE_PROJECT_INCLUDE=" +
                        (Home / "share/bisheng/Optimize.cmake").string());
  CMake.Words.push_back(std::string("-DBISHENG_PROFILE=") + nameOf(Which));
  return CMake.run(log());
}

Error Project::clean(bool MayFail) const {
  Process Cleaning =
      usesCMake()
          ? Process{{"cmake", "--build", Output.string(), "--target", "clean"}}
          : Process::shell(CleanCommand, Here);
  Cleaning.Environment = environment(Variant::Plain);
  return MayFail ? Cleaning.status(log()).takeError() : Cleaning.run(log());
}

Error Project::build(Variant Which, const std::string &Key) const {
  // It names the build that the tree holds, and is as old as that.
  Path Stamp = work() / "tree";
  auto Held = expectedToOptional(readFile(Stamp));
  bool IsBegun = Held && (*Held)->getBuffer() == Key;
  // Another variant's binaries may stand in the tree, and seem up to date.
  if (Error E = IsBegun ? restore(Which) : removeTree(copies(Which)))
    return E;
  if (Error E = usesCMake() ? configure(Which) : Error::success())
    return E;
  if (!IsBegun) {
    // There may be nothing to clean yet.
    if (Error E = clean(/*MayFail=*/!Held))
      return E;
    if (Error E = replaceFile(Stamp, Key))
      return E;
  }
  Process Building = Process::shell(BuildCommand, Here, environment(Which));
  if (usesCMake())
    Building.Words = {"cmake", "--build", Output.string(), "--parallel",
                      utostr(hardware_concurrency().compute_thread_count())};
  if (Error E = Building.run(log()))
    return E;
  return keepBinaries(Which, Stamp);
}

static bool isBinary(const Path &File) {
  file_magic Magic;
  return !identify_magic(File.string(), Magic) &&
         (Magic == file_magic::elf_executable ||
          Magic == file_magic::elf_shared_object);
}

static bool hasCounters(const Path &Binary) {
  auto File =
      expectedToOptional(object::ObjectFile::createObjectFile(Binary.string()));
  return File &&
         any_of(File->getBinary()->sections(), [](object::SectionRef Section) {
           return expectedToOptional(Section.getName()) == "__llvm_prf_cnts";
         });
}

Error Project::keepBinaries(Variant Which, const Path &Stamp) const {
  std::error_code EC;
  stdfs::file_time_type Start = stdfs::last_write_time(Stamp, EC);
  bool HasAny = false, IsCounted = false;
  for (stdfs::recursive_directory_iterator
           It(tree(), stdfs::directory_options::skip_permission_denied, EC),
       End;
       !EC && It != End; It.increment(EC)) {
    const Path &File = It->path();
    if (is_contained<ArrayRef<Path>>({work().filename(), "CMakeFiles", ".git"},
                                     File.filename()))
      It.disable_recursion_pending();
    std::error_code Ignored;
    if (isLink(File) || !isFile(File) ||
        stdfs::last_write_time(File, Ignored) < Start || !isBinary(File))
      continue;
    HasAny = true;
    IsCounted |= hasCounters(File);
    if (Error E = replaceWithCopy(
            copies(Which) / File.lexically_relative(tree()), File))
      return E;
  }
  if (EC)
    return checked(EC, "list", tree());
  if (HasAny && IsCounted == (Which == Variant::Instrumented))
    return Error::success();
  // The next attempt has to start clean.
  if (Error E = replaceFile(Stamp, ""))
    return E;
  if (!HasAny)
    return failure("the build made no program or shared library under {0}. {1}",
                   tree(), BuildAdvice);
  return failure("the build {0}. {1}",
                 IsCounted ? "is still instrumented" : "was not instrumented",
                 BuildAdvice);
}

Expected<std::vector<Path>> Project::binaries(Variant Which) const {
  if (!isFolder(copies(Which)))
    return std::vector<Path>();
  Expected<std::vector<Path>> Found = listTree(copies(Which));
  if (Found)
    erase_if(*Found,
             [&](const Path &Each) { return !isFile(copies(Which) / Each); });
  return Found;
}

Error Project::restore(Variant Which) const {
  Expected<std::vector<Path>> Files = binaries(Which);
  if (!Files)
    return Files.takeError();
  for (const Path &File : *Files)
    if (Error E = replaceWithCopy(tree() / File, copies(Which) / File))
      return E;
  return Error::success();
}

/// Fills \p View with links to what is in \p Upper, and then to what is only in
/// \p Lower.
static Error overlay(const Path &View, const Path &Upper, const Path &Lower) {
  std::error_code EC;
  stdfs::create_directory(View, EC);
  for (const Path &Layer : {Upper, Lower})
    for (stdfs::directory_iterator It(Layer, EC), End; !EC && It != End;
         It.increment(EC)) {
      Path Name = It->path().filename();
      if (isPresent(View / Name))
        continue;
      if (Upper != Lower && !isLink(Upper / Name) && isFolder(Upper / Name) &&
          isFolder(Lower / Name)) {
        if (Error E = overlay(View / Name, Upper / Name, Lower / Name))
          return E;
      } else if (stdfs::create_symlink(It->path(), View / Name, EC); EC) {
        break;
      }
    }
  return checked(EC, "make", View);
}

Expected<Process> Project::prepare(Variant Which,
                                   const std::string &Command) const {
  if (Error E = restore(Which))
    return E;
  // The command may run make.
  Process Run = Process::shell(Command, Here, environment(Which));
  if (!usesCMake() || Here == Output)
    return Run;
  Run.Folder = work() / "run";
  if (Error E = removeTree(Run.Folder))
    return E;
  if (Error E = overlay(Run.Folder, Output, Here))
    return E;
  return Run;
}

} // namespace bisheng
