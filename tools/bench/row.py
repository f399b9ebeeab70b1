# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""What a line of the table is made of."""

from dataclasses import dataclass
from typing import Optional

from check import Check
from machine import Job, Machine


@dataclass(frozen=True)
class Value:
    """The result of a job, less that of a baseline, over a count."""

    job: Job
    less: Optional[Job] = None
    per: int = 1
    # Which of them, if the job measures several things.
    quantity: str = ""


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
    # A target for our figure itself, where at_most is one for the ratio.
    budget: Optional[float] = None

    def __post_init__(self) -> None:
        assert not self.peer or self.check.same or self.check.none, f"{self.name} checks nothing"


HOST = Machine()
