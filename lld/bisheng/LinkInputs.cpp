//===- LinkInputs.cpp - What a link's command line names ------------------===//

#include "lld/bisheng/LinkInputs.h"
#include "host/Host.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace bisheng;

bool bisheng::isSystemFile(StringRef Path) {
  static const Regex Names(
      "^((clang_rt\\.)?[gMrS]?crt(1|0|i|n|begin|end).*\\.o|libclang_rt\\..*|"
      "lib(c|m|dl|rt|pthread|gcc|gcc_s|gcc_eh|stdc\\+\\+|c\\+\\+|c\\+\\+abi|"
      "c\\+\\+_shared|c\\+\\+_static|unwind|atomic|"
      "jemalloc|mimalloc|tcmalloc|tcmalloc_minimal)\\.(a|so).*)$");
  return Names.match(sys::path::filename(Path));
}

bool bisheng::expandResponseFiles(SmallVectorImpl<const char *> &Args,
                                  BumpPtrAllocator &Strings) {
  // As lld chooses.
  bool QuotesAsWindows = host::IsWindows;
  for (size_t I = 1; I < Args.size(); ++I)
    if (auto [Name, Style] = withoutDashes(Args[I]).split('=');
        Name == "rsp-quoting")
      QuotesAsWindows =
          (Style.empty() && I + 1 < Args.size() ? Args[I + 1] : Style) ==
          "windows";
  return !errorToBool(
      cl::ExpansionContext(Strings, QuotesAsWindows
                                        ? cl::TokenizeWindowsCommandLine
                                        : cl::TokenizeGNUCommandLine)
          .expandResponseFiles(Args));
}

StringRef bisheng::withoutDashes(StringRef Argument) {
  return Argument.starts_with("-") ? Argument.ltrim('-') : "";
}

/// Takes the value of an option that is spelled "-X value", "-Xvalue",
/// "--long value" or "--long=value" from the start of \p Rest.
static std::optional<StringRef> takeValue(ArrayRef<const char *> &Rest,
                                          StringRef Short, StringRef Long) {
  StringRef Argument = Rest.front(), Name = withoutDashes(Argument);
  if ((Argument == Short || Name == Long) && Rest.size() > 1) {
    Rest.consume_front();
    return Rest.consume_front();
  }
  if (Name.consume_front(Long) && Name.consume_front("="))
    Argument = Name;
  else if (Short.empty() || !Argument.consume_front(Short))
    return std::nullopt;
  Rest.consume_front();
  return Argument;
}

LinkInputs::LinkInputs(ArrayRef<const char *> Argv, BumpPtrAllocator &Strings)
    : Args(Argv), Saver(Strings) {
  if (!expandResponseFiles(Args, Strings))
    return;

  // A -L applies to the libraries before it too.
  SmallVector<std::pair<size_t, SmallVector<std::string, 2>>> Libraries;
  SmallVector<StringRef> Named, ScriptNames;
  StringRef Sysroot, DefaultScript;
  bool IsStatic = false, IsData = false;
  for (ArrayRef Rest = ArrayRef(Args).drop_front(); !Rest.empty();) {
    size_t Index = Args.size() - Rest.size();
    if (auto Folder = takeValue(Rest, "-L", "library-path")) {
      Folders.push_back(Folder->str());
    } else if (auto Name = takeValue(Rest, "-l", "library")) {
      Libraries.push_back({Places.size(), {}});
      Places.push_back({Index, Args.size() - Rest.size() - Index, ""});
      auto &Choices = Libraries.back().second;
      if (!IsStatic && !Name->starts_with(":"))
        Choices.push_back(("lib" + *Name + ".so").str());
      Choices.push_back(Name->starts_with(":") ? Name->drop_front().str()
                                               : ("lib" + *Name + ".a").str());
    } else if (auto Script = takeValue(Rest, "-T", "script")) {
      ScriptNames.push_back(*Script);
    } else if (auto Default = takeValue(Rest, "-dT", "default-script")) {
      DefaultScript = *Default;
    } else if (auto Keyword = takeValue(Rest, "-z", "z")) {
      Keywords.push_back(*Keyword);
    } else if (auto Symbol = takeValue(Rest, "", "wrap")) {
      Wrapped.push_back(*Symbol);
    } else if (auto Root = takeValue(Rest, "", "sysroot")) {
      Sysroot = *Root;
    } else if (auto Order = takeValue(Rest, "", "symbol-ordering-file")) {
      SymbolOrder = *Order;
    } else if (auto Format = takeValue(Rest, "-b", "format")) {
      IsData = *Format == "binary";
    } else if (!takeValue(Rest, "-o", "output")) {
      StringRef Argument = Rest.consume_front(), Flag = withoutDashes(Argument);
      if (Flag.empty() && !IsData) {
        Named.push_back(Argument);
        Places.push_back({Index, 1, Argument.str()});
      }
      if (is_contained({"static", "Bstatic", "dn", "non_shared"}, Flag))
        IsStatic = true;
      else if (is_contained({"Bdynamic", "dy", "call_shared"}, Flag))
        IsStatic = false;
    }
  }

  for (std::string &Folder : Folders)
    if (StringRef(Folder).starts_with("="))
      Folder = Sysroot.str() + Folder.substr(1);
  for (const auto &[Which, Choices] : Libraries) {
    Places[Which].Path = findInFolders(Choices);
    Named.push_back(Saver.save(Places[Which].Path));
  }
  erase_if(Places, [](const Place &Each) {
    return !sys::fs::is_regular_file(Each.Path);
  });
  StringSet<> Seen;
  for (StringRef Path : Named)
    if (Seen.insert(Path).second && sys::fs::is_regular_file(Path))
      Files.push_back(Path.str());
  if (ScriptNames.empty())
    ScriptNames.push_back(DefaultScript);
  copy_if(Named, std::back_inserter(ScriptNames), [](StringRef Path) {
    return Path.ends_with(".ld") || Path.ends_with(".lds");
  });
  for (StringRef Name : ScriptNames)
    if (std::string Path = findScript(Name); !Path.empty())
      Scripts.push_back(Path);
}

bool LinkInputs::hasOption(ArrayRef<StringRef> Names) const {
  return any_of(Args, [&](StringRef Argument) {
    return is_contained(Names, withoutDashes(Argument).split('=').first);
  });
}

std::string LinkInputs::findInFolders(ArrayRef<std::string> Names) const {
  for (const std::string &Folder : Folders)
    for (const std::string &Name : Names)
      if (std::string Path = join_items('/', Folder, Name);
          sys::fs::is_regular_file(Path))
        return Path;
  return "";
}

std::string LinkInputs::findScript(StringRef Name) const {
  if (Name.empty())
    return "";
  return sys::fs::is_regular_file(Name) ? Name.str()
                                        : findInFolders(Name.str());
}
