"""Usage: check_signature.py FILE. Fails unless its self-signature is right."""

import re
import struct
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

PAGE = 4096


def hashes(data):
    return [sha256(data[at:at + PAGE].ljust(PAGE, b"\0")).digest()
            for at in range(0, len(data), PAGE)]


image = Path(sys.argv[1]).read_bytes()
sections = subprocess.check_output(["llvm-readelf", "-S", sys.argv[1]], text=True)
offset = int(re.search(r"\.codesign +PROGBITS +\w+ (\w+)", sections)[1], 16)

level = hashes(image)
level[offset // PAGE] = bytes(32)
while len(level) > 1:
    level = hashes(b"".join(level))


def descriptor(signature_size):
    return struct.pack("<4BIQ64s32xI139xB", 1, 1, 12, 0, signature_size, len(image), level[0],
                       0x10, 3)


expected = struct.pack("<II", 1, 288) + descriptor(32) + sha256(descriptor(0)).digest()
if image[offset:offset + PAGE] != expected.ljust(PAGE, b"\0"):
    sys.exit("the signature is wrong")
