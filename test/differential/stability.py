"""Checks that a build gives the same bytes again, and the same code with -g."""

from dataclasses import dataclass
from pathlib import Path

from differential.session import Compiler, attempt
from harness.targets import Target
from harness.tools import HarnessError, quote, run

# ASLR moves the heap as a whole. These move its blocks against each other, under jemalloc and
# under ASan, and fill new ones with other bytes.
_OTHER_HEAP = ["env", "MALLOC_CONF=tcache:false,junk:true",
               "ASAN_OPTIONS=redzone=64:malloc_fill_byte=17"]
# A link, so that LTO runs, which needs no library and no main.
_LINK = ["-nostdlib", "-Wl,--unresolved-symbols=ignore-all,--entry=0",
         "-Wl,--undefined-glob=main,--undefined-glob=loop*"]


@dataclass(frozen=True)
class Build:
    compiler: Compiler
    target: Target
    arguments: list[str]
    folder: Path

    def _run(self, command: list[str]) -> None:
        with (self.folder / "build.sh").open("a") as script:
            print(quote(command), file=script)
        ending = attempt(command, 120, self.folder)
        if ending.status:
            raise HarnessError(f"this command {ending.describe()}\n{quote(command)}\n"
                               + ending.errors[:3000])

    def image(self, name: str, debug: str, launcher: list[str]) -> bytes:
        self._run([*launcher, *self.compiler.command(self.target, self.arguments), *_LINK, debug,
                   "-o", name])
        return (self.folder / name).read_bytes()

    def code(self, name: str, debug: str) -> bytes:
        if not (self.folder / name).exists():
            self.image(name, debug, [])
        run(["llvm-objcopy-22", "-Obinary", "-j.text", name, f"{name}.text"], self.folder)
        return (self.folder / f"{name}.text").read_bytes()


def fault(ours: Build) -> str:
    """Says what is unstable in our build. Leaves a build.sh."""
    for earlier in [*ours.folder.glob("*-debug"), *ours.folder.glob("*-plain")]:
        earlier.unlink()
    if ours.image("ours-debug", "-g", []) != ours.image("again-debug", "-g", _OTHER_HEAP):
        return "two builds differ"
    if ours.code("ours-debug", "-g") != ours.code("ours-plain", "-g0"):
        return "-g changes the code"
    return ""
