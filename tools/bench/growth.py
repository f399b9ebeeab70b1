# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""Rows whose peer is the same command on a tenth of the input.  grow.c is the workload."""

import os
import shlex
from typing import Iterator, NamedTuple

import files
from check import Check
from machine import MMAP3, PROBE, Job
from row import HOST, Row, Value

TIMES = 10
LINEAR = 13.0
CONSTANT = 1.5


class Kind(NamedTuple):
    name: str
    workload: str
    usual: int
    # The target for memory, by whether each further one is distinct from the others.
    memory: float
    full_cache: bool = False


KINDS = [
    Kind("processes", "processes", 1000, CONSTANT),
    Kind("mappings", "mappings", 5000, LINEAR),
    Kind("distinct files", "files", 300, LINEAR),
    Kind("copies of one file", "copies", 300, CONSTANT),
    Kind("JIT processes", "jit", 300, LINEAR),
    Kind("reloads", "reloads", 5000, CONSTANT),
    Kind("entries in a full cache", "files", 300, LINEAR, full_cache=True),
]

# Turns a text report by symbol into facts.
FACTS = shlex.join(["awk", """/ lost$/ { lost = $(NF - 1) } $NF ~ /ns_get16$/ { named += $2 }
                              END { print "lost=" lost, "named=" named + 0 }"""])


def jobs(kind: Kind, count: int) -> list[Job]:
    """The last recording is the one that is reported.  Its files are then only in the cache, if that had room."""
    name = f"{kind.name}-{count}".replace(" ", "-")
    room = count * os.path.getsize(files.library("libresolv.so.2")) if kind.full_cache else 1 << 34
    record = [MMAP3, "record", "-e", "page-faults:u", "-c", "1", "-m", "8M", "--cache-limit", str(room),
              "--output", f"{name}.data", "--", PROBE, "grow", kind.workload, str(count)]
    report = [MMAP3, "report", "--sort", "symbol", f"{name}.data"]
    cache = f"MMAP3_CACHE=$PWD/{name}"
    inspect = f"{cache} {shlex.join(report)} | {FACTS}; {shlex.quote(PROBE)} grow none 0 >/dev/null"
    reports = [Job(HOST, ("whole", "none", metric, *report), variables=cache, inspect=f"{FACTS} <stdout")
               for metric in ["own", "rss"] if not kind.full_cache]
    return [Job(HOST, ("whole", "none", "own", *record), variables=cache, inspect=inspect), *reports]


def growth() -> Iterator[Row]:
    for kind in KINDS:
        many = TIMES * kind.usual
        check = Check(none=("lost",), exactly=(("named", many, kind.usual),))
        measures = [("record", "CPU", "host ns", LINEAR), ("report", "CPU", "host ns", LINEAR),
                    ("report", "memory", "bytes", kind.memory)]
        for (command, what, unit, target), ours, peer in zip(measures, jobs(kind, many), jobs(kind, kind.usual)):
            yield Row(f"{command}, {many:,} {kind.name}, {what}", unit, Value(ours), Value(peer),
                      f"{kind.usual:,} of them", target, check)
