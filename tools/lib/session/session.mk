# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
PKGS += liburing libelf libdw
