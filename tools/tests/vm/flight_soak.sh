#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# The flight recorder loses no sample, and stays bounded, over many switches with the series.
# Any arguments are more options for the recorder. The long run is:
#
#	scripts/vm --timeout 3600 -- env MMAP3_ROTATIONS=1000 tools/tests/vm/flight_soak.sh
# shellcheck source=tools/tests/flight-soak.bash
. "$(dirname "$0")/../flight-soak.bash"

soak "${*:-rotating}" 5 "$@"
tap_done
