# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""What is measured, against which peer, and the target for the ratio."""

import shlex
from dataclasses import dataclass
from typing import Callable, Iterator, Optional

from machine import MMAP3, PROBE, Job, Machine, script_output


@dataclass(frozen=True)
class Value:
    """The result of a job, less that of a baseline, over a count."""

    job: Job
    less: Optional[Job] = None
    per: int = 1


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    ours: Value
    peer: Optional[Value] = None
    peer_name: str = ""
    at_most: Optional[float] = None


HOST = Machine()
MMAP2 = "MMAP2 + build_id"


def guest(kernel: str, cpus: int = 1) -> Machine:
    return Machine(kernel, cpus, icount=True)


def cost(kernel: str, operation: str, listener: str = "none") -> Job:
    return Job(guest(kernel), ("cost", operation, listener))


def added(kernel: str, operation: str, listener: str, base: str = "none") -> Value:
    return Value(cost(kernel, operation, listener), cost(kernel, operation, base))


def listeners() -> Iterator[Row]:
    for name, operation, ours, peer, target in [
            ("text mapping, added", "text", "mmap3", "mmap2", 0.8),
            ("text mapping and its MUNMAP, added", "text", "munmap", "mmap2", None),
            ("data mapping nobody asked for, added", "data", "all", "mmap2", 0.05),
            ("text mapping of an unwatched task, added", "text", "other-all", "other-mmap2", 0.05),
            ("starting a program, added", "program", "munmap", "mmap2", 0.5),
            ("text mapping on a cold cache, added (the peer gets no ID)", "cold", "mmap3", "mmap2",
             None)]:
        yield Row(name, "insns", added("patched", operation, ours),
                  added("stock", operation, peer), MMAP2, target)
    yield Row("starting a program, added by the mapping records alone", "insns",
              added("patched", "program", "munmap", "tasks"),
              added("stock", "program", "mmap2", "tasks"), MMAP2)
    for name, operation, listener in [("text mapping", "text", "mmap2"),
                                      ("data mapping", "data", "mmap2"),
                                      ("unwatched task", "text", "other-mmap2")]:
        yield Row(f"MMAP2 + build_id with the series: {name}, added", "insns",
                  added("patched", operation, listener), added("stock", operation, listener),
                  "stock")
    # The probe has four executable mappings of its own.
    yield Row("mmap_on_fork, per inherited mapping", "insns",
              Value(cost("patched", "fork-100", "all"), cost("patched", "fork-100", "munmap"), 104))


def no_listener() -> Iterator[Row]:
    for operation in ["mmap", "munmap", "mprotect", "mremap", "fork", "thread"]:
        yield Row(f"{operation}, no listener", "insns", Value(cost("patched", operation)),
                  Value(cost("stock", operation)), "stock", 1.005)


def rings() -> Iterator[Row]:
    def ring(machine: Machine, cpus: int, listener: str) -> Value:
        records = 500 if machine.icount else 1000
        return Value(Job(machine, ("rings", str(cpus), listener, str(records))))

    patched, stock = Machine("patched", 2), Machine("stock", 2)
    for cpus in [1, 2]:
        yield Row(f"time per record, {cpus} of 2 CPUs producing", "guest ns",
                  ring(patched, cpus, "mmap3"), ring(stock, cpus, "mmap2"), MMAP2, 1.0)
    yield Row("time per record, 2 CPUs against 1", "guest ns", ring(patched, 2, "mmap3"),
              ring(patched, 1, "mmap3"), "1 CPU", 1 / 1.8)
    yield Row("time per record, 2 CPUs against 1, for MMAP2 on stock", "guest ns",
              ring(stock, 2, "mmap2"), ring(stock, 1, "mmap2"), "1 CPU")
    yield Row("cost per record, 1 CPU", "insns", ring(guest("patched"), 1, "mmap3"),
              ring(guest("stock"), 1, "mmap2"), MMAP2, 1.0)
    yield Row("cost per record, 8 CPUs against 1", "insns", ring(guest("patched", 8), 8, "mmap3"),
              ring(guest("patched"), 1, "mmap3"), "1 CPU", 1.1)


def whole(machine: Machine, target: str, metric: str, *command: str, setup: str = "") -> Value:
    return Value(Job(machine, ("whole", target, metric, *command), setup))


def recorders() -> tuple[list[str], list[str]]:
    common = ["record", "-N", "-e", "cpu-clock", "-o", "out.data"]
    return [MMAP3, *common], [script_output("perf", "stock"), *common, "-B", "--no-bpf-event",
                              "--proc-map-timeout", "100000"]


