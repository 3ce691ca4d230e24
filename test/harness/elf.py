"""Opens ELF files with pyelftools."""

import io
import sys
from pathlib import Path
from typing import Any

# The first python3 on PATH may not be Debian's.
sys.path.append("/usr/lib/python3/dist-packages")

from elftools.elf.elffile import ELFFile  # noqa: E402


def read_elf(path: Path) -> Any:
    return ELFFile(io.BytesIO(path.read_bytes()))
