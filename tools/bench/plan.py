# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""What is measured, against which peer, what both must deliver, and the target for the ratio."""

import shlex
import sys
from dataclasses import dataclass, replace
from typing import Callable, Iterator, Optional

import files
from check import Check
from machine import MMAP3, PROBE, Job, Machine


@dataclass(frozen=True)
class Value:
    """The result of a job, less that of a baseline, over a count."""

    job: Job
    less: Optional[Job] = None
    per: int = 1


@dataclass(frozen=True)
class Row:
    """One line of the table.  By default it is measured both in a guest and with --native."""

    name: str
    unit: str
    ours: Value
    peer: Optional[Value] = None
    peer_name: str = ""
    at_most: Optional[float] = None
    check: Check = Check()
    emulated: bool = True
    native: bool = True

    def __post_init__(self) -> None:
        assert not self.peer or self.check.same or self.check.none, f"{self.name} checks nothing"


HOST = Machine()
MMAP2 = "MMAP2 + build_id"
PERF = "perf record -BN"

# Stands for the path of perf, which is built only if a chosen row has it.
STOCK_PERF = "@PERF@"

MAPPINGS = Check(same=("mappings",))
IDS = Check(same=("mappings", "ids", "id_sum"))
# The kernel's work for a file that may change is not that for an installed library.
STABLE_IDS = replace(IDS, none=("unstable",))
NOTHING = Check(none=("mappings", "unmaps", "forks"))


def cost(kernel: str, operation: str, listener: str = "none", cpus: int = 1,
         on_9p: bool = False) -> Job:
    return Job(Machine(kernel, cpus), ("cost", operation, listener),
               variables="BENCH_ROOT=/" if on_9p else "")


def added(kernel: str, operation: str, listener: str, base: str = "none",
          on_9p: bool = False) -> Value:
    """The two jobs run back to back: what a program costs drifts with what has run before."""
    # The events that do not match need a second CPU.
    cpus = 2 if ":" in listener else 1
    tag = f"{listener} less {base}"
    return Value(replace(cost(kernel, operation, listener, cpus, on_9p), tag=tag),
                 replace(cost(kernel, operation, base, cpus, on_9p), tag=tag))


def against_mmap2(name: str, operation: str, ours: str, peer: str, check: Check,
                  target: Optional[float] = None, on_9p: bool = False) -> Row:
    return Row(name, "insns", added("patched", operation, ours, on_9p=on_9p),
               added("stock", operation, peer, on_9p=on_9p), MMAP2, target, check,
               native=not on_9p)


def whole(machine: Machine, target: str, metric: str, *command: str, setup: str = "",
          inspect: str = "") -> Value:
    return Value(Job(machine, ("whole", target, metric, *command), setup, inspect=inspect))


RECORD = ["record", "-N", "-e", "cpu-clock", "-o", "out.data"]
MMAP3_RECORD = [MMAP3, *RECORD]
PERF_RECORD = [STOCK_PERF, *RECORD, "-B", "--no-bpf-event", "--proc-map-timeout", "100000"]


def compiles() -> Iterator[Row]:
    command = files.compile_command()
    setup = shlex.join(["stage", *files.compile_files()])

    def watched(kernel: str, listener: str) -> Job:
        return Job(Machine(kernel), ("cost", "command", listener, *command), setup)

    def recorded(kernel: str, recorder: list[str]) -> Value:
        job = [PROBE, "enter", *command]
        value = whole(Machine(kernel), "none", "cpu", *recorder, "-F", "1000", "--", *job,
                      setup=setup)
        return Value(value.job, whole(Machine(kernel), "none", "cpu", *job, setup=setup).job)

    yield Row("a compile, added by the default records", "insns",
              Value(watched("patched", "default"), watched("patched", "none")),
              Value(watched("stock", "perf"), watched("stock", "none")), MMAP2,
              check=Check(same=(*IDS.same, "forks")))
    yield Row("a compile, added by a whole recording at 1,000 Hz", "insns",
              recorded("patched", MMAP3_RECORD), recorded("stock", PERF_RECORD), PERF,
              check=Check(same=(*IDS.same, "threads", "samples")))
    yield Row("the compile itself", "insns", Value(watched("patched", "none")))


