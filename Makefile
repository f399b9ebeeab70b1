# SPDX-License-Identifier: GPL-2.0
# The front door.  The work is done in tools/Makefile and scripts/.

O ?= build

# Exported, not quoted into recipes, so that any path is safe.
export MMAP3_BUILD := $(abspath $(O))
export KERNEL
ifdef BASE
export MMAP3_BASE := $(BASE)
endif
ifdef ARCH
export MMAP3_ARCH := $(ARCH)
endif
ifdef SOURCE
export MMAP3_SOURCE := $(SOURCE)
endif

TOOLS = $(MAKE) --no-print-directory -C tools O="$$MMAP3_BUILD"
TREE_OPTIONS = $(if $(TREE),--tree "$(TREE)") $(if $(FORCE),--force)

.PHONY: all install uninstall dist clean deps demo run_tests stress bench lint \
	apply tree patches mail kernel check-series check-configs compare-selftests coverage help

all:			## the command and the library, in build/
install:		## and man pages, headers, completion [PREFIX= DESTDIR= CC= CFLAGS=]
uninstall:		## remove what install put there
dist:			## a source archive of the command and the library
all install uninstall dist:
	@$(TOOLS) $@

clean:			## remove build/; the cache stays
	@$(TOOLS) clean
	@cd "$$MMAP3_BUILD" 2>/dev/null && rm -rf mail selftests selftests-* test-logs coverage compare tools.log || true

deps:			## install the packages that 'make' needs
	@scripts/deps build

demo:			## boot the patched kernel and profile a real program
	@scripts/demo

run_tests:		## every test [TESTS='suite suite/pattern ...' ARCH= BASE=]
	@set -f; scripts/run-tests $(TESTS)

stress:			## stress and fault injection on the debug kernel [STRESS_ARGS=]
	@scripts/stress $(STRESS_ARGS)

bench:			## the benchmarks [BENCH_ARGS=]
	@tools/bench/run $(BENCH_ARGS)

lint:			## checkpatch, cppcheck, shellcheck and licence lines
	@scripts/lint

kernel:			## build the patched kernel and print its path [ARCH= BASE= SOURCE=]
	@scripts/kernel

apply:			## patch your own kernel tree, all or nothing: KERNEL=DIR
	@scripts/apply "$$KERNEL"

tree:			## a git tree with the series on top [BASE= TREE=DIR FORCE=1]
	@scripts/tree $(TREE_OPTIONS)

patches:		## write that tree's commits back [BASE= TREE=DIR FORCE=1]
	@scripts/patches $(TREE_OPTIONS)

mail:			## the series as mail in build/mail/, unsent [KERNEL=DIR REROLL=N SIGNOFF=1]
	@scripts/mail $(if $(KERNEL),--kernel "$$KERNEL") $(if $(REROLL),--reroll $(REROLL)) \
		$(if $(SIGNOFF),--signoff)

check-series:		## each patch alone: W=1, sparse, checkpatch --strict [BASE=]
	@scripts/check-series

check-configs:		## the touched files for i386, no MMU, PREEMPT_RT, clang... [BASE= CONFIGS=]
	@scripts/check-configs $(CONFIGS)

compare-selftests:	## the kernel's own perf and mm selftests, stock against patched [BASE=]
	@scripts/compare-selftests

coverage:		## line coverage of the new kernel files under the selftests
	@scripts/coverage

help:			## this list
	@sed -n 's/^\([a-z_-]*\):\t*## /\1\t/p' Makefile | expand -t 20
