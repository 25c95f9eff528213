"""HSAILasm."""

import tempfile
from pathlib import Path

from support import oracles


def tool(content, *flags):
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "given"), Path(folder, "made")
        given.write_bytes(content.encode() if isinstance(content, str) else content)
        oracles.run([oracles.program("HSAILasm"), *flags, given, "-o", made])
        return made.read_bytes()


def printed(brig):
    """It validates what it prints."""
    return tool(brig, "-disassemble").decode()
