# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""What is measured, against which peer, what both must deliver, and the target for the ratio."""

import shlex
import sys
from dataclasses import replace
from typing import Callable, Iterator, Optional

import files
from check import Check
from growth import growth
from machine import MMAP3, PROBE, Job, Machine
from row import HOST, Row, Value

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
OLD_PATH = "--no-percpu-output"
PROCESS = Check(same=(*IDS.same, "threads"))


def startup(machine: Machine, threads: int, recorder: list[str], *options: str) -> Job:
    return Job(machine, ("startup", f"{threads},0,1", *recorder, "-F", "1000", *options,
                         "--", PROBE, "now"))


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
                  whole(stock, shape, "cpu", *PERF_RECORD, *one), PERF, target, PROCESS)
        if target:
            yield Row(f"record -p, {name}, against our /proc fallback", "insns", ours,
                      whole(patched, shape, "cpu", *MMAP3_RECORD, "--fallback", *one),
                      "--fallback", check=PROCESS)

    for name, shape in [("1 thread", "1,0,1"), ("2,000 threads", "2000,0,1")]:
        yield Row(f"record -p, {name}, against an event for each CPU", "insns",
                  whole(patched, shape, "cpu", *MMAP3_RECORD, *one),
                  whole(patched, shape, "cpu", *MMAP3_RECORD, OLD_PATH, *one), OLD_PATH,
                  check=PROCESS)

    shape = "1,60000,1000"
    yield Row("record -p, 60,000 mappings of 1,000 files, against perf with no IDs at all", "insns",
              whole(patched, shape, "cpu", *MMAP3_RECORD, *one),
              whole(stock, shape, "cpu", *PERF_RECORD, "--no-buildid-mmap", *one),
              "--no-buildid-mmap", check=Check(same=("mappings", "threads"), some=("ids",)))

    for threads, target in [(2000, None), (20000, 0.2)]:
        yield Row(f"record -a, {threads:,} threads, until sampling starts", "insns",
                  Value(startup(patched, threads, MMAP3_RECORD, "-a")),
                  Value(startup(stock, threads, PERF_RECORD, "-a")), PERF, target, PROCESS)


# With so many, the recorder has one event for both the samples and the side-band records.
MANY_THREADS = 20185


def attached(machine: Machine, threads: int, recorder: list[str], *options: str) -> Job:
    return startup(machine, threads, recorder, *options, "-p", "PID")


def all_watched(threads: int, our_events: int, peer_events: int) -> Check:
    """Both recordings name every thread, and the kernel had so many events for each."""
    return replace(PROCESS, exactly=(("threads", threads, threads),
                                     ("events_per_thread", our_events, peer_events)))


def many_threads() -> Iterator[Row]:
    cpus = 4
    patched = Machine("patched", cpus)
    name = f"record -p, {MANY_THREADS:,} threads"
    ours = attached(patched, MANY_THREADS, MMAP3_RECORD)
    perf = attached(Machine("stock", cpus), MANY_THREADS, PERF_RECORD)
    old = attached(patched, MANY_THREADS, MMAP3_RECORD, OLD_PATH)
    check = all_watched(MANY_THREADS, 1, cpus)

    for what, unit, quantity, budget in [("until sampling starts", "insns", "", 250_000_000),
                                         ("kernel memory", "bytes", "memory", 40 << 20)]:
        yield Row(f"{name}, {what}", unit, Value(ours, quantity=quantity),
                  Value(perf, quantity=quantity), PERF, check=check, native=False, budget=budget)
        yield Row(f"{name}, {what}, against an event for each CPU", unit,
                  Value(ours, quantity=quantity), Value(old, quantity=quantity), OLD_PATH,
                  check=check, native=False)


# The full kernel's CONFIG_NR_CPUS.
MOST_CPUS = 64
# What QEMU gives an x86 guest without an IOMMU.
MOST_POSSIBLE = 255


