"""added_leaks.py STOCK OURS: compares two outputs of driver.c.

Prints the idioms that leak only in the second. Fails if the deliberate leak went unseen.
"""

import sys
from collections import defaultdict
from pathlib import Path


def leaks(path):
    results = defaultdict(set)
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        if " " in line:
            run = tuple(line.split())
        else:
            results[run].add(line)
    found = {name for (name, _), seen in results.items() if "leak" in seen or len(seen) > 1}
    assert "leaksOnPurpose" in found, f"{path} misses the deliberate leak"
    return found


if __name__ == "__main__":
    print("added:", *sorted(leaks(sys.argv[2]) - leaks(sys.argv[1])))