def attach() -> Iterator[Row]:
    mmap3, perf = recorders()
    patched, stock = guest("patched", 4), guest("stock", 4)
    one = ["-F", "1000", "-p", "PID", "--", "true"]
    for name, shape, target in [("1 thread", "1,0,1", 0.1),
                                ("200 threads", "200,0,1", None),
                                ("2,000 threads", "2000,0,1", 0.3),
                                ("6,000 mappings", "1,6000,1", None),
                                ("60,000 mappings", "1,60000,1", 0.25),
                                ("6,000 mappings of 100 files", "1,6000,100", None),
                                ("60,000 mappings of 1,000 files", "1,60000,1000", 0.25)]:
        ours = whole(patched, shape, "cpu", *mmap3, *one)
        yield Row(f"record -p, {name}", "insns", ours, whole(stock, shape, "cpu", *perf, *one),
                  "perf record -BN", target)
        if target:
            yield Row(f"record -p, {name}, against our /proc fallback", "insns", ours,
                      whole(patched, shape, "cpu", *mmap3, "--fallback", *one), "--fallback")

    shape = "1,60000,1000"
    yield Row("record -p, 60,000 mappings of 1,000 files, against perf with no IDs at all", "insns",
              whole(patched, shape, "cpu", *mmap3, *one),
              whole(stock, shape, "cpu", *perf, "--no-buildid-mmap", *one), "--no-buildid-mmap")

    everything = ["-F", "1000", "-a", "--", PROBE, "now"]
    for threads, target in [(2000, None), (20000, 0.2)]:
        shape = f"{threads},0,1"
        yield Row(f"record -a, {threads:,} threads, until sampling starts", "insns",
                  whole(patched, shape, "start", *mmap3, *everything),
                  whole(stock, shape, "start", *perf, *everything), "perf record -BN", target)


def ioctls() -> Iterator[Row]:
    def describe(shape: str, method: str, per: int = 1) -> Value:
        return Value(Job(guest("patched"), ("describe", shape, method)), per=per)

    for mappings, files in [(6000, 1), (60000, 1), (6000, 100), (60000, 1000)]:
        shape = f"1,{mappings},{files}"
        yield Row(f"snapshot, per mapping of {mappings:,} in {files:,} file{'s' * (files > 1)}",
                  "insns", describe(shape, "snapshot", mappings),
                  describe(shape, "query", mappings), "PROCMAP_QUERY")
    yield Row("snapshot, per mapping, against reading /proc/PID/maps (no IDs)", "insns",
              describe("1,60000,1000", "snapshot", 60000), describe("1,60000,1000", "maps", 60000),
              "read()")
    yield Row("snapshot, longest hold of mmap_lock, at most", "insns",
              describe("1,1000,1,7", "hold"))
    for threads in [2000, 20000]:
        yield Row(f"snapshot, per thread of {threads:,}", "insns",
                  describe(f"{threads},0,1", "snapshot", threads))
    for threads, cpus in [(200, 4), (2000, 4), (2000, 8)]:
        yield Row(f"attach and enable, per thread and CPU, {threads:,} x {cpus}", "insns",
                  Value(Job(guest("patched", cpus), ("attach", f"{threads},0,1", "time"))))
    yield Row("attach, kernel memory per thread and CPU", "bytes",
              Value(Job(guest("patched", 8), ("attach", "2000,0,1", "memory"))))


def recorder() -> Iterator[Row]:
    mmap3, perf = recorders()
    for rate, target in [(4000, None), (40000, 0.9)]:
        fast = ["-F", str(rate), "-g", "-p", "PID", "--", "sleep", "8.5"]
        ours = whole(HOST, "burn", "per-kib", *mmap3, *fast)
        yield Row(f"recorder CPU per KiB at {rate:,} Hz", "host ns", ours,
                  whole(HOST, "burn", "per-kib", *perf, *fast), "perf record -BN", target)
        yield Row(f"recorder CPU per KiB at {rate:,} Hz, against plain writes", "host ns", ours,
                  whole(HOST, "burn", "per-kib", *mmap3, "--no-io-uring", *fast), "--no-io-uring")
    # At this rate ours are of that size by default, and perf's are smaller.
    fast = ["-m", "2M", *fast]
    yield Row("recorder CPU per KiB at 40,000 Hz, both with 2 MiB rings", "host ns",
              whole(HOST, "burn", "per-kib", *mmap3, *fast),
              whole(HOST, "burn", "per-kib", *perf, *fast), "perf record -BN", 0.9)


def report() -> Iterator[Row]:
    perf = script_output("perf", "stock")
    for seconds, target in [(1.5, False), (15, True)]:
        samples, data = int(seconds * 40000), f"{seconds}.data"
        setup = shlex.join([perf, "record", "-q", "-N", "-e", "cpu-clock", "-c", "25000", "-g",
                            "-m", "4096", "-o", data, "--", PROBE, "burn", str(seconds)])
        for chains in ["with", "ignoring"]:
            options = [] if chains == "with" else ["--no-children"]
            for metric, what, unit, limit in [("wall", "time", "host ns", 1 / 3),
                                              ("rss", "memory", "bytes", 1.0)]:
                yield Row(f"report, {samples:,} samples, {chains} call chains, {what}", unit,
                          whole(HOST, "none", metric, MMAP3, "report", *options, data, setup=setup),
                          whole(HOST, "none", metric, perf, "report", *options, "--stdio",
                                "-g", "none", "-i", data, setup=setup),
                          "perf report", limit if target and not options else None)


GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    "listeners": listeners, "no-listener": no_listener, "rings": rings, "attach": attach,
    "ioctls": ioctls, "recorder": recorder, "report": report,
}
