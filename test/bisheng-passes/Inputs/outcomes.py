"""Runs a compile, and prints what the vectorizer made of each function's loops:

    prefixSum: scan                  the transformations that changed some
    callsOut: refused Call           the reasons why others were left alone

With --nests, --blocks or --branches first, it prints what became of those instead.
No versions are made, so the outcomes are those for the instructions that the command names.
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

REMARK = re.compile(
    r"--- !(?P<kind>\w+)\nPass: +bisheng-(?P<pass>\S+)\nName: +(?P<name>\w+)\n"
    r".*?^Function: +(?P<function>\S+)",
    re.DOTALL | re.MULTILINE,
)
# The names of a pass's remarks of success, and those under which it refuses.
VECTORIZER = ["Vectorized"], ("loop-distribute", "early-exit")
OTHERS = {"--nests": (["Reordered"], ("outer-vectorize", "fuse")),
          "--blocks": (["Vectorized"], ("small-block",)),
          "--branches": (["Removed", "Kept"], ("branchless",))}


def main():
    command = sys.argv[1 + (sys.argv[1] in OTHERS):]
    success, refusing_passes = OTHERS.get(sys.argv[1], VECTORIZER)
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "remarks.yaml")
        output = [] if "-o" in sys.argv else ["-S", "-emit-llvm", "-o", Path(folder, "out.ll")]
        remarks = [f"-foptimization-record-file={record}", "-foptimization-record-passes=bisheng"]
        subprocess.run([*command, "-mllvm", "-bisheng-verify", "-fno-bisheng-dispatch", *remarks,
                        *output], check=True)
        text = record.read_text(encoding="utf-8")

    done, refused = defaultdict(set), defaultdict(set)
    for remark in REMARK.finditer(text):
        if remark["name"] in success:
            done[remark["function"]].add(remark["pass"])
        elif remark["kind"] == "Missed" and remark["pass"] in refusing_passes:
            refused[remark["function"]].add(remark["name"])
    for function in sorted({*done, *refused}):
        if done[function]:
            print(f"{function}:", *sorted(done[function]))
        if refused[function]:
            print(f"{function}: refused", *sorted(refused[function]))


if __name__ == "__main__":
    main()
