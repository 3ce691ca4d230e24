"""Compares the code of our compiler with its peers'.

Exits with 1 when our code gives a wrong result, and 2 when it cannot measure.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from benchmarks import ipo, profiles, report
from benchmarks.compilers import OURS, PEERS, Compiler, find_compiler
from benchmarks.measure import (METRICS, Measurements, Selection,
                                check_not_empty, measure)
from benchmarks.suites import SUITES, TRIP_COUNTS, VARIANTS
from harness.cache import write_text
from harness.tools import (ROOT, HarnessError, add_compiler_options,
                           check_names, find_program, note, positive, run)

SUITE_NAMES = [*SUITES, profiles.NAME, ipo.NAME]
RESULTS_VERSION = 1


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(text.split(",")))


def _trip_counts(text: str) -> list[int]:
    counts = list(map(positive, _words(text)))
    if not all(TRIP_COUNTS[0] <= each <= TRIP_COUNTS[-1] for each in counts):
        raise argparse.ArgumentTypeError(
            f"trip counts go from {TRIP_COUNTS[0]} to {TRIP_COUNTS[-1]}")
    return counts


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="utils/bench", description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITE_NAMES,
                        help=f"any of {', '.join(SUITE_NAMES)} (default: all)")
    add_compiler_options(parser)
    for name, choices in (("peers", PEERS), ("metrics", METRICS),
                          ("variants", VARIANTS)):
        parser.add_argument(f"--{name}", type=_words, default=list(choices),
                            metavar="A,B", help=f"any of {', '.join(choices)} "
                            "(default: all)")
    parser.add_argument("--kernels", type=_words, default=["*"], metavar="A,B",
                        help="functions to run, such as 's1*,indexOf'")
    parser.add_argument("--sizes", type=_trip_counts, default=[],
                        metavar="A,B", help="the loops' trip counts and the "
                        "nests' sides (default: each suite's own)")
    parser.add_argument("-q", "--quick", action="store_true",
                        help="time ours against the suite's baseline alone")
    parser.add_argument("-d", "--detail", action="store_true",
                        help="print a row for each function")
    parser.add_argument("--json", type=Path, default=ROOT / "build/bench.json",
                        metavar="PATH", help="where to save every measurement "
                        "(default: build/bench.json)")
    options = parser.parse_intermixed_args()
    check_names("suite", options.suites, SUITE_NAMES)
    check_names("peer", options.peers, PEERS)
    check_names("metric", options.metrics, METRICS)
    check_names("variant", options.variants, VARIANTS)
    if options.quick:
        options.peers = []
        if options.metrics == list(METRICS):
            options.metrics = [name for name in METRICS if name.startswith("time")]
    return options


def _find_compilers(options: argparse.Namespace) -> dict[str, Compiler]:
    ours = find_program(options.compiler)
    needed = [OURS, *(SUITES[name].baseline if name in SUITES else "clang-O2"
                      for name in options.suites)]
    compilers = {}
    for name in dict.fromkeys([*needed, *options.peers]):
        try:
            compilers[name] = find_compiler(name, ours, options.flags)
        except HarnessError as error:
            if name in needed:
                raise
            print(f"The peer {name} is left out, as it could not be installed: "
                  f"{error}\n")
    return compilers


def main() -> int:
    options = _parse_options()
    compilers = _find_compilers(options)
    selection = Selection(options.metrics, options.kernels, options.variants,
                          options.sizes, options.jobs)
    found: dict[str, Measurements] = {}
    for suite in filter(None, map(SUITES.get, options.suites)):
        names = dict.fromkeys([suite.baseline, OURS, *options.peers])
        found[suite.name] = measure(
            suite, [compilers[name] for name in names if name in compilers],
            selection)
        for text in report.paragraphs(suite, found[suite.name], options.detail):
            print(text, end="\n\n", flush=True)
    if profiles.NAME in options.suites:
        for text in profiles.paragraphs(compilers["clang-O2"], compilers[OURS],
                                        selection, options.detail, found):
            print(text, end="\n\n", flush=True)
    texts = list(ipo.paragraphs(compilers["clang-O2"], compilers[OURS], selection)
                 if ipo.NAME in options.suites else [])
    for text in texts:
        print(text, end="\n\n", flush=True)
    if not texts:
        check_not_empty(list(found.values()))

    write_text(options.json, json.dumps({
        "version": RESULTS_VERSION,
        "compilers": {
            name: {"version": run([each.program, "--version"]).splitlines()[0],
                   "flags": each.flags} for name, each in compilers.items()},
        "suites": {name: asdict(each) for name, each in found.items()},
    }, indent=1) + "\n")
    wrong = {str(result.case) for suite in found.values()
             for results in suite.cases.values() for result in results
             if any(name.startswith(OURS) for name in result.faults)}
    if wrong:
        note(f"error: our code is wrong in {', '.join(sorted(wrong))}")
    return 1 if wrong else 0
