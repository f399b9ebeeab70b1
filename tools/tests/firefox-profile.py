#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""Check a Firefox profile against the rules of version 60 of the processed format.

  firefox-profile.py PROFILE                        the rules alone
  firefox-profile.py PROFILE START SCRIPT [MAPS]    also compare it with other commands

START is the recording's first time in ns. SCRIPT has the output of "mmap3 script --ns -F
pid,tid,time,period,ip,sym", and MAPS that of "mmap3 maps --history --json". It prints how many
samples and mappings it has compared.
"""
import gzip
import json
import re
import sys
from collections import Counter
from decimal import Decimal

COLORS = "transparent purple green orange yellow lightblue blue brown magenta red lightred darkgrey grey".split()
PLACES = "marker-chart marker-table timeline-overview timeline-memory timeline-ipc timeline-fileio".split()


def need(condition, *what):
    if not condition:
        sys.exit(" ".join(str(word)[:400] for word in what))


# A rule is a function that tells whether a value is allowed.
def text(value):
    return isinstance(value, str)


def boolean(value):
    return isinstance(value, bool)


def number(value):
    return type(value) in (int, Decimal) and 0 <= value < 2**53


def integer(value):
    return type(value) is int and number(abs(value))


def whole(value):
    return integer(value) and value >= 0


def one_of(*values):
    return lambda value: any(type(value) is type(other) and value == other for other in values)


def either(*rules):
    return lambda value: any(rule(value) for rule in rules)


def nullable(rule):
    return either(one_of(None), rule)


def list_of(rule):
    return lambda value: isinstance(value, list) and all(map(rule, value))


def index(rows):
    length = rows["length"] if isinstance(rows, dict) else len(rows)
    return lambda value: whole(value) and value < length


def members(required, optional=None):
    """The rule for an object that has the required members, and no others but the optional ones"""
    def rule(value):
        rules = {**required, **(optional or {})}
        need(set(required) <= set(value) <= set(rules), "wrong members:", list(value), "for", list(required))
        for name, member in value.items():
            need(rules[name](member), "bad", name, member)
        return True
    return rule


def table(**columns):
    """The rule for a table, all of whose columns have its length"""
    def rule(value):
        rules = {name: lambda cells, cell=cell: list_of(cell)(cells) and len(cells) == value["length"]
                 for name, cell in columns.items()}
        return members({"length": whole, **rules})(value)
    return rule


def anything(_):
    return True


def check_meta(meta):
    field = members({"key": text, "format": one_of("string", "unique-string", "bytes", "integer")}, {"label": text})
    schema = members({"name": text, "display": list_of(one_of(*PLACES)), "fields": list_of(field)},
                     dict.fromkeys(["description", "chartLabel", "tableLabel", "tooltipLabel"], text))
    category = members({"name": text, "color": one_of(*COLORS),
                        "subcategories": lambda names: list_of(text)(names) and names[0] == "Other"})
    entry = members({"label": text, "format": one_of("string"), "value": text})
    members({
        "preprocessedProfileVersion": one_of(60), "version": whole, "processType": whole, "product": text,
        "stackwalk": one_of(0, 1), "interval": lambda ms: number(ms) and ms > 0, "startTime": number,
        "markerSchema": list_of(schema), "categories": list_of(category),
        "profilingStartTime": number, "profilingEndTime": number,
        "symbolicated": one_of(True), "symbolicationNotSupported": one_of(True),
    }, {
        "sampleUnits": members({"time": one_of("ms"), "eventDelay": one_of("ms"),
                                "threadCPUDelta": one_of("ns", "µs", "variable CPU cycles")}),
        "extra": list_of(members({"label": text, "entries": list_of(entry)})),
        "usesOnlyOneStackType": boolean, "sourceCodeIsNotOnSearchfox": boolean,
        **dict.fromkeys(["importedFrom", "oscpu", "abi", "arguments"], text),
    })(meta)
    need(any(each["color"] == "grey" for each in meta["categories"]), "no category is grey, and thus the default")
    for each in meta["markerSchema"]:
        named = re.findall(r"{marker\.data\.(\w+)}", each.get("chartLabel", "") + each.get("tableLabel", ""))
        need(set(named) <= {field["key"] for field in each["fields"]}, "a label names no field:", named)


def check_shared(shared, libs, categories):
    string, frames, stacks = index(shared["stringArray"]), shared["frameTable"], shared["stackTable"]
    list_of(members({**dict.fromkeys(["arch", "name", "path", "debugName", "debugPath"], text),
                     "breakpadId": re.compile("([0-9A-F]{33})?").fullmatch, "codeId": nullable(text)}))(libs)
    members({
        "stringArray": list_of(text),
        "stackTable": table(frame=index(frames), prefix=nullable(index(stacks))),
        "frameTable": table(address=either(one_of(-1), whole), inlineDepth=whole, func=index(shared["funcTable"]),
                            category=index(categories), subcategory=whole, innerWindowID=nullable(whole),
                            nativeSymbol=nullable(index(shared["nativeSymbols"])),
                            line=nullable(whole), column=nullable(whole)),
        "funcTable": table(name=string, isJS=boolean, relevantForJS=boolean, source=nullable(index(shared["sources"])),
                           resource=either(one_of(-1), index(shared["resourceTable"])),
                           lineNumber=nullable(whole), columnNumber=nullable(whole)),
        "resourceTable": table(lib=index(libs), name=string, host=nullable(string), type=one_of(1)),
        "nativeSymbols": table(libIndex=index(libs), address=whole, name=string, functionSize=nullable(whole)),
        "sources": table(uuid=nullable(text), filename=string),
    })(shared)
    need(len(set(shared["stringArray"])) == len(shared["stringArray"]), "a string is listed twice")
    for category, subcategory in zip(frames["category"], frames["subcategory"]):
        need(subcategory < len(categories[category]["subcategories"]), "bad subcategory", subcategory)
    for row, (prefix, frame) in enumerate(zip(stacks["prefix"], stacks["frame"])):
        need(prefix is None or prefix < row, "stack", row, "precedes its caller")
        if depth := frames["inlineDepth"][frame]:
            need(frames["inlineDepth"][stacks["frame"][prefix]] == depth - 1, "stack", row, "skips an inlined frame")
            need(frames["nativeSymbol"][frame] is not None, "frame", frame, "is inlined into nothing")


def check_markers(markers, profile):
    string = index(profile["shared"]["stringArray"])
    formats = {"string": text, "unique-string": string, "bytes": whole, "integer": whole}
    schemas = {schema["name"]: members({"type": text}, {f["key"]: formats[f["format"]] for f in schema["fields"]})
               for schema in profile["meta"]["markerSchema"]}
    table(name=string, phase=one_of(0, 1), category=index(profile["meta"]["categories"]), startTime=number,
          endTime=nullable(number), data=lambda data: schemas[data["type"]](data))(markers)
    for phase, start, end in zip(markers["phase"], markers["startTime"], markers["endTime"]):
        need(end is not None and start <= end if phase else end is None, "bad times of a marker:", start, end)


def check_samples(samples, profile):
    samples, meta = dict(samples), profile["meta"]
    need(samples.pop("weightType") in ("samples", "tracing-ms", "bytes"), "bad weightType")
    samples["weight"] = [1] * samples["length"] if samples["weight"] is None else samples["weight"]
    table(stack=index(profile["shared"]["stackTable"]), weight=number, threadCPUDelta=number,
          time=lambda ms: number(ms) and meta["profilingStartTime"] <= ms < meta["profilingEndTime"])(samples)
    need(samples["time"] == sorted(samples["time"]), "samples are out of order")


def check(profile):
    members(dict.fromkeys(["meta", "libs", "shared", "threads"], anything))(profile)
    check_meta(profile["meta"])
    check_shared(profile["shared"], profile["libs"], profile["meta"]["categories"])
    threads = profile["threads"]
    for thread in threads:
        members({"processType": text, "name": text, "isMainThread": boolean, "pid": text, "pausedRanges": one_of([]),
                 "tid": either(integer, text), "samples": anything, "markers": anything,
                 "processStartupTime": number, "processShutdownTime": nullable(number),
                 "registerTime": number, "unregisterTime": nullable(number)},
                {"processName": text, "showMarkersInTimeline": boolean})(thread)
        check_samples(thread["samples"], profile)
        check_markers(thread["markers"], profile)
    need(threads, "there is no thread")
    need(len({str(thread["tid"]) for thread in threads}) == len(threads), "two threads have one tid")
    need(sorted(thread["pid"] for thread in threads if thread["isMainThread"]) ==
         sorted({thread["pid"] for thread in threads}), "not each process has one main thread")


def plain_id(name):
    return int(str(name).split(".")[0])


def names_in(profile, stack):
    """Innermost first, and as script has them"""
    shared = profile["shared"]
    while stack is not None:
        frame = shared["stackTable"]["frame"][stack]
        category = profile["meta"]["categories"][shared["frameTable"]["category"][frame]]["name"]
        name = shared["stringArray"][shared["funcTable"]["name"][shared["frameTable"]["func"][frame]]]
        yield "[unknown]" if category == "Unresolved" else name
        stack = shared["stackTable"]["prefix"][stack]


def script_samples(path, start):
    samples = []
    for line in open(path, encoding="utf-8"):
        if head := re.fullmatch(r" *(-?\d+)/(-?\d+) +(?:([\d.]+): +)?(\d+) *(?:[0-9a-f]+ (.*))?\n", line):
            time = max(Decimal(head[3] or 0) * 10**9 - start, 0)
            names = re.split(r" (?=\[doubtful]$)", head[5]) if head[5] else []
            samples.append((int(head[1]), int(head[2]), time, int(head[4]), names))
        elif line.strip():
            samples[-1][4].append(line.rstrip("\n").split(None, 1)[1])
    return samples


def compare_samples(profile, start, path):
    ours, weighted = Counter(), False
    for thread in profile["threads"]:
        samples = thread["samples"]
        weighted = samples["weight"] is not None
        unit = 10**6 if samples["weightType"] == "tracing-ms" else 1
        for i, (stack, time) in enumerate(zip(samples["stack"], samples["time"])):
            ours[plain_id(thread["pid"]), plain_id(thread["tid"]), time * 10**6,
                 weighted and samples["weight"][i] * unit, *names_in(profile, stack)] += 1
    theirs = Counter((pid, tid, time, weighted and period, *names)
                     for pid, tid, time, period, names in script_samples(path, start))
    need(ours == theirs, "only in the profile:", ours - theirs, "only in script:", theirs - ours)
    return sum(ours.values())


def compare_mapping(profile, thread, row, life, start):
    strings, markers = profile["shared"]["stringArray"], thread["markers"]
    data = markers["data"][row]
    remark = strings[data["remark"]] if "remark" in data else ""
    prot = "".join(letter if life["prot"] & 1 << bit else "-" for bit, letter in enumerate("rwx"))
    pairs = [
        (thread["isMainThread"] and plain_id(thread["pid"]), life["pid"]),
        (strings[data["file"]], life["filename"].replace("//anon", "[anon]")),
        (strings[data["buildId"]] if "buildId" in data else "", life["build_id"]),
        (int(data["address"], 16), life["addr"]),
        (data["size"], life["size"]),
        (data["prot"], prot + ("s" if life["flags"] & 1 else "p")),
        (data["origin"], (life["origin"] or "unknown").lower().replace("other", "kernel")),
        (data["end"], life["end"]),
        (data.get("left", 0), life["left"] or 0),
        (None if "may have ended earlier" in remark else "never unmapped" in remark, life["never_unmapped"]),
        ("doubtful" in remark, life["doubtful"]),
        (markers["startTime"][row] * 10**6, max(life["born"] - start, 0)),
    ]
    if life["ended"] is not None:
        pairs.append((markers["endTime"][row] * 10**6, max(life["ended"] - start, 0)))
    for ours, theirs in pairs:
        need(ours == theirs, "mapping", life["id"], "has", ours, "and not", theirs)


def compare_mappings(profile, start, path):
    lives = {life["id"]: life for life in map(json.loads, open(path, encoding="utf-8"))}
    total = len(lives)
    for thread in profile["threads"]:
        for row, data in enumerate(thread["markers"]["data"]):
            if data["type"] == "Mapping":
                compare_mapping(profile, thread, row, lives.pop(data["id"]), start)
    need(not lives, "mappings without a marker:", list(lives))
    return total


def main(path, start=None, script=None, maps=None):
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        profile = json.load(file, parse_float=Decimal)
    check(profile)
    if script:
        print(compare_samples(profile, int(start), script), "samples")
    if maps:
        print(compare_mappings(profile, int(start), maps), "mappings")


main(*sys.argv[1:])
