"""Counts the AArch64 instructions of containers and algorithms, with the SDK's libc++ 15
headers and with -stdlib=libc++-latest. Both builds are our compiler's, at -O2, and run on
the test SDK's libc++_shared.so and musl.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.report import table
from benchmarks.runs import under_qemu
from harness.sdk import test_sdk
from harness.tools import ROOT, HarnessError, add_compiler_options, run


def workloads(compiler: list[str]) -> dict[str, tuple[int, str]]:
    """Returns each workload's count and checksum."""
    sdk = test_sdk()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "containers")
        run([*compiler, "--driver-mode=g++", "--target=aarch64-linux-ohos", "-std=c++20", "-O2",
             f"--sysroot={sdk}/sdk/default/openharmony/native/sysroot", f"-I{ROOT}",
             Path(__file__).parent / "programs/Containers.cpp", "-o", program])
        output = run([*under_qemu(("qemu-aarch64", "-cpu", "cortex-a72"), "CountInstructions.cpp"),
                      "-L", sdk / "device",
                      "-E", f"LD_LIBRARY_PATH={sdk}/device/lib/aarch64-linux-ohos", program])
    return {name: (int(count), checksum) for count, name, checksum
            in re.findall(r"executed (\d+)\nworkload (.*) = (.*)", output)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="utils/bench containers", description=__doc__)
    add_compiler_options(parser)
    options = parser.parse_args(sys.argv[2:])
    compiler = [str(options.compiler), *options.flags]
    old, new = workloads(compiler), workloads([*compiler, "-stdlib=libc++-latest"])
    if wrong := [name for name in old if old[name][1] != new[name][1]]:
        raise HarnessError(f"the two builds disagree in {', '.join(wrong)}")
    gains = {name: old[name][0] / new[name][0] for name in old}
    print(table(["Workload", "libc++ 15", "libc++ 22", "Gain"], [
        *([f"`{name}`", f"{old[name][0]:,}", f"{new[name][0]:,}", f"{gain:.2f}"]
          for name, gain in gains.items()),
        ["Geometric mean", "", "", f"{geometric_mean(gains.values()):.2f}"]]))
    return 0
