# RUN: %python %s
"""libc++ 15 and 22 agree on each function and table that the SDK's runtime exports.

Both libraries' sources, explicit instantiations included, are compiled to IR. A mangled
name leaves out what is compared here: the result, the registers of each argument, the size
and alignment of each object passed by reference or as `this`, and the order of vtables.
"""

import re
import sys
import unittest
from itertools import zip_longest
from pathlib import Path

from harness import debian
from harness.cache import installed
from harness.sdk import test_sdk
from harness.tools import ROOT, run

NATIVE = test_sdk() / "sdk/default/openharmony/native"
HEADERS = Path(run(["clang", "-print-resource-dir"]).strip(), "ohos/libc++/include/c++/v1")
# The SDK's runtime has none of these.
LEFT_OUT = {"debug", "legacy_debug_handler", "memory_resource", "int128_builtins"}
# Each takes the slot of the function that it overrides, so either may be called.
NEW_OVERRIDES = ["@_ZNSt4__n113basic_filebufIcNS_11char_traitsIcEEE6xsputnEPKcl",
                 "@_ZNKSt4__n117bad_function_call4whatEv"]


def shape(text):
    """What the caller and the callee have to agree on, in a list of IR parameters."""
    return re.findall(r"\bsret\b|\bbyval\b|(?:align |dereferenceable\()\d+|\[\d+ x \w+\]|"
                      r"\b(?:i\d+|ptr|void|float|double|fp128)\b|\.\.\.",
                      re.sub(r'%"[^"]*"|%[\w.]+|dereferenceable\(1\)', "", text))


def interface(tree, *flags):
    found = {}
    for source in [*tree.glob("libcxx/src/*.cpp"), *tree.glob("libcxx/src/filesystem/*.cpp")]:
        if source.stem in LEFT_OUT:
            continue
        ir = run(["clang++", "--target=aarch64-linux-ohos", f"--sysroot={NATIVE}/sysroot", *flags,
                  "-D_LIBCPP_BUILDING_LIBRARY", "-DLIBCXX_BUILDING_LIBCXXABI", "-w", "-S",
                  "-emit-llvm", f"-I{tree}/libcxx/src", f"-I{tree}/libc", source, "-o", "-"])
        for result, name, parameters in re.findall(r"^define (.*?)@(\w+)\((.*)\)", ir, re.M):
            found[name] = shape(result), shape(parameters.partition(" personality ")[0])
        for name, slots in re.findall(r"^@(_ZTV\w+) = (?!external).*? (\{.*)", ir, re.M):
            # A destructor may be an alias of its base's.
            slots = re.sub(r"B(6v|9\w{3})\d{5,6}", "", slots)  # Each release's ABI tag.
            found[name] = [re.sub(r".*D[012]Ev$", "destructor", s)
                           for s in re.findall(r"ptr (@\w+|null|inttoptr \(i64 -?\d+)", slots)]
    return found


class Exports(unittest.TestCase):
    def test_interfaces_agree(self):
        old = interface(installed("sources/libcxx-15", lambda into: debian.unpack_source(
            "llvm-toolchain-15", into, ["libcxx"])), "-std=c++20")
        tree = Path(run([sys.executable, ROOT / "utils/patch", "source"]).strip())
        # The headers without our patches, which upstream's sources do not expect.
        new = interface(tree, "-std=c++23", "-nostdinc++", f"-I{tree}/libcxx/include",
                        f"-idirafter{HEADERS}",
                        "-DLIBC_NAMESPACE=__llvm_libc_common_utils")
        runtime = NATIVE / "llvm/lib/aarch64-linux-ohos/libc++_shared.so"
        shared = set(run(["llvm-nm", "-DUj", runtime]).split()) & old.keys() & new.keys()
        print(len(shared), "compared")
        self.assertGreater(len(shared), 1000)
        differences = [f"{name}: {before} became {after}" for name in sorted(shared)
                       for before, after in zip_longest(old[name], new[name])
                       if before != after and after not in NEW_OVERRIDES]
        self.assertFalse(differences, "\n".join(differences))


if __name__ == "__main__":
    unittest.main()
