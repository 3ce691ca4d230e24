"""Checks that programs built by our compiler behave as stock clang's do."""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from differential import (combinations, layouts, links, patterns, programs, random_loops,
                          whole_programs)
from differential.generator import blocks, loops, nests
from differential.session import Session, compiler_under_test, failed
from harness.tools import ROOT, add_compiler_options, check_names, positive


@dataclass(frozen=True)
class _Suite:
    run: Callable[[Session, int], None]
    quick_count: int
    long_count: int


_SUITES = {
    "loops": _Suite(partial(random_loops.run_suite, loops.generate),
                    2200, 20_500),
    "nests": _Suite(partial(random_loops.run_suite, nests.generate),
                    1_100, 20_500),
    "blocks": _Suite(partial(random_loops.run_suite, blocks.generate),
                     550, 11_000),
    "patterns": _Suite(patterns.run_suite, 12, 600),
    "ipo": _Suite(whole_programs.run_suite, 130, 2000),
    "torture": _Suite(programs.run_torture, 400, sys.maxsize),
    "links": _Suite(links.run_suite, 16, 1000),
    "layouts": _Suite(layouts.run_suite, 12, 400),
    "csmith": _Suite(programs.run_csmith, 20, 500),
    "combinations": _Suite(combinations.run_suite, 4, 1000),
}
# With fewer cases, a transformation could be missed by chance.
_ENOUGH_FOR_COVERAGE = {"loops": 1000, "nests": 1100, "blocks": 550, "patterns": 12}


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="test/differential/run",
                                     description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(_SUITES),
                        help=f"any of {', '.join(_SUITES)} (default: all)")
    add_compiler_options(parser)
    parser.add_argument("--long", action="store_true",
                        help="run the whole of each suite, not a slice")
    parser.add_argument("--seed", type=int, default=1, metavar="N",
                        help="chooses the loops and programs (default: 1)")
    parser.add_argument("--count", type=positive, metavar="N",
                        help="run this many cases of each suite")
    parser.add_argument("--minutes", type=float, metavar="N",
                        help="share this much time among the suites, "
                        "and run as many cases as fit")
    parser.add_argument("--failures", type=Path, metavar="FOLDER",
                        default=ROOT / "build/differential",
                        help="where to leave reproducers "
                        "(default: build/differential)")
    options = parser.parse_intermixed_args()
    check_names("suite", options.suites, list(_SUITES))
    return options


def main() -> int:
    options = _parse_options()
    ours = compiler_under_test(options.compiler, options.flags)
    passed = failures = 0
    counts: Counter[str] = Counter()
    reached: Counter[tuple[str, str]] = Counter()
    for name in options.suites:
        suite = _SUITES[name]
        count = options.count or (sys.maxsize if options.minutes else
                                  suite.long_count if options.long else suite.quick_count)
        session = Session(ours, options.seed, options.jobs, options.failures,
                          60 * (options.minutes or math.inf) / len(options.suites))
        print(f"Running {name} with seed {options.seed}", flush=True)
        suite.run(session, count)
        if session.skipped > session.passed + session.failed:
            session.record(failed(f"most of {name} was skipped: can stock "
                                  "clang build and run for each target?"))
        print(f"  {name}: {session.passed} agreed, {session.failed} did not, "
              f"{session.skipped} could not be compared", flush=True)
        passed += session.passed
        failures += session.failed
        counts[name] = session.cases
        reached += session.reached
    if counts >= Counter(_ENOUGH_FOR_COVERAGE):
        for verdict in random_loops.coverage_verdicts(
                reached, random_loops.TRANSFORMATIONS.read_text()):
            print(f"{verdict.kind}: {verdict.message}")
            failures += 1
    print(f"{passed} passed, {failures} failed")
    return 1 if failures else 0
