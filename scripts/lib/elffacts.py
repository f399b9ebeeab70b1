# SPDX-License-Identifier: GPL-2.0
"""What binutils lists of an ELF file: its code, its symbols, its FDEs and its PLT entries."""

import bisect
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

LONGEST_PADDING = 63


class Range(NamedTuple):
    start: int
    end: int
    name: str = ""


class Segment(NamedTuple):
    offset: int
    address: int
    size: int


def output(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8",
                          errors="replace", check=False).stdout


def build_id(path: Path) -> str:
    found = re.search(r"Build ID: (\w+)", output("readelf", "-n", path))
    return found[1] if found else ""


def code_segments(path: Path) -> list[Segment]:
    rows = re.findall(r"^ +LOAD +(\w+) (\w+) \w+ (\w+) \w+ ..E", output("readelf", "-lW", path), re.M)
    return [Segment(*(int(field, 16) for field in row)) for row in rows if int(row[2], 16)]


def code_sections(path: Path) -> list[Range]:
    rows = re.findall(r"\] (\S+) +\w+ +(\w+) \w+ (\w+) \w+ +W?AX", output("readelf", "-SW", path))
    return [Range(int(start, 16), int(start, 16) + int(size, 16), name) for name, start, size in rows]


def symbols(path: Path) -> set[Range]:
    """A symbol without a size has an empty range."""
    rows = re.findall(r"^ *\d+: (\w+) +(\w+) (?:I?FUNC|NOTYPE|OBJECT|<OS specific>: 10) +\w+ +\w+ +\d+ (.+)",
                      output("readelf", "-sW", path), re.M)
    return {Range(int(start, 16), int(start, 16) + int(size, 0), name.partition("@")[0])
            for start, size, name in rows}


def fdes(path: Path) -> list[Range]:
    rows = re.findall(r" FDE cie=\w+ pc=(\w+)\.\.(\w+)",
                      output("readelf", "--debug-dump=frames,no-follow-links", path))
    return sorted(Range(int(start, 16), int(end, 16)) for start, end in rows)


def plt_entries(path: Path, sections: list[Range]) -> list[Range]:
    """Where objdump labels no entry, each is named as it would name an IFUNC's: by the resolver."""
    entries = []
    for section in sections:
        if "plt" not in section.name:
            continue
        listing = output("objdump", "-d", "-j", section.name, path)
        labels = re.findall(r"^(\w+) <(.*)>:$", listing, re.M)
        if [name for _, name in labels] == [section.name]:
            resolvers = dict(re.findall(r"^0*(\w+) .*_IRELATIVE +(\w+)", output("readelf", "-rW", path), re.M))
            labels = [(start, f"*ABS*+{resolvers.get(slot, 0)}@plt")
                      for start, slot in re.findall(r"^ *(\w+):.*jmp +\*.*# (\w+)", listing, re.M)]
        starts = [int(start, 16) for start, _ in labels] + [section.end]
        entries += [Range(starts[i], starts[i + 1], name) for i, (_, name) in enumerate(labels)]
    return entries


def go_names(path: Path, addresses: list[int]) -> dict[int, str]:
    """What Go's own tool reads from the table that a stripped Go program keeps"""
    if not shutil.which("go") or ".gopclntab" not in output("readelf", "-SW", path):
        return {}
    lines = output("go", "tool", "addr2line", path, text="".join(f"{address:#x}\n" for address in addresses))
    return dict(zip(addresses, lines.splitlines()[::2]))


class Functions:
    """Which symbols of some files cover an address."""

    def __init__(self, files: list[Path], sections: list[Range], frames: list[Range]) -> None:
        self.all = sorted(set().union(*map(symbols, files)))
        self.starts = [symbol.start for symbol in self.all]
        self.longest = max((symbol.end - symbol.start for symbol in self.all), default=0)
        self.frame_ends = {frame.start: frame.end for frame in frames}
        self.limits = sorted({*self.starts, *(r.start for r in frames + sections), *(r.end for r in sections)})

    def sized(self, address: int) -> set[str]:
        first = bisect.bisect_left(self.starts, address - self.longest)
        last = bisect.bisect_right(self.starts, address)
        return {symbol.name for symbol in self.all[first:last] if address < symbol.end}

    def unsized(self, address: int) -> set[str]:
        """Those that no other symbol, and no edge of an FDE or a section, separates from the address"""
        below = bisect.bisect_right(self.limits, address)
        start = self.limits[below - 1] if below else -1
        if address >= self.frame_ends.get(start, address + 1):
            return set()
        here = self.all[bisect.bisect_left(self.starts, start):bisect.bisect_right(self.starts, start)]
        return {symbol.name for symbol in here if symbol.end == start}

    def covering(self, address: int) -> set[str]:
        return self.sized(address) | self.unsized(address)

    def before_padding(self, address: int) -> set[str]:
        """The function before, if the address is in the few unused bytes that align the next"""
        after = bisect.bisect_right(self.limits, address)
        if self.covering(address) or after in (0, len(self.limits)):
            return set()
        first = max(self.limits[after - 1], self.limits[after] - LONGEST_PADDING - 1)
        return next(filter(None, map(self.covering, reversed(range(first, address)))), set())
