"""Edits random programs, and compares each -iclang compile with a fresh one."""

import argparse
import shutil
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from iclang.edits.program import Program
from iclang.edits.project import OHOS, Project
from harness.targets import AARCH64, ARM32, SSE2
from harness.tools import ROOT, add_compiler_options, find_program, positive

EDITS_PER_PROGRAM = 25
# Linking and running take as long as all the rest.
EDITS_PER_RUN = 5
# With fewer, the comparison would prove little.
LEAST_INCREMENTAL_SHARE = 0.6
TARGETS = (SSE2, AARCH64, SSE2, OHOS, SSE2, ARM32, SSE2)
FLAGS = (("-g",), ("-g",), ("-g", "-fPIC"), ("-gdwarf-4",), ("-gline-tables-only",), (),
         ("-g", "-fPIC", "-fvisibility=hidden"), ("-g", "-gz", "-gsplit-dwarf"))
HEADER_SHARES = (0.8, 0.1, 0.6)
NO_UNWIND_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def edit_program(options: argparse.Namespace, number: int) -> Counter[str]:
    program = Program(f"{options.seed} {number}", number % 4 != 3,
                      HEADER_SHARES[number % len(HEADER_SHARES)])
    target = TARGETS[number % len(TARGETS)]
    flags = (*program.random.choice(FLAGS), *program.random.choice([(), ("-Wall", "-Wextra")]),
             "-std=c++17" if program.is_cxx else "-std=gnu17", "-isystem", "system",
             *options.flags)
    guarded = "-fcf-protection" if target is SSE2 else "-mbranch-protection=standard"
    address = "-fsanitize=hwaddress" if target.architecture == "aarch64" else "-fsanitize=address"
    if target is ARM32:
        flags += program.random.choice([("-marm",), ("-mthumb",)])
    else:
        flags += {1: (address,), 2: ("-fsanitize=undefined",), 4: (guarded,), 6: NO_UNWIND_TABLES,
                  8: (address, "-fsanitize=undefined")}.get(number % 11, ())
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        project = Project(find_program(options.compiler), Path(folder), flags, target)
        edit = "none"
        for step in range(EDITS_PER_PROGRAM + 1):
            files = program.files()
            project.write(files)
            if number % 13 == 5:
                project.precompile("lib.h", program.is_cxx)
            source = next(iter(files))
            runs = step % EDITS_PER_RUN == EDITS_PER_RUN - 1
            outcome = project.check(source, ("lld", "bfd")[step % 2] if runs else None)
            counts[outcome.mode] += step > 0
            counts["uncompiled"] += outcome.reason == "no code is affected"
            counts["pads"] += outcome.has_other_pads
            if options.verbose:
                print(number, step, edit, outcome.mode, outcome.reused, outcome.reason, flush=True)
            if bool(outcome.errors) != (program.fault is not None):
                outcome.differences["the generator"] = f"  made a wrong program:\n{outcome.errors}"
            project.write({f"history/{step}/{name}": text for name, text in files.items()})
            if outcome.differences or outcome.mode not in ("initial", "warm-up", "incremental"):
                kept = ROOT / f"build/iclang-edits/{options.seed}-{number}"
                shutil.rmtree(kept, ignore_errors=True)
                shutil.copytree(folder, kept)
                print(f"FAILED: program {number}, edit {step} ({edit}), {outcome.mode}: "
                      f"{outcome.reason}\n{' '.join(target.flags + flags)} in {kept}")
                for name, values in list(outcome.differences.items())[:3]:
                    print(name, values, sep="\n", flush=True)
                return counts + Counter(failed=1)
            edit = program.edit()
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(prog="test/iclang/run-edits", description=__doc__)
    add_compiler_options(parser)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--edits", type=positive, default=5000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first program")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each edit's mode")
    options = parser.parse_args()
    numbers = range(options.first, options.first - options.edits // -EDITS_PER_PROGRAM)
    with ProcessPoolExecutor(options.jobs) as pool:
        counts = sum(pool.map(partial(edit_program, options), numbers), Counter[str]())
    failed, pads, uncompiled = (counts.pop(key, 0) for key in ("failed", "pads", "uncompiled"))
    print(f"{counts.total()} edits:", *(f"{count} {mode}," for mode, count in counts.most_common()),
          f"{uncompiled} without a compile,",
          f"{pads} of them audited for other landing pads, {failed} failed")
    return int(failed > 0 or counts["incremental"] < LEAST_INCREMENTAL_SHARE * counts.total())
