"""Stands before each compile of a release, and adds the flags that depend on the file.

Usage: launcher.py HOST-FOLDER COMPILER ARGUMENTS...

It runs thousands of times, so it imports little.
"""

import fcntl
import hashlib
import os
import re
import subprocess
import sys

HOT_LIST = "hot-objects.txt"
# The front end's work only. profiled.py finishes these files twice, without parsing them again.
UNOPTIMIZED_BITCODE = ["-flto=thin", "-Xclang", "-disable-llvm-passes"]
# No compile of C or C++ waits for these.
FOR_SIZE = re.compile(r"/(clang-tools-extra|clang/lib/(StaticAnalyzer|Tooling|ASTMatchers|Index|"
                      r"ExtractAPI|InstallAPI|Analysis/FlowSensitive)|lld/(COFF|MachO|wasm))/")

SUPPORT = ["llvm/ADT/APFloat.h", "llvm/ADT/DenseSet.h", "llvm/ADT/MapVector.h",
           "llvm/ADT/SetVector.h", "llvm/ADT/SmallSet.h", "llvm/ADT/StringExtras.h",
           "llvm/ADT/StringSet.h", "llvm/Support/CommandLine.h", "llvm/Support/Error.h",
           "llvm/Support/FormatVariadic.h", "llvm/Support/JSON.h", "llvm/Support/Path.h",
           "llvm/Support/VirtualFileSystem.h", "llvm/TargetParser/Triple.h"]
IR = [*SUPPORT, "llvm/Analysis/AliasAnalysis.h", "llvm/Analysis/OptimizationRemarkEmitter.h",
      "llvm/Analysis/TargetLibraryInfo.h", "llvm/Analysis/TargetTransformInfo.h",
      "llvm/Analysis/ValueTracking.h", "llvm/IR/DebugInfo.h", "llvm/IR/Dominators.h",
      "llvm/IR/IRBuilder.h", "llvm/IR/IntrinsicInst.h", "llvm/IR/Module.h"]
CODEGEN = [*IR, "llvm/CodeGen/LiveIntervals.h", "llvm/CodeGen/MachineFunctionPass.h",
           "llvm/CodeGen/MachineModuleInfo.h", "llvm/CodeGen/MachinePassManager.h",
           "llvm/CodeGen/SelectionDAG.h", "llvm/CodeGen/TargetInstrInfo.h",
           "llvm/CodeGen/TargetLowering.h", "llvm/Target/TargetMachine.h"]
AST = [*SUPPORT, "clang/AST/ASTContext.h", "clang/AST/Attr.h", "clang/AST/ExprCXX.h",
       "clang/AST/RecursiveASTVisitor.h", "clang/Basic/SourceManager.h",
       "clang/Basic/TargetInfo.h", "clang/Lex/Preprocessor.h"]
MATCHERS = [*AST, "clang/ASTMatchers/ASTMatchFinder.h"]

# Parsing headers is most of a build. The first row that matches a file's path gives the headers
# that are precompiled for it.
PRECOMPILED: list[tuple[str, list[str]]] = [
    (r"llvm/lib/(Support|Demangle|TableGen)/|/MCTargetDesc/", []),
    (r"llvm/lib/(CodeGen|Target)/", CODEGEN),
    (r"llvm/lib/(Analysis|Bitcode|Frontend|IR|LTO|Passes|SandboxIR|Transforms)/", IR),
    (r"clang/lib/(Sema|Parse)/", [*AST, "clang/Sema/Lookup.h", "clang/Sema/ScopeInfo.h"]),
    (r"clang/lib/CodeGen/", [*AST, *IR]),
    (r"clang/lib/Driver/", [*SUPPORT, "clang/Driver/Compilation.h", "clang/Driver/Driver.h",
                            "clang/Driver/ToolChain.h", "clang/Options/Options.h"]),
    (r"clang/lib/StaticAnalyzer/",
     [*MATCHERS, "clang/StaticAnalyzer/Core/PathSensitive/CheckerContext.h"]),
    (r"clangd/(?!support)", [*MATCHERS, "ParsedAST.h", "Selection.h", "SourceCode.h",
                             "index/Index.h", "support/Logger.h"]),
    (r"clang-tools-extra/", [*MATCHERS, "clang/Frontend/CompilerInstance.h"]),
    (r"clang/lib/(AST|ASTMatchers|Analysis|ExtractAPI|Frontend|Index|Serialization|Tooling)/", AST),
    (r"", SUPPORT)]


def precompiled_header(folder: str, command: list[str], source: str) -> str | None:
    headers = next(headers for pattern, headers in PRECOMPILED if re.search(pattern, source))
    if not headers:
        return None
    flags = command[:command.index("-MD")]
    dialect = [flag for flag in flags if re.fullmatch(r"-O\w|-std=.*|-f(no-)?(exceptions|rtti)",
                                                      flag)]
    stem = os.path.join(folder, "precompiled",
                        hashlib.sha256(repr((headers, dialect)).encode()).hexdigest()[:16])
    os.makedirs(os.path.dirname(stem), exist_ok=True)
    with open(stem + ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not os.path.exists(stem + ".pch"):
            with open(stem + ".h", "w") as text:
                text.writelines(f'#include "{header}"\n' for header in headers)
            subprocess.run([*flags, "-fpch-instantiate-templates", "-xc++-header", stem + ".h",
                            "-o", stem + ".pch"], check=True)
    return stem + ".pch"


def object_name(output: str) -> str:
    """Names an object as `library/member`, from its path in a CMake build."""
    library = re.search(r"CMakeFiles/(?:obj\.)?([^/]+)\.dir/", output)
    return f"{library[1] if library else ''}/{os.path.basename(output)}"


def main(folder: str, *arguments: str) -> int:
    command = list(arguments)
    source, output = command[-1], command[command.index("-o") + 1]
    is_upstream = os.getcwd().endswith("upstream") or "/patched/" in source
    if is_upstream and FOR_SIZE.search(source):
        command[command.index("-O2")] = "-Os"
    with open(os.path.join(folder, HOT_LIST)) as hot:
        more = UNOPTIMIZED_BITCODE if object_name(output) in hot.read().split() else []
    header = is_upstream and precompiled_header(folder, command, source)
    # A few files have names of their own that the extra headers make ambiguous.
    if header and not subprocess.run([*command, *more, "-include-pch", header],
                                     capture_output=True).returncode:
        return 0
    return subprocess.run([*command, *more]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