def defaults() -> Iterator[Row]:
    yield from compiles()
    yield against_mmap2("starting a program, added by the default records", "program", "default",
                        "perf", STABLE_IDS)
    yield against_mmap2("text mapping and its MUNMAP, added by the default records", "text",
                        "default", "perf", replace(STABLE_IDS, some=("unmaps",)))


def listeners() -> Iterator[Row]:
    yield against_mmap2("text mapping, added", "text", "mmap3", "mmap2", IDS, 0.65)
    yield against_mmap2("text mapping on 9p, added", "text", "mmap3", "mmap2", IDS, 0.8, on_9p=True)
    yield against_mmap2("text mapping with 256 events, added", "text", "mmap3:256", "mmap2:256",
                        IDS, 0.65)
    yield against_mmap2("text mapping with its file block, added", "text", "file-id", "mmap2",
                        STABLE_IDS)
    yield against_mmap2("text mapping and its MUNMAP, added", "text", "munmap", "mmap2",
                        replace(IDS, some=("unmaps",)))
    for name, operation in [("a file just opened and read", "load"),
                            ("a file just opened", "load-unread")]:
        yield against_mmap2(f"text mapping of {name}, added", operation, "mmap3", "mmap2", IDS)
        yield against_mmap2(f"text mapping of {name} on 9p, added", operation, "mmap3", "mmap2",
                            IDS, on_9p=True)
    yield against_mmap2("data mapping nobody asked for, added", "data", "all", "mmap2", NOTHING,
                        0.05)
    yield against_mmap2("text mapping of an unwatched task, added", "text", "other-all",
                        "other-mmap2", NOTHING, 0.05)
    yield against_mmap2("starting a program, added", "program", "munmap", "mmap2", IDS, 0.5)
    yield Row("starting a program, added by the mapping records alone", "insns",
              added("patched", "program", "munmap", "tasks"),
              added("stock", "program", "mmap2", "tasks"), MMAP2, check=IDS)
    yield against_mmap2("text mapping on a cold cache, added (the peer gets no ID)", "cold",
                        "mmap3", "mmap2", replace(MAPPINGS, some=("ids", "reads")))
    yield against_mmap2("text mapping on a cold cache, added by a disabled event", "cold",
                        "disabled-mmap3", "disabled-mmap2", Check(none=("mappings", "reads")))
    yield from mmap2_users()
    yield from forks()


def mmap2_users() -> Iterator[Row]:
    for name, operation, listener, check, target in [
            ("text mapping", "text", "mmap2", IDS, 1.0),
            ("text mapping with 256 events", "text", "mmap2:256", IDS, 1.0),
            ("data mapping", "data", "mmap2", NOTHING, None),
            ("unwatched task", "text", "other-mmap2", NOTHING, None)]:
        yield Row(f"MMAP2 + build_id with the series: {name}, added", "insns",
                  added("patched", operation, listener), added("stock", operation, listener),
                  "stock", target, check, native=False)


def forks() -> Iterator[Row]:
    quiet = Check(same=("forks",), none=("inherited",))
    for parent, operation, check, target in [
            ("a single-threaded", "fork", quiet, 1.03),
            ("a quiet threaded", "fork-quiet", quiet, None),
            ("a busy threaded", "fork-busy", Check(same=("forks",), some=("inherited",)), None)]:
        yield Row(f"recorded fork of {parent} parent, with exact_fork", "insns",
                  Value(cost("patched", operation, "default")),
                  Value(cost("patched", operation, "inexact")), "without it", target, check)
    # The probe has four executable mappings of its own.
    yield Row("mmap_on_fork, per inherited mapping", "insns",
              Value(cost("patched", "fork-100", "all"), cost("patched", "fork-100", "munmap"), 104),
              check=Check(some=("inherited",)))


def no_listener() -> Iterator[Row]:
    for operation in ["mmap", "munmap", "mprotect", "mremap", "fork", "thread"]:
        yield Row(f"{operation}, no listener", "insns", Value(cost("patched", operation)),
                  Value(cost("stock", operation)), "stock", 1.005, NOTHING, native=False)


