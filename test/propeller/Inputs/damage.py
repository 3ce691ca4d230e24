"""Gives the tool cut and garbled copies of one input. It may refuse them, but not crash.

Usage: damage.py FILE COMMAND..., where the command reads the file "damaged".
"""

import os
import subprocess
import sys
from pathlib import Path
from random import Random

# ASan reserves terabytes of addresses.
MEMORY_LIMIT = [] if "BISHENG_SANITIZED" in os.environ else ["--as=2000000000"]


def outcome(content: bytes) -> subprocess.CompletedProcess[str]:
    Path("damaged").write_bytes(content)
    done = subprocess.run(["prlimit", "--cpu=5", *MEMORY_LIMIT, *sys.argv[2:]],
                          capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 or (done.returncode == 1 and "error: " in done.stderr), done
    return done


whole, random = Path(sys.argv[1]).read_bytes(), Random(1)
assert outcome(whole).returncode == 0
for size in [*range(1, 330, 13), *(len(whole) - each for each in range(1, 200, 9)),
             *random.sample(range(len(whole)), 10)]:
    said = outcome(whole[:size]).stderr
    assert ("cannot use the binary" if whole[1:4] == b"ELF" else "cut short") in said, (size, said)
# A profile's structure is at its two ends, and a binary's labels are near its last symbol.
labels = max(whole.find(b"helper\0"), 0)
for _ in range(150):
    garbled = bytearray(whole)
    for _ in range(random.randint(1, 4)):
        garbled[labels + random.randrange(-300, 500)] = random.choice([0, 1, 127, 128, 255])
    outcome(garbled)
