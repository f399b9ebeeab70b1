# SPDX-License-Identifier: GPL-2.0
"""Usage: layers.py DESIGN.md TOOLS

Checks the C files of TOOLS against the table of folders in DESIGN.md.  A file uses
another if it includes it or names one of its functions, and NAME.c and NAME.h count
as one file.  It is an error if

- a folder uses one that its row does not list, or lists one that it does not use;
- a row lists a folder of a later row;
- files use each other in a circle;
- a file does a job that is reserved for one folder.
"""

import graphlib
import re
import sys
from pathlib import Path, PurePath
from typing import Iterator

ROW = re.compile(r"^\| `((?:util|lib|cmd)/[a-z/]*)` \|.*\|([^|]*)\|$", re.M)
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*\"""", re.S)
INCLUDE = re.compile(r'^#include "(.+)"', re.M)
# In the kernel's style a function starts in the first column, and so does its brace.
DEFINITION = re.compile(r"^(?!static)\w[^;{}(=]*?\b(\w+)\([^;{}]*\)\n\{", re.M)
PROTOTYPE = re.compile(r"^\w[^;{}]*\);", re.M)

# Every folder may use these, and every folder of the library lib/base/ as well.
COMMON = {"util/"}
# The folder that alone may match each pattern, and what the pattern finds.
RESERVED = [
    ("lib/system/", r'"/(proc|sys)(/[^" ]*)?"', "names a path in /proc or /sys"),
    ("lib/system/", r"\b(statx|f?statfs|name_to_handle_at|FS_IOC_GETVERSION)\b",
     "reads a file's identity"),
    ("lib/format/", r'records\.h"|struct perf_(mmap3|munmap)_record', "lays out a record"),
    ("util/", r"<search\.h>", "has a lookup container of its own"),
]


def folder_of(path: PurePath) -> str:
    return f"{path.parent}/"


def without_comments(text: str) -> str:
    return COMMENT_OR_STRING.sub(lambda m: m[0] if m[0][0] in "\"'" else "", text)


def read_table(design: str) -> dict[str, set[str]]:
    """The folders in order.  A row names those that it may use by their last part."""
    table: dict[str, set[str]] = {}
    for folder, allowed in ROW.findall(design):
        earlier = {PurePath(known).name: known for known in table}
        table[folder] = set()
        for name in re.findall(r"`([a-z]+)`", allowed):
            if name not in earlier:
                sys.exit(f"{folder} may use {name}, which has no row before it")
            table[folder].add(earlier[name])
    return table


def included(path: PurePath, name: str, files: dict[PurePath, str]) -> PurePath:
    for folder in (path.parent, PurePath(path.parts[0]), PurePath("util")):
        if folder / name in files:
            return folder / name
    sys.exit(f'{path}: "{name}" is no header that it may include')


def find_uses(files: dict[PurePath, str], public: set[str]) -> set[tuple[PurePath, PurePath]]:
    """Leaves out the command's calls to the library's public functions."""
    homes = {name: path for path, text in files.items() for name in DEFINITION.findall(text)}
    uses = set()
    for path, text in files.items():
        uses |= {(path, included(path, name, files)) for name in INCLUDE.findall(text)}
        code = PROTOTYPE.sub("", COMMENT_OR_STRING.sub("", text))
        names = homes.keys() & re.findall(r"(?<![.>])(?<!struct )\b\w+", code)
        if path.parts[0] == "cmd":
            names -= public
        else:
            # Without the prefix, the name is a local one that the command has too.
            names = {name for name in names if name.startswith("mmap3_")}
        uses |= {(path, homes[name]) for name in names}
    return uses


def check_folders(table: dict[str, set[str]], files: dict[PurePath, str],
                  uses: set[tuple[PurePath, PurePath]]) -> Iterator[str]:
    for folder in sorted({folder_of(path) for path in files} ^ table.keys()):
        yield f"{folder} has " + ("no files" if folder in table else "no row")
    for user, used in sorted(uses):
        folder = folder_of(user)
        free = COMMON | {folder} | ({"lib/base/"} if user.parts[0] == "lib" else set())
        if folder_of(used) not in free | table.get(folder, set()):
            yield f"{user} uses {used}, which {folder} may not"
    in_use = {(folder_of(user), folder_of(used)) for user, used in uses}
    for folder, allowed in table.items():
        for other in sorted(allowed):
            if (folder, other) not in in_use:
                yield f"{folder} may use {other}, but does not"


def check_circles(uses: set[tuple[PurePath, PurePath]]) -> Iterator[str]:
    graph: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for user, used in sorted(uses):
        if user.with_suffix("") != used.with_suffix(""):
            graph.add(str(used.with_suffix("")), str(user.with_suffix("")))
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        yield "a circle: " + " uses ".join(error.args[1])


def check_reserved(files: dict[PurePath, str]) -> Iterator[str]:
    for path, text in files.items():
        for owner, pattern, what in RESERVED:
            # A client may read the kernel's ABI for itself.
            if owner == "lib/format/" and path.parts[0] == "cmd":
                continue
            # The command asks for the state of its own main thread, which no test makes up.
            if owner == "lib/system/" and path == PurePath("cmd/cli/watchdog.c"):
                continue
            if folder_of(path) != owner and re.search(pattern, text):
                yield f"{path} {what}, which only {owner} may"


def main() -> None:
    design, tools = map(Path, sys.argv[1:])
    files = {PurePath(path.relative_to(tools)): without_comments(path.read_text())
             for top in ("util", "lib", "cmd") for path in sorted((tools / top).rglob("*.[ch]"))}
    public = {name for header in tools.glob("include/mmap3/*.h")
              for name in re.findall(r"^MMAP3_API.*?(\w+)\(", header.read_text(), re.M)}
    uses = find_uses(files, public)
    errors = [*check_folders(read_table(design.read_text()), files, uses),
              *check_circles(uses), *check_reserved(files)]
    if errors:
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    main()
