"""The lit suite. Run it, or any part of it, with build/bin/lit.

On a RUN line, our tools come first on PATH and upstream's (FileCheck, not,
split-file, llc) next. These words are replaced:

    %stock_clang, %stock_clangxx   upstream's Clang of the same release
    %aarch64                       the flags that build for %run_aarch64
    %run_aarch64                   runs the program that follows under QEMU
    %src_root, %build_root         the checkout and the build folder
    %toolchain                     the build folder, or the release that is under test
    %test_sdk                      the folder that test/harness/sdk.py describes
    %ohos_native                   its openharmony/native, with llvm/ and sysroot/
    %run_ohos                      runs the OHOS program that follows under QEMU
    %python                        Python 3
"""

import os
import shlex
import shutil
import subprocess
import sys

import lit.formats

config = globals()["config"]

config.name = "bisheng"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".ll", ".s", ".test"]
config.excludes = ["Inputs", "benchmarks", "differential", "fuzz", "harness"]
config.test_source_root = os.path.join(config.source_root, "test")
config.test_exec_root = os.path.join(config.build_root, "test")

upstream_bin = os.path.join(config.upstream_root, "bin")
# --param=toolchain=FOLDER tests a package. The developers' tools stay the build's.
release = globals()["lit_config"].params.get("toolchain")
toolchains = [release, config.build_root]
if not release:
    config.available_features.add("all-of-upstream")
config.environment["PATH"] = os.pathsep.join(
    [*(os.path.join(each, "bin") for each in toolchains if each), upstream_bin, os.environ["PATH"]]
)

if "XDG_CACHE_HOME" in os.environ:
    config.environment["XDG_CACHE_HOME"] = os.environ["XDG_CACHE_HOME"]

config.substitutions += [
    ("%ohos_native", "%test_sdk/sdk/default/openharmony/native"),
    ("%run_ohos", "%test_sdk/device/run"),
    ("%test_sdk", '"$(%python %src_root/utils/make-test-sdk)"'),
    ("%stock_clangxx", shlex.quote(os.path.join(upstream_bin, "clang++"))),
    ("%stock_clang", shlex.quote(os.path.join(upstream_bin, "clang"))),
    ("%aarch64", "--target=aarch64-linux-gnu -static"),
    ("%run_aarch64", "qemu-aarch64"),
    ("%src_root", shlex.quote(config.source_root)),
    ("%toolchain", shlex.quote(release or config.build_root)),
    ("%build_root", shlex.quote(config.build_root)),
    ("%python", shlex.quote(sys.executable)),
]

# lit does not quote its own paths, and a checkout's may hold a space.
config.substitutions += [(word + r"\b", f'"{word}"') for word in ("%s", "%S", "%t")]

if config.is_sanitized:
    config.available_features.add("sanitized")
    config.environment["BISHENG_SANITIZED"] = "1"

with open("/proc/cpuinfo", encoding="utf-8") as cpuinfo:
    if "avx2" in cpuinfo.read().split():
        config.available_features.add("host-avx2")

# Containers often forbid sampling.
if shutil.which("perf") and not subprocess.run(
        ["perf", "record", "-N", "-e", "cpu-clock:u", "-o", "-", "true"],
        capture_output=True).returncode:
    config.available_features.add("perf")