def rings() -> Iterator[Row]:
    def counted(kernel: str, cpus: int, listener: str = "mmap3") -> Value:
        return Value(Job(Machine(kernel, cpus), ("rings", str(cpus), listener, "200", "4")))

    def timed(cpus: int, listener: str = "mmap3") -> Value:
        return Value(Job(HOST, ("rings", str(cpus), listener, "1000", "32")))

    yield Row("cost per record, 1 CPU", "insns", counted("patched", 1),
              counted("stock", 1, "mmap2"), MMAP2, 1.0, IDS, native=False)
    # The small kernel has no ACPI, and finds 16 CPUs at most.
    for cpus in [2, 8, 32, 64]:
        yield Row(f"cost per record, {cpus} CPUs against 1, on the full kernel", "insns",
                  counted("full", cpus), counted("full", 1), "1 CPU", 1.1, IDS, native=False)

    # With emulated CPUs these would measure the host.
    for cpus in [1, 2]:
        yield Row(f"time per record, {cpus} of 2 CPUs producing", "host ns", timed(cpus),
                  timed(cpus, "mmap2"), MMAP2, 1.0, IDS, emulated=False)
    yield Row("time per record, 2 CPUs against 1", "host ns", timed(2), timed(1), "1 CPU", 1 / 1.8,
              IDS, emulated=False)
    yield Row("time per record, 2 CPUs against 1, for MMAP2", "host ns", timed(2, "mmap2"),
              timed(1, "mmap2"), "1 CPU", check=IDS, emulated=False)


def attach() -> Iterator[Row]:
    patched, stock = Machine("patched", 4), Machine("stock", 4)
    process = Check(same=(*IDS.same, "threads"))
    one = ["-F", "1000", "-p", "PID", "--", "true"]
    for name, shape, target in [("1 thread", "1,0,1", 0.1),
                                ("200 threads", "200,0,1", None),
                                ("2,000 threads", "2000,0,1", 0.3),
                                ("6,000 mappings", "1,6000,1", None),
                                ("60,000 mappings", "1,60000,1", 0.25),
                                ("6,000 mappings of 100 files", "1,6000,100", None),
                                ("60,000 mappings of 1,000 files", "1,60000,1000", 0.25)]:
        ours = whole(patched, shape, "cpu", *MMAP3_RECORD, *one)
        yield Row(f"record -p, {name}", "insns", ours,
                  whole(stock, shape, "cpu", *PERF_RECORD, *one), PERF, target, process)
        if target:
            yield Row(f"record -p, {name}, against our /proc fallback", "insns", ours,
                      whole(patched, shape, "cpu", *MMAP3_RECORD, "--fallback", *one),
                      "--fallback", check=process)

    shape = "1,60000,1000"
    yield Row("record -p, 60,000 mappings of 1,000 files, against perf with no IDs at all", "insns",
              whole(patched, shape, "cpu", *MMAP3_RECORD, *one),
              whole(stock, shape, "cpu", *PERF_RECORD, "--no-buildid-mmap", *one),
              "--no-buildid-mmap", check=Check(same=("mappings", "threads"), some=("ids",)))

    everything = ["-F", "1000", "-a", "--", PROBE, "now"]
    for threads, target in [(2000, None), (20000, 0.2)]:
        shape = f"{threads},0,1"
        yield Row(f"record -a, {threads:,} threads, until sampling starts", "insns",
                  whole(patched, shape, "start", *MMAP3_RECORD, *everything),
                  whole(stock, shape, "start", *PERF_RECORD, *everything), PERF, target, process)


