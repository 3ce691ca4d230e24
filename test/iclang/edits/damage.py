"""Damages the cache at random, and checks the compile that follows."""

import argparse
import ctypes
import os
import random
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from harness.tools import ROOT, find_program, positive
from iclang.edits.compare import differences
from iclang.edits.project import EXPLANATION, SECTIONS

Files = dict[str, bytes]

HEADER = """\
extern "C" int printf(const char *, ...);
struct Guard { int Id; virtual ~Guard() { printf("%d", Id + BASE); } };
template <class T> struct Id { static int Value; };
template <class T> int Id<T>::Value = printf("%zu", sizeof(T));
static int Early = printf("early");
inline int note(int Line) { return printf("%d", Line); }
"""
SOURCE = """\
#include "a.h"
{}static int a() {{ Guard g; return note(__LINE__) + {}; }}
int b() {{ static int kept; return kept += Id<long>::Value + {}; }}
int main() {{ return a() + b() + {}; }}
"""
# Well past the time after which IClang gives up on a cache.
SECONDS = 300

_XXHASH = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_XXHASH.restype = ctypes.c_uint64


def _hash(data: bytes) -> bytes:
    return int(_XXHASH(data, ctypes.c_size_t(len(data)))).to_bytes(8, "little")


def repair(before: Files, after: Files) -> None:
    """Gives the damaged files the hashes that they would have if IClang had written them."""
    for holder in "summary", "state":
        for name in sorted(before.keys() - {holder}):
            after[holder] = after[holder].replace(_hash(before[name]), _hash(after[name]))
    state = after["state"]
    after["state"] = state[:8] + _hash(state[16:]) + state[16:]


class Fuzzer:
    def __init__(self, compiler: Path, folder: Path) -> None:
        self.compiler, self.folder, self.cache = compiler, folder, folder / "a.o.iclang"
        self.stale, self.current = self._fill(1), self._fill(2)
        (folder / "a.cpp").write_text(SOURCE.format("\n", 1, 1, 1))
        self._compile("-o", "fresh.o", *SECTIONS)
        self.right: set[bytes] = set()

    def _compile(self, *flags: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.compiler, "-g", "-c", "a.cpp", *flags], cwd=self.folder,
                              capture_output=True, text=True, errors="replace", timeout=SECONDS,
                              env={**os.environ, "ICLANG_EXPLAIN": "1"})

    def _fill(self, base: int) -> Files:
        """Returns a cache that has three objects."""
        shutil.rmtree(self.cache, ignore_errors=True)
        (self.folder / "a.h").write_text(HEADER.replace("BASE", str(base)))
        for numbers in (0, 0, 0), (1, 0, 0), (1, 1, 0):
            (self.folder / "a.cpp").write_text(SOURCE.format("", *numbers))
            self._compile("-iclang")
        return {each.name: each.read_bytes() for each in self.cache.iterdir()
                if each.name != "lock"}

    def damage(self, chooser: random.Random, name: str, kind: str) -> Files:
        files, data = dict(self.current), self.current[name]
        at = chooser.randrange(len(data))
        if kind == "flip":
            files[name] = data[:at] + bytes([data[at] ^ 1 << chooser.randrange(8)]) + data[at + 1:]
        elif kind == "smear":
            run = bytes([chooser.choice([0, 0x7f, 0xff])]) * chooser.choice([1, 4, 8, 64])
            files[name] = (data[:at] + run + data[at + len(run):])[:len(data)]
        elif kind == "cut":
            files[name] = data[:at]
        elif kind == "stale":
            files[name] = self.stale[name]
        else:
            other = chooser.choice(sorted(files.keys() - {name}))
            files[name], files[other] = files[other], data
        return files

    def outcome(self, files: Files) -> str:
        shutil.rmtree(self.cache, ignore_errors=True)
        shutil.rmtree(f"{self.cache}tmp", ignore_errors=True)
        self.cache.mkdir()
        for name, data in files.items():
            (self.cache / name).write_bytes(data)
        ours = self.folder / "a.o"
        ours.write_bytes(b"The last object.")
        done = self._compile("-iclang")
        explained = EXPLANATION.search(done.stderr)
        if done.returncode or not explained:
            return "no object"
        if ours.read_bytes() not in self.right:
            try:
                if differences(ours, self.folder / "fresh.o"):
                    return "another object"
            except Exception:  # The object is beyond reading.
                return "another object"
            self.right.add(ours.read_bytes())
        return explained[1]


def is_allowed(outcome: str, kind: str, is_repaired: bool) -> bool:
    # With its hash repaired, a file that is still well formed is as good as IClang's own: nothing
    # can tell that an instruction in it has changed.
    return {"no object": False, "recovery": is_repaired,
            "another object": is_repaired and kind in ("flip", "smear", "stale")}.get(outcome, True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="test/iclang/run-damage", description=__doc__)
    parser.add_argument("--compiler", default=ROOT / "build/bin/clang", metavar="PATH")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--trials", type=positive, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first trial")
    options = parser.parse_args()
    counts: dict[bool, Counter[str]] = {False: Counter(), True: Counter()}
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        fuzzer = Fuzzer(find_program(options.compiler), Path(folder))
        # Unless a repaired hash passes for IClang's own, the parsers are never reached.
        padded = {**fuzzer.current, "object-1": fuzzer.current["object-1"] + bytes(8)}
        repair(fuzzer.current, padded)
        assert fuzzer.outcome(padded) == "incremental"
        for trial in range(options.first, options.first + options.trials):
            chooser = random.Random(f"{options.seed} {trial}")
            name = chooser.choice(sorted(fuzzer.current))
            kind, = chooser.choices(["flip", "smear", "cut", "stale", "swap"], [8, 4, 3, 1, 1])
            files, is_repaired = fuzzer.damage(chooser, name, kind), trial % 4 != 0
            if is_repaired:
                repair(fuzzer.current, files)
            # Only then is the outline read.
            if name == "outline":
                del files["headers.pch"]
            outcome = fuzzer.outcome(files)
            counts[is_repaired][outcome] += 1
            if not is_allowed(outcome, kind, is_repaired):
                print(f"FAILED: trial {trial}: {kind} of {name}: {outcome}", flush=True)
                failed = True
    for is_repaired, seen in counts.items():
        print("Hashes repaired:" if is_repaired else "Hashes left:",
              ", ".join(f"{count} {outcome}" for outcome, count in seen.most_common()))
    return int(failed)
