#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# A guest records into a shared folder, while another process watches the file grow.
# shellcheck disable=SC2016
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

cd "$TMP" || exit 1
ok "the guest records" "$ROOT/scripts/vm" --retry --rw "$TMP" -- bash -c '
	while :; do [ -e --io-uring.data ]; [ -e --no-io-uring.data ]; done &
	for way in --io-uring --no-io-uring; do
		"$0" record -qN $way -m 1 -g -e page-faults -c 1 -o ./$way.data -- "$1" /tmp/table.db || exit
	done
	kill $!' "$MMAP3" "$FIXTURES/buffers"
for way in --io-uring --no-io-uring; do
	ok "with $way, the recording is whole" "$MMAP3" dump --stats "./$way.data"
done
tap_done
