# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
"""Work for an interpreter: parses, dumps and compresses its own library for so many seconds."""

import ast
import collections
import itertools
import json
import re
import sys
import time
import zlib
from pathlib import Path

sources = [path.read_text() for path in sorted(Path(ast.__file__).parent.glob("*.py"))[:60]]
for source in itertools.cycle(sources):
    tree = ast.parse(source)
    text = json.loads(json.dumps(ast.dump(tree)))
    collections.Counter(re.findall(r"\w+", text)).most_common(10)
    zlib.compress(source.encode())
    compile(tree, "source", "exec")
    if time.process_time() > float(sys.argv[1]):
        break
