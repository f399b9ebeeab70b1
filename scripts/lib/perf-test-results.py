# SPDX-License-Identifier: GPL-2.0
"""Usage: perf-test-results.py DIRECTORY due SIDE ROUND | DIRECTORY report ROUND

Reads the logs of scripts/checks/compare-perf-test.  DIRECTORY holds SIDE.list, which is the
output of "perf test list", and SIDE/ROUND/NUMBER.{log,status}.  Round 0 has every
suite, and each later round has those whose results still differ.

"due" prints the numbers of the suites that belong in a round.  "report" compares the
rounds up to ROUND, writes DIRECTORY/results.txt, and exits with 1 on a difference.
"""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

OMITTED = (Path(__file__).parent.parent / "data/perf-test-omitted").read_text().splitlines()
LISTED = re.compile(r" *(\d+)(\.\d+)?: (.*)")
RESULT = re.compile(r"^ *(\d+(?:\.\d+)?): .*: (Ok|Skip|FAILED!)(?: \(.*\))?$", re.MULTILINE)
RESULT_NAMES = {"Ok": "passed", "FAILED!": "failed", "Skip": "skipped"}
# What became of a test that printed no result, by the exit status of its suite.
ENDINGS = {"137": "timed out", "crashed": "crashed"}


@dataclass
class Test:
    suite: str
    number: str


def read_list(path: Path) -> dict[str, Test]:
    """Returns the tests by name, since the numbers shift when a suite is added."""
    tests: dict[str, Test] = {}
    suite_name = ""
    for line in path.read_text().splitlines():
        listed = LISTED.fullmatch(line.rstrip())
        if not listed:
            sys.exit(f"{path}: this is no test: {line}")
        suite, subtest, name = listed.groups("")
        if subtest:
            # A suite with subtests has no result of its own.
            tests.pop(suite_name, None)
            name = f"{suite_name}: {name}"
        while name in tests:
            name += " (again)"
        if not subtest:
            suite_name = name
        if suite_name not in OMITTED:
            tests[name] = Test(suite, suite + subtest)
    return tests


class Side:
    def __init__(self, directory: Path, name: str) -> None:
        self.name = name
        self.logs = directory / name
        self.tests = read_list(directory / f"{name}.list")

    def result(self, test: Test, round_: int) -> str | None:
        status = self.logs / f"{round_}/{test.suite}.status"
        if not status.exists():
            return None
        ending = ENDINGS.get(status.read_text().split()[0], "gave no result")
        if ending == "crashed":
            return ending
        printed = dict(RESULT.findall(status.with_suffix(".log").read_text("latin-1")))
        return RESULT_NAMES[printed[test.number]] if test.number in printed else ending

    def results(self, name: str, rounds: int) -> list[str]:
        """Returns the results of a test in the first so many rounds."""
        if name not in self.tests:
            return []
        found = (self.result(self.tests[name], round_) for round_ in range(rounds))
        return [result for result in found if result]


def due(stock: Side, patched: Side, side: Side, round_: int) -> list[str]:
    names = list(side.tests)
    if round_:
        names = [name for name in names if name in stock.tests and name in patched.tests and
                 set(stock.results(name, round_)).isdisjoint(patched.results(name, round_))]
    return list(dict.fromkeys(side.tests[name].suite for name in names))


def judge(before: list[str], after: list[str]) -> str:
    """Returns a word for the results of one test.  One in capitals fails the run."""
    if not before:
        return "added" if set(after) == {"passed"} else "ADDED"
    if not after:
        return "REMOVED"
    if set(before).isdisjoint(after):
        return "DIFFERENT"
    return "same" if before[0] == after[0] else "flaky"


def report(directory: Path, stock: Side, patched: Side, rounds: int) -> bool:
    rows = []
    verdicts: Counter[str] = Counter()
    for name in stock.tests | patched.tests:
        before, after = stock.results(name, rounds), patched.results(name, rounds)
        verdict = judge(before, after)
        verdicts[verdict] += 1
        rows.append(f"{verdict:9} {name}: stock {', '.join(before) or 'lacks it'}; "
                    f"patched {', '.join(after) or 'lacks it'}\n")
        if verdict != "added" and (verdict != "same" or before[0] not in ("passed", "skipped")):
            print(rows[-1], end="")
    (directory / "results.txt").write_text("".join(rows))

    for side in stock, patched:
        counts = Counter(side.results(name, 1)[0] for name in side.tests)
        print(f"{side.name}:", ", ".join(f"{n} {result}" for result, n in sorted(counts.items())))
        for console in side.logs.glob("*/*.console"):
            print(f"the {side.name} kernel warned, crashed or hung: {console}")
    print("compared:", ", ".join(f"{n} {verdict}" for verdict, n in verdicts.most_common()))
    return not any(map(str.isupper, verdicts)) and not any(patched.logs.glob("*/*.console"))


def main() -> int:
    directory, round_ = Path(sys.argv[1]), int(sys.argv[-1])
    stock, patched = Side(directory, "stock"), Side(directory, "patched")
    if sys.argv[2] == "due":
        print(*due(stock, patched, stock if sys.argv[3] == "stock" else patched, round_))
        return 0
    return 0 if report(directory, stock, patched, round_ + 1) else 1


if __name__ == "__main__":
    sys.exit(main())
