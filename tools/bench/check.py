# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""Whether the two sides of a row did the same work, by what their outputs hold."""

from dataclasses import dataclass
from typing import Iterator, Mapping, Optional

Facts = Mapping[str, float]

# By how much of the larger the two may differ.  Any other fact must be equal.
TOLERANCE = {
    # The recorders start and stop sampling at different points.
    "samples": 0.1,
    "sample_rate": 0.2,
    # The formats differ by a field or two.  A sample without its call chain is under half.
    "sample_size": 0.2,
    # perf loses the callers of a sample in some epilogues.
    "whole": 0.02,
}


@dataclass(frozen=True)
class Check:
    """Names of facts that the probe prints."""

    # Both outputs hold these, and as many.  A name that ends in ":" stands for all that start so.
    same: tuple[str, ...] = ()
    # Our output holds these.
    some: tuple[str, ...] = ()
    # Neither output holds these.
    none: tuple[str, ...] = ()
    # A name, how many of them ours must have, and how many the peer.
    exactly: tuple[tuple[str, int, int], ...] = ()


def compare(name: str, ours: float, peer: float) -> Iterator[str]:
    if not ours and not peer:
        yield f"{name}: neither has any"
    elif abs(ours - peer) > TOLERANCE.get(name, 0) * max(ours, peer):
        yield f"{name}: ours has {ours:,.10g} and the peer {peer:,.10g}"


def faults(check: Check, ours: Facts, peer: Optional[Facts]) -> Iterator[str]:
    """Less work on either side is a fault: it would flatter that side."""
    for name in check.some:
        if not ours.get(name):
            yield f"{name}: ours has none"
    for side, facts in [("ours", ours), ("the peer", peer)]:
        for name in check.none:
            if facts is not None and facts[name]:
                yield f"{name}: {side} has {facts[name]:,.10g}, and should have none"
    for name, *counts in check.exactly:
        for side, facts, count in zip(["ours", "the peer"], [ours, peer], counts):
            if facts is not None and facts[name] != count:
                yield f"{name}: {side} has {facts[name]:,.10g}, and should have {count:,}"
    if peer is None:
        return
    for name in check.same:
        family = [fact for fact in {**ours, **peer} if name.endswith(":") and fact.startswith(name)]
        for fact in family or [name]:
            yield from compare(fact, ours.get(fact, 0), peer.get(fact, 0))
