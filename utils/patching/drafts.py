"""Turns a patch into copies of upstream's files to edit, and those back into the patch."""

import shutil
from pathlib import Path

from harness.cache import write_text
from harness.tools import HarnessError, note
from patching.hunks import hunks_between, lines_of
from patching.patches import Patch, check_patchable, is_header, misfit, patched_text, read_patch

NEW_HEADER = "Test:"


class Draft:
    """A folder of upstream's files with one patch applied, and no other."""

    def __init__(self, root: Path, name: str, source: Path, build: Path):
        self.path, self.source = root / name, source
        self.patch = read_patch(root, name) if self.path.exists() else Patch(name, NEW_HEADER, {})
        self.folder = build / "edit" / Path(name).parts[0] / self.path.stem
        # What the copies were made from, to notice a change on either side.
        self.origin = self.folder / "origin"

    def _origin_of(self, patch: Patch) -> str:
        return f"{self.source}\n{patch.body()}"

    def _copies(self) -> list[str]:
        return sorted(path.relative_to(self.folder).as_posix()
                      for path in self.folder.rglob("*")
                      if path.suffix == ".cpp" or self._is_header(path))

    def _is_header(self, path: Path) -> bool:
        file = path.relative_to(self.folder).as_posix()
        return is_header(file) and (self.source / file).is_file()

    def _edited(self) -> Patch:
        hunks = {file: list(hunks_between(self.source / file, self.folder / file))
                 for file in self._copies()}
        return Patch(self.patch.name, self.patch.header,
                     {file: each for file, each in hunks.items() if each})

    def _is_outdated(self) -> bool:
        return self.origin.exists() and self.origin.read_text() != self._origin_of(self.patch)

    def _outdated_error(self) -> HarnessError:
        return HarnessError(f"{self.patch.name} or upstream has changed since the copies in "
                            f"{self.folder} were made; move that folder away and edit again")

    def open(self, more_files: list[str]) -> list[Path]:
        """Returns the copies, and makes those that are missing."""
        for file in more_files:
            check_patchable(self.patch.name, file, self.source)
        if self._is_outdated():
            if self.origin.read_text() != self._origin_of(self._edited()):
                raise self._outdated_error()
            shutil.rmtree(self.folder)
        for file in sorted({*self.patch.files, *more_files} - set(self._copies())):
            check_patchable(self.patch.name, file, self.source)
            old, fitting = lines_of(self.source / file), []
            for hunk in self.patch.files.get(file, []):
                if problem := misfit(self.patch, file, hunk, old):
                    note(f"warning: {problem}\nMake that change again in the copy.")
                else:
                    fitting.append(hunk)
            write_text(self.folder / file, patched_text(
                self.source, file, [Patch(self.patch.name, "", {file: fitting})]))
        write_text(self.origin, self._origin_of(self.patch))
        return [self.folder / file for file in self._copies()]

    def save(self) -> Patch:
        if not self._copies():
            raise HarnessError(f"nothing is being edited; run: utils/patch edit {self.patch.name}")
        if self._is_outdated():
            raise self._outdated_error()
        self.open([])
        patch = self._edited()
        if not patch.files:
            raise HarnessError(f"the copies in {self.folder} do not differ from upstream's files")
        write_text(self.path, patch.text())
        write_text(self.origin, self._origin_of(patch))
        return patch
