"""Finishes the Linux programs, whose hot files the launcher has left as unoptimized bitcode."""

import json
import re
import shutil
from pathlib import Path

from harness.cache import replacing
from harness.tools import Command, run
from releasing.hosts import Host
from releasing.launcher import HOT_LIST, object_name
from releasing.links import Link, Steps
from releasing.training import train
from releasing.upstream import DEBIAN

# The counters go in before these would act, so the build that is only trained can do without.
QUICKLY = ["-fno-bisheng", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops",
           *(word for option in ("-inline-threshold=0", "-inlinehint-threshold=0", "-fast-isel",
                                 "-optimize-regalloc=0", "-vp-counters-per-site=2")
             for word in ("-mllvm", option))]
# The hot libraries that the other programs use too.
BASIC = re.compile(r"LLVM(BinaryFormat|Core|DebugInfo\w*|MC|Option|Support|TargetParser|\w+Desc)/")


def hot_objects(everyday: Path) -> list[str]:
    """The objects that define a function of cmake/function-order.txt's hot part."""
    order = (everyday.parent / "cmake/function-order.txt").read_text()
    hot = set(order.partition("# Run by every compile.")[0].split())
    archives = [file for part in ("LLVM", "clang") for file in DEBIAN.glob(f"lib/lib{part}*.a")]
    symbols = run([DEBIAN / "bin/llvm-nm", "--print-file-name", "--defined-only", *archives,
                   *everyday.glob("**/libbisheng-*.a")])
    return sorted({f"{library}/{member}" for library, member, function in
                   re.findall(r"/lib([^/\n]+)\.a:(\S+): \w+ [Tt] (_Z\S+)$", symbols, re.MULTILINE)
                   if function in hot})


def with_patched(names: list[str], everyday: Path) -> list[str]:
    """Adds the patched files that take the place of one of those objects."""
    members = {name.partition("/")[2] for name in names}
    return sorted({*names, *(object_name(str(file)) for file in
                             everyday.glob("CMakeFiles/patched-*/**/*.o") if file.name in members)})


class Bitcode:
    """The unoptimized files that a link would take."""

    def __init__(self, host: Host, compiler: Link, builds: list[Path]) -> None:
        self.host = host
        hot = set((host.folder / HOT_LIST).read_text().split())
        linked = {file.stem.removeprefix("lib") for file in compiler.inputs()}
        self.sources: dict[Path, str] = {}
        for build in builds:
            for entry in json.loads((build / "compile_commands.json").read_text()):
                output = entry["command"].rpartition(" -o ")[2].split()[0]
                name = object_name(output)
                if name in hot and (name.partition("/")[0] in linked or "patched" in name):
                    self.sources[build / output] = entry["file"]

    def of_compiler(self) -> list[Path]:
        replaced = tuple(source.partition("/patched")[2] for source in self.sources.values()
                         if "/patched/" in source)
        return [file for file, source in self.sources.items()
                if "/patched/" in source or not source.endswith(replaced)]

    def of_other_programs(self) -> list[Path]:
        return [file for file in self.sources if BASIC.match(object_name(str(file)))]

    def compile(self, steps: Steps, files: list[Path], flags: Command,
                reads: list[Path]) -> list[Path]:
        return [steps.add(steps.folder / file.relative_to(self.host.folder), [file, *reads],
                          [self.host.compiler, "-O2", "-fno-pie", "-ffunction-sections",
                           "-fdata-sections", *flags, "-c", "-xir", file]) for file in files]


def _take_profile(bitcode: Bitcode, compiler: Link, everyday: Path, profile: Path) -> None:
    steps = Steps(bitcode.host.folder / "instrumented")
    objects = bitcode.compile(steps, bitcode.of_compiler(), ["-fprofile-generate", *QUICKLY], [])
    program = steps.folder / "bin/clang"
    steps.link(program, compiler.edited(["-fprofile-generate", *objects], set(bitcode.sources)))
    steps.run()
    (steps.folder / "lib").unlink(missing_ok=True)
    (steps.folder / "lib").symlink_to(everyday / "lib")
    counts = steps.folder / "counts"
    shutil.rmtree(counts, ignore_errors=True)
    train(program, counts)
    with replacing(profile) as draft:
        run([DEBIAN / "bin/llvm-profdata", "merge", "-o", draft, counts])


def finish(host: Host, links: dict[str, Link], builds: list[Path], everyday: Path) -> None:
    compiler = links["clang"]
    bitcode = Bitcode(host, compiler, builds)
    profile = host.folder / "compiler.profdata"
    if not profile.exists():
        _take_profile(bitcode, compiler, everyday, profile)

    steps = Steps(host.folder / "plain")
    native = bitcode.compile(steps, bitcode.of_other_programs(), [], [])
    plain: Command = ["-Wl,--start-lib", *native, "-Wl,--end-lib"]
    for name, link in links.items():
        if link is not compiler:
            steps.link(host.programs / name, link.edited(plain, set()))
    steps.run()

    steps = Steps(host.folder / "optimized")
    flags = ["-flto=thin", f"-fprofile-use={profile}", "-fsplit-machine-functions"]
    objects = bitcode.compile(steps, bitcode.of_compiler(), flags, [profile])
    # The profile parts hot blocks from cold, and orders what function-order.txt does not.
    link = compiler.edited(["-O2", *flags, f"-Wl,--thinlto-cache-dir={steps.folder}/cache",
                            *objects], set(bitcode.sources))
    steps.link(host.programs / "clang", link)
    steps.run()
