"""Usage: same_verdict.py SDK_CLANG FILE...

Fails unless our clang and the SDK's accept, warn about or refuse each file alike.
"""

import subprocess
import sys

SETTINGS = [
    "", "-Werror", "-Wall", "-Wall -Wextra -Werror", "-w", "-w -Werror",
    "-Werror -Wno-implicit -Wno-incompatible-pointer-types",
    "-Werror -Wno-error=implicit -Wno-error=incompatible-pointer-types",
    "-Werror=implicit-function-declaration -Werror=incompatible-pointer-types",
    "-std=gnu89", "-std=gnu89 -Werror", "-pedantic-errors",
]


def verdict(compiler, flags, file):
    command = [compiler, "--target=aarch64-linux-ohos", "-fsyntax-only", *flags.split(), file]
    done = subprocess.run(command, capture_output=True, text=True)
    return "refuses" if done.returncode else "warns" if done.stderr else "accepts"


differences = [
    f"{file} with '{flags}': the SDK's clang {theirs}, ours {ours}"
    for file in sys.argv[2:] for flags in SETTINGS
    if file.endswith(".c") or not flags.startswith(("-std", "-pedantic"))
    if (theirs := verdict(sys.argv[1], flags, file)) != (ours := verdict("clang", flags, file))
]
sys.exit("\n".join(differences) or 0)
