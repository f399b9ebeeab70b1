# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""The files of this machine that the measured programs use."""

import os
import re
import shutil
import subprocess
import sys
from functools import lru_cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CC = os.environ.get("CC", "cc")


def output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


@lru_cache
def library(name: str) -> str:
    return os.path.realpath(output(CC, f"-print-file-name={name}"))


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"bench: {name} is not installed")


def with_libraries(path: str) -> list[str]:
    return [path, *re.findall(r"/\S+", output("ldd", path))]


def compiler() -> list[str]:
    """One file of the probe, with the flags that it is built with."""
    return [os.path.realpath(program("gcc")), "-O2", "-g", "-std=gnu11", "-D_GNU_SOURCE",
            f"-I{ROOT}/uapi", f"{ROOT}/tools/bench/rings.c"]


def compile_command() -> list[str]:
    """It has no temporary file and no random seed, so that each run does the same."""
    return [*compiler(), "-frandom-seed=0", "-pipe", "-c", "-o/dev/null"]


@lru_cache
def compile_files() -> list[str]:
    """The programs, their libraries, the source and its headers."""
    gcc = compiler()[0]
    programs = [gcc, *(program(output(gcc, f"-print-prog-name={name}")) for name in ["cc1", "as"])]
    rule = output(*compiler(), "-M").replace("\\\n", " ")
    sources = [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) +", rule)[1:]]
    return sorted({*sources, *(file for path in programs for file in with_libraries(path))})
