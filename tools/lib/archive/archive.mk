# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# libarchive is loaded on demand, and only its headers are needed here.
PKGS += zlib