def ioctls() -> Iterator[Row]:
    def describe(shape: str, method: str, per: int = 1) -> Value:
        return Value(Job(Machine("patched"), ("describe", shape, method)), per=per)

    for mappings, count in [(6000, 1), (60000, 1), (6000, 100), (60000, 1000)]:
        shape = f"1,{mappings},{count}"
        yield Row(f"snapshot, per mapping of {mappings:,} in {count:,} file{'s' * (count > 1)}",
                  "insns", describe(shape, "snapshot", mappings),
                  describe(shape, "query", mappings), "PROCMAP_QUERY", check=IDS)
    yield Row("snapshot, per mapping, against reading /proc/PID/maps (no IDs)", "insns",
              describe("1,60000,1000", "snapshot", 60000), describe("1,60000,1000", "maps", 60000),
              "read()", check=replace(MAPPINGS, some=("ids",)))
    yield Row("snapshot, longest hold of mmap_lock, at most", "insns",
              describe("1,1000,1,7", "hold"))
    for threads in [2000, 20000]:
        yield Row(f"snapshot, per thread of {threads:,}", "insns",
                  describe(f"{threads},0,1", "snapshot", threads), check=Check(some=("threads",)))
    for threads, cpus in [(200, 4), (2000, 4), (2000, 8)]:
        yield Row(f"attach and enable, per thread and CPU, {threads:,} x {cpus}", "insns",
                  Value(Job(Machine("patched", cpus), ("attach", f"{threads},0,1", "time"))),
                  native=cpus < 8)
    yield Row("attach, kernel memory per thread and CPU", "bytes",
              Value(Job(Machine("patched", 8), ("attach", "2000,0,1", "memory"))))


def recorder() -> Iterator[Row]:
    check = Check(same=("mappings", "threads", "sample_rate", "sample_size"))

    def per_kib(command: list[str], rate: int, *options: str) -> Value:
        return whole(HOST, "burn", "per-kib", *command, *options, "-F", str(rate), "-g",
                     "-p", "PID", "--", "sleep", "8.5")

    for rate, target in [(4000, None), (40000, 0.9)]:
        ours = per_kib(MMAP3_RECORD, rate)
        yield Row(f"recorder CPU per KiB at {rate:,} Hz", "host ns", ours,
                  per_kib(PERF_RECORD, rate), PERF, target, check)
        yield Row(f"recorder CPU per KiB at {rate:,} Hz, against plain writes", "host ns", ours,
                  per_kib(MMAP3_RECORD, rate, "--no-io-uring"), "--no-io-uring", check=check)
    # At this rate ours are of that size by default, and perf's are smaller.
    yield Row("recorder CPU per KiB at 40,000 Hz, both with 2 MiB rings", "host ns",
              per_kib(MMAP3_RECORD, 40000, "-m", "2M"), per_kib(PERF_RECORD, 40000, "-m", "2M"),
              PERF, 0.9, check)


def report() -> Iterator[Row]:
    period = 25000
    inspect = shlex.join([sys.executable, str(files.ROOT / "tools/bench/summarize.py"),
                          str(period)]) + " <stdout"
    for seconds, target in [(1.5, False), (15, True)]:
        samples, data = int(seconds * 1e9 / period), f"{seconds}.data"
        setup = shlex.join([STOCK_PERF, "record", "-q", "-N", "-e", "cpu-clock", "-c", str(period),
                            "-g", "-m", "4096", "-o", data, "--", PROBE, "burn", str(seconds)])
        for chains in ["with", "ignoring"]:
            options = [] if chains == "with" else ["--no-children"]
            shares = ["self:", "total:"] if chains == "with" else ["self:"]
            ours = [MMAP3, "report", *options, data]
            peer = [STOCK_PERF, "report", *options, "--stdio", "-g", "none", "-i", data]
            for metric, what, unit, limit in [("wall", "time", "host ns", 1 / 3),
                                              ("rss", "memory", "bytes", 1.0)]:
                yield Row(f"report, {samples:,} samples, {chains} call chains, {what}", unit,
                          whole(HOST, "none", metric, *ours, setup=setup, inspect=inspect),
                          whole(HOST, "none", metric, *peer, setup=setup, inspect=inspect),
                          "perf report", limit if target and not options else None,
                          Check(same=("reported", *shares)))


GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    "defaults": defaults, "listeners": listeners, "no-listener": no_listener, "rings": rings,
    "attach": attach, "ioctls": ioctls, "recorder": recorder, "report": report,
}
