"""A folder in which one file is compiled both with -iclang and afresh."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from iclang.edits.compare import contrast, differences
from harness.targets import SSE2, Target
from harness.tools import Command

SECTIONS = ("-ffunction-sections", "-fdata-sections")
# The other two things that -iclang implies.
UNSPLIT, ALL_CHECKS = ("-gno-split-dwarf",), ("-mllvm", "-asan-use-stack-safety=0")
# With the SDK's Debug flags. It has no C library here, so its programs are not run.
OHOS = Target("ohos", "aarch64", (
    "--target=aarch64-linux-ohos", "-fno-limit-debug-info", "-funwind-tables", "-fPIC",
    "-fstack-protector-strong", "-fno-addrsig", "-Wa,--noexecstack"))
NOTICE = re.compile(r"\[IClang Note\].*\n")
EXPLANATION = re.compile(
    r"\[IClang\] .*?: ([a-z-]+): (.*)\n\[IClang\] reused (\d+)(?: of (\d+))?.*\n")


@dataclass
class Outcome:
    mode: str
    reason: str
    reused: int
    compiled: int
    differences: dict[str, str]
    errors: str
    has_other_pads: bool


@dataclass
class Project:
    compiler: Path
    folder: Path
    flags: tuple[str, ...]
    target: Target = SSE2
    precompiled: str = ""

    def _run(self, command: Command, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True,
                              errors="replace",
                              env={**os.environ, "ICLANG_EXPLAIN": "1", **variables})

    def _compile(self, source: str, name: str, *flags: str,
                 **variables: str) -> subprocess.CompletedProcess[str]:
        (self.folder / f"{name}.d").unlink(missing_ok=True)
        return self._run([self.compiler, *self.target.flags, *self.flags, *flags, "-c", source,
                          "-o", f"{name}.o", "-MD", "-MT", "object"], **variables)

    def _behaviour(self, name: str, linker: str) -> str:
        done = self._run([self.compiler, "--driver-mode=g++", *self.target.flags, f"{name}.o",
                          *(each for each in self.flags if each.startswith("-fsanitize")),
                          f"-fuse-ld={linker}", "-Wl,--fatal-warnings", "-o", name])
        if done.returncode:
            return f"does not link: {done.stderr}"
        done = self._run([*self.target.emulator, f"./{name}"])
        return f"status {done.returncode}: {done.stdout!r}"

    def _audit(self, source: str) -> dict[str, str]:
        """Says how our object differs from a whole compile's that omits the same landing pads.

        Clang omits a pad if it happens to have generated the callee already and seen that it
        cannot throw. The audit's compile takes only that choice from ours, and gives no object
        unless it too finds that those callees cannot throw.
        """
        ours, audit = self.folder / "ours.o", self.folder / "audit.o"
        checked = ours.read_bytes()
        audit.unlink(missing_ok=True)
        shutil.rmtree(self.folder / "ours.o.iclang")
        (self.folder / "cache before").rename(self.folder / "ours.o.iclang")
        self._compile(source, "ours", "-iclang", ICLANG_AUDIT=audit.name)
        if ours.read_bytes() != checked:
            return {"audit": "  the same compile gave another object"}
        if not audit.exists():
            return {"audit": "  a call that may throw has no landing pad, or no audit was made"}
        return differences(ours, audit)

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists() or path.read_bytes() != text.encode():
                path.write_text(text, newline="")

    def precompile(self, header: str, is_cxx: bool) -> None:
        """Has the compiles use a precompiled header as CMake does, and keeps it up to date."""
        using = ("-Xclang", "-include-pch", "-Xclang", "user.pch",
                 "-Xclang", "-include", "-Xclang", header)
        text = (self.folder / header).read_text()
        if text != self.precompiled:
            self.flags = self.flags[:-len(using)] if self.precompiled else self.flags
            self._run([self.compiler, *self.target.flags, *self.flags,
                       "-fpch-instantiate-templates", "-x", "c++-header" if is_cxx else "c-header",
                       header, "-o", "user.pch"])
            self.flags, self.precompiled = self.flags + using, text

    def check(self, source: str, linker: str | None = None) -> Outcome:
        """Compiles both ways. With a linker, also runs both programs."""
        cache, copy = self.folder / "ours.o.iclang", self.folder / "cache before"
        shutil.rmtree(copy, ignore_errors=True)
        if cache.is_dir():
            shutil.copytree(cache, copy, copy_function=os.link)
        ours = self._compile(source, "ours", "-iclang")
        fresh = self._compile(source, "fresh", *SECTIONS, *UNSPLIT, *ALL_CHECKS)
        explained = EXPLANATION.search(ours.stderr)
        mode, reason, reused, total = explained.groups("0") if explained else ("none", "", "0", "0")
        seen = {"status": (str(ours.returncode), str(fresh.returncode)),
                "messages": (NOTICE.sub("", EXPLANATION.sub("", ours.stderr)), fresh.stderr)}
        found, has_other_pads = {}, False
        if not ours.returncode and not fresh.returncode:
            seen["dependencies"] = ((self.folder / "ours.d").read_text(),
                                    (self.folder / "fresh.d").read_text())
            found = differences(self.folder / "ours.o", self.folder / "fresh.o")
            if found and mode in ("warm-up", "incremental"):
                found, has_other_pads, linker = self._audit(source), True, linker or "lld"
            if linker and self.target is not OHOS:
                seen["behaviour"] = (self._behaviour("ours", linker),
                                     self._behaviour("fresh", linker))
        elif (self.folder / "ours.o").exists():
            found["object"] = "  an object outlived an error"
        found |= {name: contrast(have, want)
                  for name, (have, want) in seen.items() if have != want}
        return Outcome(mode, reason, int(reused), int(total) - int(reused), found,
                       fresh.stderr if fresh.returncode else "", has_other_pads)
