//===- Env.cpp - `bisheng env`: settings for other build systems ----------===//
//
// Autotools and Cargo split their flags at spaces. So the compilers go by the
// names that imply a target, and learn of the SDK from OHOS_SDK_NATIVE.
//
//===----------------------------------------------------------------------===//

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Program.h"
#include "llvm/tools/bisheng/Commands.h"
#include "llvm/tools/bisheng/Process.h"
#include "llvm/tools/bisheng/Sdk.h"

using namespace llvm;

namespace bisheng {
namespace {

struct Architecture {
  /// As in OHOS_ARCH.
  StringLiteral Name;
  /// In the names of our compilers, and of Rust's targets.
  StringLiteral Cpu;
  /// In the names of the sysroot's folders, and for Meson.
  StringLiteral Family;
};

constexpr Architecture Architectures[] = {{"arm64-v8a", "aarch64", "aarch64"},
                                          {"armeabi-v7a", "armv7", "arm"},
                                          {"x86_64", "x86_64", "x86_64"}};

struct Setup {
  std::string Bin;
  std::string Native;
  Architecture Arch;

  std::string triple() const { return Arch.Cpu.str() + "-unknown-linux-ohos"; }
  std::string compiler(StringRef Name) const {
    return Bin + "/" + triple() + "-" + Name.str();
  }
  std::string sysroot() const { return Native + "/sysroot"; }
  std::vector<std::string> packageFolders() const {
    std::string Usr = sysroot() + "/usr";
    return {Usr + "/lib/" + Arch.Family.str() + "-linux-ohos/pkgconfig",
            Usr + "/lib/pkgconfig", Usr + "/share/pkgconfig"};
  }
  std::string packagePath() const {
    return join(packageFolders(), std::string(1, sys::EnvPathSeparator));
  }
};

} // namespace

static void exportVariable(const Twine &Name, const std::string &Value) {
  outs() << "export " << Name << '=' << shellWord(Value) << '\n';
}

static void printPkgConfig(const Setup &S) {
  exportVariable("PKG_CONFIG_LIBDIR", S.packagePath());
  exportVariable("PKG_CONFIG_SYSROOT_DIR", S.sysroot());
}

static void printAutotools(const Setup &S) {
  exportVariable("OHOS_SDK_NATIVE", S.Native);
  // As --host. Most packages' config.sub predates OHOS.
  exportVariable("host_alias", S.Arch.Family.str() + "-unknown-linux-musl" +
                                   (S.Arch.Family == "arm" ? "eabi" : ""));
  // Makefiles do not quote $(CC), so an awkward folder goes on PATH instead.
  bool IsPlain = all_of(S.Bin, [](char C) {
    return isAlnum(C) || !isASCII(C) || StringRef("/._+-").contains(C) ||
           (host::IsWindows && C == ':');
  });
  // A drive's colon would end the folder's name.
  if (!IsPlain)
    outs() << "export PATH="
           << (host::IsWindows ? "\"$(cygpath " + shellWord(S.Bin) + ")\""
                               : shellWord(S.Bin))
           << ":\"$PATH\"\n";
  auto Program = [&](StringRef Name, const std::string &File) {
    exportVariable(Name, IsPlain ? File : sys::path::filename(File).str());
  };
  Program("CC", S.compiler("clang"));
  Program("CXX", S.compiler("clang++"));
  Program("LD", S.Bin + "/ld.lld");
  for (StringRef Tool : {"ar", "nm", "objcopy", "objdump", "ranlib", "strip"})
    Program(Tool.upper(), S.Bin + "/llvm-" + Tool.str());
  printPkgConfig(S);
}

/// Each variable names the target, so that build scripts still suit the host.
static void printCargo(const Setup &S) {
  std::string Target = join(split(S.triple(), '-'), "_");
  exportVariable("OHOS_SDK_NATIVE", S.Native);
  exportVariable("CARGO_BUILD_TARGET", S.triple());
  exportVariable("CARGO_TARGET_" + StringRef(Target).upper() + "_LINKER",
                 S.compiler("clang"));
  exportVariable("CC_" + Target, S.compiler("clang"));
  exportVariable("CXX_" + Target, S.compiler("clang++"));
  exportVariable("AR_" + Target, S.Bin + "/llvm-ar");
  exportVariable("PKG_CONFIG_LIBDIR_" + Target, S.packagePath());
  exportVariable("PKG_CONFIG_SYSROOT_DIR_" + Target, S.sysroot());
}

/// Meson's machine files double a backslash themselves, and have no way to
/// escape a quote but a longer one.
static std::string mesonString(const std::string &Text) {
  StringRef Quote = StringRef(Text).contains('\'') ? "'''" : "'";
  return (Quote + Text + Quote).str();
}

static void printMeson(const Setup &S) {
  std::string Sysroot = mesonString("--sysroot=" + S.sysroot());
  outs() << formatv(
      R"([binaries]
c = [{0}, {2}]
cpp = [{1}, {2}]
ar = {3}
strip = {4}
pkgconfig = 'pkg-config'
pkg-config = 'pkg-config'

[properties]
needs_exe_wrapper = true
sys_root = {5}
pkg_config_libdir = [{6}]

[host_machine]
system = 'linux'
cpu_family = '{7}'
cpu = '{8}'
endian = 'little'
)",
      mesonString(S.compiler("clang")), mesonString(S.compiler("clang++")),
      Sysroot, mesonString(S.Bin + "/llvm-ar"),
      mesonString(S.Bin + "/llvm-strip"), mesonString(S.sysroot()),
      join(to_vector(map_range(S.packageFolders(), mesonString)), ", "),
      S.Arch.Family, S.Arch.Cpu);
}

Error printEnvironment(const Path &Home, const Path &SdkFolder,
                       StringRef BuildSystem, StringRef Arch) {
  auto *Print = StringSwitch<void (*)(const Setup &)>(BuildSystem)
                    .Case("autotools", printAutotools)
                    .Case("cargo", printCargo)
                    .Case("meson", printMeson)
                    .Case("pkg-config", printPkgConfig)
                    .Default(nullptr);
  if (!Print)
    return failure("'{0}' is not autotools, cargo, meson or pkg-config",
                   BuildSystem);
  const auto *Chosen = find_if(Architectures, [&](const Architecture &Each) {
    return is_contained({Each.Name, Each.Cpu, Each.Family}, Arch);
  });
  if (Chosen == std::end(Architectures))
    return failure(
        "the architecture '{0}' is not arm64-v8a, armeabi-v7a or x86_64", Arch);
  Expected<Sdk> S = Sdk::find(SdkFolder);
  if (!S)
    return S.takeError();
  if (Error E = S->toolchain().takeError())
    return E;
  Print({(Home / "bin").generic_string(), S->Native.generic_string(), *Chosen});
  return Error::success();
}

} // namespace bisheng
