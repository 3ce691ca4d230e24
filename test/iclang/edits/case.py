"""A test that makes given edits, and compares each compile with a fresh one."""

import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path

from harness.targets import SSE2, Target
from harness.tools import find_program
from iclang.edits.project import Outcome, Project

HEADER = "#pragma once\n#ifdef __cplusplus\nextern \"C\"\n#endif\nint printf(const char *, ...);\n"
REUSES, WHOLE, PLAIN = "incremental", "warm-up", "plain"
GUARD = """struct Guard { ~Guard() { printf("cleaned "); } };
    struct Box : Guard { int size = 1; };
    int armed;
    int other() { return armed < 0 ? throw 0 : 0; }
    """


class EditCase(unittest.TestCase):
    def check(self, text: str, *edits: tuple[str, str, str | None], flags: Sequence[str] = (),
              header: str = "", source: str = "main.cpp", target: Target = SSE2,
              files: dict[str, str] | None = None, linker: str | None = "lld",
              other_pads: bool = False) -> Outcome:
        """Each edit is the old text, the new text, and the mode that it has to get."""
        files = {source: f'#include "a.h"\n{text}\n', "include/a.h": HEADER + header,
                 **(files or {})}
        with tempfile.TemporaryDirectory(prefix="with space ") as folder:
            project = Project(find_program("clang"), Path(folder),
                              ("-g", "-Iinclude", *flags), target)
            project.write(files)
            project.check(source)
            files[source] += "// Warm up.\n"
            for old, new, mode in (("", "", None), *edits):
                name = next(name for name in files if old in files[name])
                files[name] = files[name].replace(old, new, 1)
                project.write(files)
                outcome = project.check(source, linker if mode else None)
                with self.subTest(old=old, new=new, reason=outcome.reason):
                    self.assertFalse(outcome.differences, "\n" + "\n".join(
                        f"{name}\n{values}" for name, values in outcome.differences.items()))
                    self.assertTrue(other_pads or not outcome.has_other_pads)
                    self.assertEqual(bool(outcome.errors), "ERROR" in new, outcome.errors)
                    self.assertEqual(outcome.mode, mode or outcome.mode)
        return outcome
