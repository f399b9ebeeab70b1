#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# On an unpatched kernel, the lives of mappings claim nothing that its records do not tell.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

"$MMAP3" record -q -d -e page-faults -c 1 -- "$FIXTURES/buffers" "$TMP/table.db"
run "$MMAP3" maps --history
like "the file with most faults is still found" "$out" $'Mappings  File\n +[0-9.]+% +607 +1  '"$TMP/table.db"
like "it says what it cannot know" "$out" 'unknown when a mapping ended.*mremap\(\) is unseen'
unlike "and calls nothing a leak" "$out" 'Never unmapped|unknown +\*'
is "neither does JSON" "$("$MMAP3" maps --history --json 2>/dev/null |
	jq -c '[.end, .never_unmapped, .left]' | sort -u)" '["unknown",null,null]'
like "report says so too" "$("$MMAP3" report --sort mapping)" 'unmapping was not recorded'

tap_done
