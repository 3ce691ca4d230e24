"""Usage: same_as_stock.py STOCK_CLANG < CASES

Runs each line of CASES, a shell command, in a copy of the current folder: once with
stock clang, and once with ours under -fno-bisheng. Fails unless the exit codes, the
output and every file agree. A line has to succeed unless it starts with "!".
"""

import difflib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

STOCK = Path(sys.argv[1]).parents[1]
OURS = Path(shutil.which("clang")).parents[1]
FLAGS = {
    STOCK: "--start-no-unused-arguments -ffp-contract=off -fuse-ld=lld --end-no-unused-arguments",
    OURS: "--start-no-unused-arguments -fno-bisheng -fuse-ld=lld --end-no-unused-arguments",
}
# These record where the compiler is installed, or where a program was loaded.
UNCOMPARED = {".pch", ".pcm", ".idx", ".profraw", ".timestamp"}


def normalise(data):
    data = data.replace(bytes(OURS), bytes(STOCK))
    return re.sub(rb"(/tmp/\w+)-[0-9a-f]{6}\.", rb"\1.", data)


def outcome(home, command, folder):
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(".", folder)
    bin_dir = shlex.quote(str(home / "bin"))
    script = f"""
        set -o pipefail; PATH={bin_dir}:$PATH
        bare() {{ command clang "$@"; }}
        clang() {{ command clang {FLAGS[home]} "$@"; }}
        clang++() {{ command clang++ {FLAGS[home]} "$@"; }}
        {command}"""
    done = subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True,
                          stdin=subprocess.DEVNULL)
    seen = {"exit code": b"%d" % done.returncode, "stdout": done.stdout, "stderr": done.stderr}
    seen |= {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*")
             if file.is_file() and file.suffix not in UNCOMPARED}
    return {name: normalise(data) for name, data in seen.items()}


def problems(line, folder):
    stock, ours = (outcome(home, line.lstrip("! "), folder) for home in (STOCK, OURS))
    if (stock["exit code"] != b"0") != line.startswith("!"):
        yield f"stock clang exits with {stock['exit code']}: {stock['stderr']}"
    for name in sorted(stock | ours):
        if stock.get(name) != ours.get(name):
            yield f"{name} differs"
            texts = [seen.get(name, b"(absent)").decode(errors="replace") for seen in (stock, ours)]
            if "\0" not in texts[0]:
                yield from list(difflib.unified_diff(*map(str.splitlines, texts), n=0))[2:12]


cases = [line.strip() for line in sys.stdin if line.strip() and not line.startswith("#")]
with tempfile.TemporaryDirectory() as scratch:
    report = [f"{line}\n  " + "\n  ".join(found) for line in cases
              if (found := list(problems(line, Path(scratch) / "case")))]
sys.exit("\n".join(report) if report or not cases else 0)
