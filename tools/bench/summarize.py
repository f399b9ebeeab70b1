# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""Usage: summarize.py PERIOD [ROOT] <REPORT

Prints as NAME=VALUE what a text report of mmap3 or of perf says: the number of
samples, and the shares of the symbols that matter. "whole" is the share of the
stacks that reach the function ROOT.
"""

import re
import sys
from typing import Iterator

# The tools may name a rare address differently, as with a symbol's version.
LEAST_PERCENT = 5

OUR_SAMPLES = re.compile(r"# (\d+) samples ")
# After a loss, the number of samples is followed by that of the doubtful ones.
OUR_ROW = re.compile(r" *(?P<self>[\d.]+)% +(?:(?P<total>[\d.]+)% +)?"
                     r"(?:\d+ +){1,2}probe +\S+ +(?P<name>\S+)")
PERF_PERIODS = re.compile(r"# Event count \(approx\.\): (\d+)")
PERF_ROW = re.compile(r" *(?:(?P<total>[\d.]+)% +)?(?P<self>[\d.]+)% +"
                      r"probe +\S+ +\[.\] (?P<name>\S+)")


def facts(line: str, period: int) -> Iterator[str]:
    if match := OUR_SAMPLES.match(line):
        yield f"reported={match[1]}"
    elif match := PERF_PERIODS.match(line):
        yield f"reported={int(match[1]) // period}"
    elif match := OUR_ROW.match(line) or PERF_ROW.match(line):
        if float(match["self"]) >= LEAST_PERCENT:
            yield from (f"{share}:{match['name']}={match[share]}"
                        for share in ["self", "total"] if match[share])


def whole(line: str, roots: list[str]) -> Iterator[str]:
    """Both tools begin a row with its own share and its total, of which the total is the larger."""
    words = line.split()
    if len(words) > 2 and words[-1] in roots and words[1].endswith("%"):
        yield f"whole={max(float(word[:-1]) for word in words[:2])}"


if __name__ == "__main__":
    print(*(fact for line in sys.stdin
            for fact in [*facts(line, int(sys.argv[1])), *whole(line, sys.argv[2:])]))
