"""What LLVM's own tools say of machine code."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .tools import llvm

# This is narrower than the daemon's rule, on purpose: it is what nobody would dispute.
PACKED_ARITHMETIC = re.compile(
    r"v?((add|sub|mul|div|min|max|sqrt)p[sd]|p(add|sub|mul|madd|min|max|avg|sll[wq]|srl[wq]|sra)\w*"
    r"|fn?m(add|sub)\d+p[sd]|cvt+(dq2p[sd]|p[sd]2dq))$")


@dataclass
class Listing:
    """One function, as llvm-objdump prints it."""
    size: int
    mnemonics: list[str] = field(default_factory=list)
    callees: list[str] = field(default_factory=list)  # Only a linked file names them.
    has_wide_vectors: bool = False

    @property
    def calls(self) -> int:
        return sum(name.startswith("call") or name in ("bl", "blr") for name in self.mnemonics)

    @property
    def packed(self) -> int:
        return sum(bool(PACKED_ARITHMETIC.match(name)) for name in self.mnemonics)


def sizes(file: Path) -> dict[str, int]:
    """Of the functions of an ELF file, by llvm-nm."""
    lines = llvm("llvm-nm", "-S", "--defined-only", file).stdout.decode().splitlines()
    return {words[3]: int(words[1], 16) for words in map(str.split, lines)
            if len(words) == 4 and words[2] in "TtWi" and int(words[1], 16)}


def listings(file: Path) -> dict[str, Listing]:
    """The functions of an ELF file, under each name that llvm-objdump heads one with."""
    known = sizes(file)
    text = llvm("llvm-objdump", "-dz", "--no-show-raw-insn", "--show-all-symbols", file).stdout
    found: dict[str, Listing] = {}
    current, start = Listing(0), -1
    for line in text.decode().splitlines():
        if (heading := re.match(r"([0-9a-f]+) <(.*)>:$", line)) and heading[2] in known:
            if current.mnemonics or int(heading[1], 16) != start:
                current, start = Listing(known[heading[2]]), int(heading[1], 16)
            found[heading[2]] = current
        elif code := re.match(r" *([0-9a-f]+):\s+(\S+)", line):
            if 0 <= int(code[1], 16) - start < current.size:
                current.mnemonics.append(code[2])
                current.callees += re.findall(r"(?:callq|jmp).*<(\w+)(?:@plt)?>$", line)
                if "%ymm" in line and PACKED_ARITHMETIC.match(code[2]):
                    current.has_wide_vectors = True
    return found
