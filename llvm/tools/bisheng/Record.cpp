//===- Record.cpp - What an install wrote and set aside -------------------===//

#include "llvm/tools/bisheng/Record.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace bisheng {

/// Every later release must go on reading every earlier format.
static constexpr int64_t Format = 1;

static bool isPlainName(StringRef Name) {
  return sys::path::filename(Name) == Name && Name != "." && Name != "..";
}

static Expected<Record> parse(StringRef Text) {
  Expected<json::Value> Value = json::parse(Text);
  if (!Value)
    return Value.takeError();
  json::Path::Root Root;
  json::ObjectMapper Fields(*Value, Root);
  int64_t FoundFormat = 0;
  if (!Fields || !Fields.map("format", FoundFormat))
    return Root.getError();
  if (FoundFormat != Format)
    return failure("format {0} needs a later release of bisheng", FoundFormat);
  Record R;
  if (!Fields.map("folder", R.Folder) || !Fields.map("backup", R.Backup) ||
      !Fields.map("sdkVersion", R.SdkVersion) ||
      !Fields.map("ourFiles", R.OurFiles) ||
      !Fields.map("sdkFiles", R.SdkFiles))
    return Root.getError();
  if (!isPlainName(R.Backup))
    return failure("the backup '{0}' is not a folder's name", R.Backup);
  return R;
}

Expected<std::optional<Record>> Record::read(const Path &Tree) {
  Path File = Tree / FileName;
  if (!isPresent(File))
    return std::nullopt;
  auto Buffer = readFile(File);
  if (!Buffer)
    return Buffer.takeError();
  Expected<Record> R = parse((*Buffer)->getBuffer());
  if (!R)
    return failure("cannot understand {0}: {1}", File, toString(R.takeError()));
  return std::move(*R);
}

/// A name that is not UTF-8 will match no file, which is then never deleted.
static json::Object toObject(const Record::Fingerprints &Files) {
  auto Text = [](const std::string &S) {
    return json::isUTF8(S) ? S : json::fixUTF8(S);
  };
  json::Object Object;
  for (const auto &[Name, Fingerprint] : Files)
    Object[Text(Name)] = Text(Fingerprint);
  return Object;
}

Error Record::write(const Path &Tree) const {
  json::Value Value = json::Object{{"format", Format},
                                   {"folder", Folder},
                                   {"backup", Backup},
                                   {"sdkVersion", SdkVersion},
                                   {"ourFiles", toObject(OurFiles)},
                                   {"sdkFiles", toObject(SdkFiles)}};
  return writeNewFile(Tree / FileName, formatv("{0:1}\n", Value).str());
}

Record::Fingerprints Record::allFiles() const {
  Fingerprints All = OurFiles;
  All.insert(SdkFiles.begin(), SdkFiles.end());
  return All;
}

bool Record::isOurs(const Path &Tree, const Path &File) const {
  auto Found = OurFiles.find(File.generic_string());
  return Found != OurFiles.end() && Found->second == fingerprint(Tree / File);
}

} // namespace bisheng
