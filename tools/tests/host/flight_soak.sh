#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# The flight recorder loses no sample, and stays bounded, over many switches.
# shellcheck source=tools/tests/flight-soak.bash
. "$(dirname "$0")/../flight-soak.bash"

require_perf_events
soak rotating 100
tap_done
