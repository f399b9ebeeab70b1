# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# libdebuginfod is loaded on demand, and only its header is needed here.
PKGS += libelf libdw zlib
LIBS += -liberty -ldl -pthread
