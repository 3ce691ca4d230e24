"""Lets utils/lint compile our sources for Windows with no build of upstream for it."""

import re
import shlex
import shutil
from functools import cache
from pathlib import Path

from harness.cache import digest, installed
from harness.tools import ROOT, find_program, identity, run
from releasing.hosts import MINGW_FLAGS
from releasing.upstream import DEBIAN

COMPILER = "clang++-22"
FOLDERS = ("bisheng-passes", "clang", "host", "iclang", "lld", "llvm")
ONLY_ON_WINDOWS = re.compile(r"host/Windows/|clang/bisheng/Tools/Separate|"
                             r"lld/bisheng/Remote/Unavailable")
NOT_ON_WINDOWS = re.compile(r"host/Posix|clang/bisheng/Tools/LinkedIn|"
                            r"lld/bisheng/Remote/(Distributor|Job)|llvm/tools/bisheng-opt/")
# What Debian's llvm-config.h says and a build for Windows does not.
LINUX_SETTINGS = re.compile(r"#define (LLVM_ON_UNIX|HAVE_SYSEXITS_H|LLVM_ENABLE_\w+_ANNOTATIONS).*")


def is_built_for_windows(source: Path) -> bool:
    return (source.suffix == ".cpp" and source.parts[0] in FOLDERS
            and not NOT_ON_WINDOWS.match(str(source)))


def is_only_for_windows(source: Path) -> bool:
    return bool(ONLY_ON_WINDOWS.match(str(source)))


@cache
def _common_flags() -> list[str]:
    config = "llvm/Config/llvm-config.h"
    headers = re.findall(r"^  (<.*>)", (ROOT / "cmake/AddBisheng.cmake").read_text(), re.MULTILINE)
    language = [*MINGW_FLAGS, "-std=c++17", "-fno-exceptions", "-DNDEBUG"]

    def flags(folder: Path) -> list[str]:
        return [*language, f"-isystem{folder}", f"-isystem{DEBIAN}/include"]

    def prepare(folder: Path) -> None:
        (folder / config).parent.mkdir(parents=True)
        for_linux = (DEBIAN / "include" / config).read_text()
        (folder / config).write_text(LINUX_SETTINGS.sub("", for_linux))
        shutil.copy("/usr/include/zstd.h", folder)
        (folder / "common.h").write_text("".join(f"#include {header}\n" for header in headers))
        run([COMPILER, *flags(folder), "-fpch-instantiate-templates", "-xc++-header",
             folder / "common.h", "-Xclang", "-fno-pch-timestamp", "-o", folder / "common.pch"])

    key = digest(headers, language, identity(find_program(COMPILER)),
                 identity(find_program("x86_64-w64-mingw32-g++-posix")))
    folder = installed(f"headers/windows-{key}", prepare)
    return [*flags(folder), "-include-pch", str(folder / "common.pch")]


def flags_for(everyday_command: str) -> list[str]:
    """Takes the file's own macros and folders from its command for Linux, if it has one."""
    own = [word for word in shlex.split(everyday_command)
           if re.match(r"-DBISHENG|-isystem.|--embed-dir=|-Wno-", word)]
    return [*_common_flags(), "-I.", "-DBISHENG_TOOL=runClangd", "-Wall", "-Wextra", "-Werror",
            *(word.replace(f"{ROOT}/", "") for word in own)]