def many_cpus() -> Iterator[Row]:
    many, few = Machine("full", MOST_CPUS), Machine("full", 2)
    against = f"{MOST_CPUS} CPUs against 2"

    def row(name: str, unit: str, ours: Job, peer: Job, check: Check,
            target: Optional[float] = None, quantity: str = "") -> Row:
        return Row(name, unit, Value(ours, quantity=quantity), Value(peer, quantity=quantity),
                   "2 CPUs", target, check, native=False)

    ours, peer = (attached(machine, MANY_THREADS, MMAP3_RECORD) for machine in (many, few))
    name, check = f"record -p, {MANY_THREADS:,} threads", all_watched(MANY_THREADS, 1, 1)
    yield row(f"{name}, until sampling starts, {against}", "insns", ours, peer, check)
    yield row(f"{name}, kernel memory, {against}", "bytes", ours, peer, check, 1.1, "memory")
    ours, peer = (attached(replace(machine, online=1), MANY_THREADS, MMAP3_RECORD)
                  for machine in (many, few))
    yield row(f"{name}, until sampling starts, {against}, one online", "insns", ours, peer, check)

    # With all those threads perf would need 1.3 million descriptors.
    threads = 500
    ours, peer = (attached(machine, threads, PERF_RECORD) for machine in (many, few))
    yield row(f"perf record -p, {threads} threads, kernel memory, {against}", "bytes", ours, peer,
              all_watched(threads, MOST_CPUS, 2), quantity="memory")

    for name, operation, check in [("creating a watched thread", "thread", Check(same=("forks",))),
                                   ("a watched mmap()", "mmap", IDS)]:
        for way, listener, target in [("", "default@percpu", 1.1),
                                      (", with perf's events", "perf@each-cpu", None)]:
            ours, peer = (Job(machine, ("cost", operation, listener)) for machine in (many, few))
            yield row(f"{name}{way}, {against}", "insns", ours, peer, check, target)
        # The stock kernel does not find so many CPUs, but can have their events.
        ours, peer = (cost("stock", operation, f"perf:{events}", 2) for events in (MOST_CPUS, 2))
        yield replace(row(f"{name}, on the stock kernel, {MOST_CPUS} events against 2", "insns",
                          ours, peer, check), peer_name="2 events")


def slopes() -> Iterator[Row]:
    """One CPU is online, so that no other's instructions count as the recorder's time."""
    def machine(cpus: int) -> Machine:
        return Machine("wide", cpus, online=1)

    check = Check(some=("ids",), exactly=(("threads", 1, 1),))
    for low, high in [(2, MOST_CPUS), (MOST_CPUS, MOST_POSSIBLE)]:
        more, fewer = (attached(machine(cpus), 1, MMAP3_RECORD) for cpus in (high, low))
        for what, unit, quantity in [("until sampling starts", "insns", ""),
                                     ("kernel memory", "bytes", "objects")]:
            yield Row(f"record -p, {what}, per possible CPU from {low} to {high}", unit,
                      Value(more, fewer, high - low, quantity), check=check, native=False)

    more, fewer = (Job(machine(cpus), ("open",)) for cpus in (MOST_POSSIBLE, 2))
    yield Row(f"opening a software event, per possible CPU from 2 to {MOST_POSSIBLE}", "insns",
              Value(more, fewer, MOST_POSSIBLE - 2), native=False)

    more, fewer = (attached(machine(cpus), MANY_THREADS, MMAP3_RECORD)
                   for cpus in (MOST_POSSIBLE, 2))
    for what, unit, quantity in [("until sampling starts", "insns", ""),
                                 ("kernel memory", "bytes", "memory")]:
        yield Row(f"record -p, {MANY_THREADS:,} threads, {what}, "
                  f"{MOST_POSSIBLE} possible CPUs against 2", unit, Value(more, quantity=quantity),
                  Value(fewer, quantity=quantity), "2 CPUs", check=all_watched(MANY_THREADS, 1, 1),
                  native=False)


def samples() -> Iterator[Row]:
    def sample(kernel: str, event: str, way: str, fields: str) -> Value:
        """A timer's interrupt is all the sample's cost, but a fault happens without one too."""
        job, base = (Job(Machine(kernel), ("sample", event, how, fields)) for how in (way, "none"))
        return Value(job, base if event == "page-faults" else None)

    def sizes(ours: int, peer: int) -> Check:
        return Check(same=("samples",), exactly=(("sample_size", ours, peer),))

    for event, size in [("cpu-clock", 40), ("page-faults", 32)]:
        name, bound = f"{event} sample", "an event bound to the CPU"
        yield Row(f"{name} with percpu_output, both with the CPU field", "insns",
                  sample("patched", event, "percpu", "cpu"),
                  sample("patched", event, "each-cpu", "cpu"), bound, 1.03,
                  sizes(size + 8, size + 8), native=False)
        yield Row(f"{name} with percpu_output, which adds the CPU field", "insns",
                  sample("patched", event, "percpu", "cpu"),
                  sample("patched", event, "each-cpu", "no-cpu"), bound, 1.03,
                  sizes(size + 8, size), native=False)
        yield Row(f"{name} without percpu_output", "insns",
                  sample("patched", event, "each-cpu", "no-cpu"),
                  sample("stock", event, "each-cpu", "no-cpu"), "stock", 1.005,
                  sizes(size, size), native=False)
    # Of the side-band records this one has the least work of its own.
    yield Row("COMM record without percpu_output, added", "insns", added("patched", "name", "perf"),
              added("stock", "name", "perf"), "stock", 1.005, Check(same=("comms",)), native=False)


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
    yield Row("snapshot, per thread of 20,000 against 2,000", "insns",
              describe("20000,0,1", "snapshot", 20000), describe("2000,0,1", "snapshot", 2000),
              "2,000 threads", 1.1, replace(IDS, exactly=(("threads", 20000, 2000),)))
    for threads, cpus in [(200, 4), (2000, 4), (2000, 8)]:
        yield Row(f"attach and enable an event for each CPU, per thread and CPU, "
                  f"{threads:,} x {cpus}", "insns",
                  Value(Job(Machine("patched", cpus), ("attach", f"{threads},0,1", "time"))),
                  native=cpus < 8)
    yield Row("attach an event for each CPU, kernel memory per thread and CPU", "bytes",
              Value(Job(Machine("patched", 8), ("attach", "2000,0,1", "memory"))))


