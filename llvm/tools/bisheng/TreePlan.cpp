//===- TreePlan.cpp - The SDK's toolchain with ours laid over it ----------===//

#include "llvm/tools/bisheng/TreePlan.h"
#include "host/Host.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
namespace stdfs = std::filesystem;

namespace bisheng {

/// Lists the package's files, since its folder may hold others as well.
static constexpr const char *Manifest = "share/bisheng/files.txt";

static bool isInside(const Path &Relative) {
  return Relative.is_relative() && !Relative.empty() &&
         *Relative.lexically_normal().begin() != "..";
}

Error TreePlan::add(const Path &Root, const Path &Name, bool Ours) {
  Path Source = Root / Name;
  Entry New{Entry::Kind::Folder, Source, 0, Ours};
  std::error_code EC;
  if (host::IsWindows && isLink(Source) && !isFile(Source))
    return failure("{0} is a link to a folder, which cannot be copied here",
                   Source);
  if (!host::IsWindows && isLink(Source)) {
    New.What = Entry::Kind::Link;
    New.Source = stdfs::read_symlink(Source, EC);
    // A link that goes by way of the tree's name or place would not move with
    // it. Aim it within the tree, or else take what it leads to.
    if (!EC && !isInside(Name.parent_path() / New.Source) &&
        sys::fs::exists(Source.string())) {
      Path Target = stdfs::canonical(Source, EC);
      if (isInside(Target.lexically_relative(Root)))
        New.Source = Target.lexically_relative(Source.parent_path());
      else
        New = {isFile(Target) ? Entry::Kind::File : Entry::Kind::Link, Target,
               0, Ours};
    }
  } else if (!isFolder(Source)) {
    New.What = Entry::Kind::File;
  }
  if (!EC && New.What == Entry::Kind::File)
    New.Size = stdfs::file_size(New.Source, EC);
  if (EC)
    return checked(EC, "read", Source);

  // Whatever was planned in this entry's way gives way.
  auto Next = std::next(Entries.insert_or_assign(Name, New).first);
  while (New.What != Entry::Kind::Folder && Next != Entries.end() &&
         isInside(Next->first.lexically_relative(Name)))
    Next = Entries.erase(Next);
  for (Path Parent = Name.parent_path(); !Parent.empty();
       Parent = Parent.parent_path())
    Entries[Parent] = {Entry::Kind::Folder, {}, 0, Ours};
  return Error::success();
}

Error TreePlan::addSdk(const Path &Root) {
  auto Earlier = Record::read(Root);
  if (!Earlier)
    return Earlier.takeError();
  auto Names = listTree(Root);
  if (!Names)
    return Names.takeError();
  for (const Path &Name : *Names) {
    // Folders come with their files, so those of an earlier release go.
    bool IsFolder = !isLink(Root / Name) && isFolder(Root / Name);
    if (IsFolder || Name == Record::FileName ||
        (*Earlier && (*Earlier)->isOurs(Root, Name)))
      continue;
    if (Error E = add(Root, Name, /*Ours=*/false))
      return E;
  }
  return Error::success();
}

Error TreePlan::addPackage(const Path &Root) {
  auto List = readFile(Root / Manifest);
  if (!List)
    return joinErrors(List.takeError(),
                      failure("run the bisheng in a complete package's bin/"));
  for (StringRef Line : split((*List)->getBuffer().trim(), '\n')) {
    if (!isInside(Line.str()))
      return failure("{0} names a file outside the package: '{1}'",
                     Root / Manifest, Line);
    if (Error E = add(Root, Line.str(), /*Ours=*/true))
      return E;
  }
  return Error::success();
}

Expected<TreePlan> TreePlan::make(const Path &SdkToolchain,
                                  const Path &Package) {
  std::error_code EC;
  Path SdkRoot = stdfs::canonical(SdkToolchain, EC);
  if (EC)
    return checked(EC, "open", SdkToolchain);
  TreePlan Plan;
  if (Error E = Plan.addSdk(SdkRoot))
    return E;
  if (Error E = Plan.addPackage(Package))
    return E;
  return Plan;
}

Expected<std::string> TreePlan::write(const Entry &E, const Path &To) {
  std::error_code EC;
  if (E.What == Entry::Kind::Link) {
    stdfs::create_symlink(E.Source, To, EC);
    if (EC)
      return checked(EC, "create", To);
    return fingerprintOfLink(E.Source);
  }
  auto Buffer = readFile(E.Source);
  if (!Buffer)
    return Buffer.takeError();
  StringRef Contents = (*Buffer)->getBuffer();
  stdfs::perms Mode = stdfs::status(E.Source, EC).permissions();
  if (EC)
    return checked(EC, "read", E.Source);
  if (Error Err =
          writeNewFile(To, Contents, unsigned(Mode & stdfs::perms::all)))
    return Err;
  return fingerprintOfContents(Contents);
}

static uint64_t megabytes(uint64_t Bytes) { return divideCeil(Bytes, 1000000); }

/// Rewrites one line on a terminal, and gives a log a line for each quarter.
static void showProgress(uint64_t Before, uint64_t After, uint64_t Total) {
  bool Terminal = errs().is_displayed();
  uint64_t Steps = Terminal ? 100 : 4;
  if (Before == After || Before * Steps / Total == After * Steps / Total)
    return;
  errs() << formatv("Copying {0} MB: {1}%{2}", megabytes(Total),
                    After * 100 / Total,
                    Terminal && After < Total ? '\r' : '\n');
}

Expected<Record> TreePlan::write(const Path &Tree) const {
  uint64_t Total = 0;
  for (const auto &[Name, E] : Entries)
    Total += E.Size;
  // Some file systems report no size at all.
  auto Space = sys::fs::disk_space(Tree.parent_path().string());
  if (Space && Space->capacity != 0 && Space->free < Total)
    return failure("{0} has {1} MB free, and the install needs {2} MB",
                   Tree.parent_path(), megabytes(Space->free),
                   megabytes(Total));

  auto CreateFolder = [](const Path &Folder) {
    std::error_code EC;
    stdfs::create_directory(Folder, EC);
    return checked(EC, "create", Folder);
  };
  if (Error Err = CreateFolder(Tree))
    return Err;
  Record Written;
  uint64_t Done = 0;
  for (const auto &[Name, E] : Entries) {
    if (E.What == Entry::Kind::Folder) {
      if (Error Err = CreateFolder(Tree / Name))
        return Err;
      continue;
    }
    auto &Files = E.Ours ? Written.OurFiles : Written.SdkFiles;
    if (Error Err =
            write(E, Tree / Name).moveInto(Files[Name.generic_string()]))
      return Err;
    showProgress(Done, Done + E.Size, Total);
    Done += E.Size;
  }
  return Written;
}

} // namespace bisheng
