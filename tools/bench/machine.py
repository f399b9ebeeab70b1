# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""Runs probes, in a guest or on this machine."""

import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MMAP3_BUILD", ROOT / "build"))
PROBE = str(BUILD / "bench/probe")
MMAP3 = str(BUILD / "bin/mmap3")

# A busy host can halve an emulated CPU's speed for longer than a boot lasts.
TIMED_BOOTS = 8

# In a guest the programs' files come over 9p.  Measure with a copy on ext4.
GUEST_SETUP = """
export BENCH_ROOT=$SCRATCH/root
mkdir "$BENCH_ROOT"
cp -L --parents /bin/true "$BENCH_LIBRARY" $(ldd /bin/true | grep -o '/[^ ]*') "$BENCH_ROOT"
sync
echo 100000 >/proc/sys/kernel/threads-max
echo 200000 >/proc/sys/vm/max_map_count
echo 1 >/proc/sys/vm/overcommit_memory
echo 0 >/proc/sys/kernel/randomize_va_space
ulimit -n 65536
"""


@dataclass(frozen=True, order=True)
class Machine:
    """A guest with this kernel, or the host if there is none."""

    kernel: str = ""
    cpus: int = 1
    icount: bool = False

    def describe(self) -> str:
        if not self.kernel:
            return "this machine"
        return f"{self.kernel} guest, {self.cpus} CPUs" + (", icount" if self.icount else "")

    def command(self) -> list[str]:
        if not self.kernel:
            return ["bash", "-e"]
        return [str(ROOT / "scripts/vm"), "--kernel", self.kernel, "--cpus", str(self.cpus),
                "--memory", "4G", "--timeout", "3600", "--stdin",
                *(["--icount"] if self.icount else []), "--", "bash", "-e"]


@dataclass(frozen=True, order=True)
class Job:
    """One run of the probe, after a shell command if there is a setup."""

    machine: Machine
    args: tuple[str, ...]
    setup: str = ""


def script_output(name: str, *args: str) -> str:
    """What one of the project's scripts prints."""
    return subprocess.run([str(ROOT / "scripts" / name), *args], check=True, text=True,
                          stdout=subprocess.PIPE).stdout.strip()


def find_library() -> str:
    path = subprocess.run([os.environ.get("CC", "cc"), "-print-file-name=libm.so.6"],
                          check=True, text=True, stdout=subprocess.PIPE).stdout.strip()
    return os.path.realpath(path)


def run_on(machine: Machine, jobs: list[Job], repeats: int) -> list[list[float]]:
    lines = [f"export BENCH_REPEATS={repeats} BENCH_LIBRARY={shlex.quote(find_library())}"]
    if machine.kernel:
        lines += [GUEST_SETUP, "cd /tmp"]
    for setup in dict.fromkeys(job.setup for job in jobs):
        lines.append(f"{{ {setup or ':'}; }} </dev/null >&2")
    lines += [shlex.join([PROBE, *job.args]) + " </dev/null" for job in jobs]

    values: list[list[float]] = []
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as script:
        script.write("\n".join(lines) + "\n")
        script.seek(0)
        env = {**os.environ, "SCRATCH": scratch, "DEBUGINFOD_URLS": ""}
        with subprocess.Popen(machine.command(), stdin=script, stdout=subprocess.PIPE, text=True,
                              cwd=ROOT if machine.kernel else scratch, env=env) as shell:
            assert shell.stdout
            for line in shell.stdout:
                values.append([float(word) for word in line.split() if "=" not in word])
                print(f"bench: {machine.describe()}: {len(values)} of {len(jobs)}",
                      file=sys.stderr)
    if shell.returncode:
        failed = jobs[min(sum(len(v) == repeats for v in values), len(jobs) - 1)]
        sys.exit(f"bench: probe {shlex.join(failed.args)} failed on {machine.describe()}")
    return values


def run(jobs: Iterable[Job], repeats: int) -> dict[Job, list[float]]:
    """One boot for each machine.  Timed guests boot in turns, and keep their best values."""
    unique = list(dict.fromkeys(jobs))
    results: dict[Job, list[float]] = {}
    machines = sorted({job.machine for job in unique})
    timed = [machine for machine in machines if machine.kernel and not machine.icount]
    for machine in machines + timed * (TIMED_BOOTS - 1):
        here = [job for job in unique if job.machine == machine]
        for job, values in zip(here, run_on(machine, here, repeats)):
            results[job] = sorted(results.get(job, []) + values)[:repeats]
    return results