def recorder() -> Iterator[Row]:
    check = Check(same=("mappings", "threads", "sample_rate", "sample_size"))

    def per_kib(command: list[str], rate: int, *options: str) -> Value:
        return whole(HOST, "burn", "per-kib", *command, "-F", str(rate), "-g", *options,
                     "-p", "PID", "--", "sleep", "8.5")

    # At 40,000 Hz our rings have 2 MiB by default, and perf's 512 KiB.
    yield Row("recorder CPU per KiB at 40,000 Hz", "host ns", per_kib(MMAP3_RECORD, 40000),
              per_kib(PERF_RECORD, 40000), PERF, 0.9, check)
    for name, rate, options in [("4,000 Hz, both with 512 KiB rings", 4000, ["-m", "512K"]),
                                ("40,000 Hz, both with 2 MiB rings", 40000, ["-m", "2M"]),
                                ("4,000 Hz with stack dumps, both with 8 MiB rings", 4000,
                                 ["--call-graph", "dwarf", "-m", "8M"])]:
        ours = per_kib(MMAP3_RECORD, rate, *options)
        yield Row(f"recorder CPU per KiB at {name}", "host ns", ours,
                  per_kib(PERF_RECORD, rate, *options), PERF, 1.0, check)
        yield Row(f"recorder CPU per KiB at {name.partition(', both')[0]}, against io_uring", "host ns", ours,
                  per_kib(MMAP3_RECORD, rate, *options, "--io-uring"), "--io-uring", check=check)


def summarize(period: int, *root: str) -> str:
    return shlex.join([sys.executable, str(files.ROOT / "tools/bench/summarize.py"),
                       str(period), *root]) + " <stdout"


def unwind() -> Iterator[Row]:
    """The distribution's perf records, since it cannot read what a later one writes."""
    period, programs = 50000, files.ROOT / "tools/tests/programs"
    record = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-c", str(period), "-m", "8M",
              "--call-graph", "dwarf", "-o"]
    # perf cannot unwind what lld has linked.
    build = ["rustc", "-g", "-C", "opt-level=3", "-C", "link-arg=-fuse-ld=bfd", str(programs / "words.rs")]
    for name, data, root, steps in [
            ("python3", "python.data", "Py_BytesMain",
             [[*record, "python.data", "/usr/bin/python3", str(programs / "parse.py"), "5"]]),
            ("a Rust program", "rust.data", "main",
             [build, ["taskset", "-c", "0", *record, "rust.data", "./words", "5.5"]])]:
        setup = "; ".join(shlex.join(step) for step in steps)
        for frames, option in [("without", "--no-inline"), ("with", "--inline")]:
            for perf, peer_name in [(STOCK_PERF, "perf report"), ("perf", "the distribution's")]:
                for metric, what, unit, limit in [("wall", "time", "host ns", 0.1), ("rss", "memory", "bytes", 1.0)]:
                    ours, peer = (whole(HOST, "none", metric, *command, option, "-i", data, setup=setup,
                                        inspect=summarize(period, root))
                                  for command in ([MMAP3, "report"], [perf, "report", "--stdio", "-g", "none"]))
                    against = "" if perf == STOCK_PERF else ", against the distribution's perf"
                    if metric == "wall" or perf == STOCK_PERF:
                        yield Row(f"report, 100,000 stack dumps of {name}, {frames} inlined frames, {what}{against}",
                                  unit, ours, peer, peer_name, limit, Check(same=("reported", "whole")))


def report() -> Iterator[Row]:
    period = 25000
    inspect = summarize(period)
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
    "samples": samples, "attach": attach, "many-threads": many_threads, "many-cpus": many_cpus,
    "slopes": slopes, "ioctls": ioctls, "recorder": recorder, "report": report,
    "unwind": unwind, "growth": growth,
}
