# SPDX-License-Identifier: GPL-2.0
# The front door.  The work is done in tools/Makefile and scripts/.

O ?= build

# Exported, not quoted into recipes, so that any path is safe.
export MMAP3_BUILD := $(abspath $(O))
export KERNEL POSTING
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
OWN_KERNEL = $(if $(call given,KERNEL),--tree "$$KERNEL") $(if $(call given,CONFIG),--config "$$CONFIG")
TREE_OPTIONS = $(if $(TREE),--tree "$(TREE)") $(if $(FORCE),--force)

include scripts/lib/variables.mk

.PHONY: all install uninstall dist clean deps demo run_tests stress bench lint \
	apply tree patches mail kernel deb check-series check-configs check-platforms \
	check-postings check-backports check-perf compare-perf-test \
	compare-selftests compare-names compare-stacks coverage mutants fuzz help

all:			## the command and the library, in build/
install:		## and man pages, headers, completion [PREFIX= DESTDIR= CC= CFLAGS=]
uninstall:		## remove what install put there
dist:			## a source archive of the command and the library
all install uninstall dist:
	@$(TOOLS) $@

clean:			## remove build/; the cache stays
	@$(TOOLS) clean
	@cd "$$MMAP3_BUILD" 2>/dev/null && rm -rf mail selftests selftests-* test-logs coverage compare tools.log \
		foreign-* platforms deb || true

deps:			## install the packages that 'make' needs
	@scripts/deps build

demo:			## boot the patched kernel and profile a real program [BASE= SOURCE=]
	@scripts/demo

run_tests:		## every test [TESTS='suite suite/pattern ...' ARCH= BASE= SOURCE=]
run_tests:		## ...on your kernel [KERNEL=DIR CONFIG=FILE | IMAGE=FILE MODULES=DIR | LIVE=1 DISTURB=1]
	@set -f; scripts/run-tests $(OWN_KERNEL) $(if $(call given,IMAGE),--image "$$IMAGE") \
		$(if $(call given,MODULES),--modules "$$MODULES") $(call switch,LIVE,--live) \
		$(call switch,DISTURB,--disturb) $(TESTS)

stress:			## stress and fault injection on the debug kernel [STRESS_ARGS= ARCH= BASE= SOURCE=]
	@scripts/stress $(STRESS_ARGS)

bench:			## the benchmarks [BENCH_ARGS= BASE= SOURCE=]
	@tools/bench/run $(BENCH_ARGS)

lint:			## checkpatch, cppcheck, shellcheck, licence lines, dependencies in tools/ [SOURCE=]
	@scripts/lint

kernel:			## build the patched kernel and print its path [KERNEL=DIR CONFIG=FILE ARCH= BASE= SOURCE=]
	@scripts/kernel $(OWN_KERNEL)

deb:			## Debian packages of it in build/deb/ [KERNEL=DIR CONFIG=FILE ARCH= BASE= SOURCE=]
	@scripts/deb $(OWN_KERNEL)

apply:			## patch your own kernel tree, all or nothing: KERNEL=DIR [BASE=]
	@scripts/apply "$$KERNEL"

tree:			## a git tree with the series on top [BASE= SOURCE= TREE=DIR FORCE=1]
	@scripts/tree $(TREE_OPTIONS)

patches:		## write that tree's commits back [BASE= SOURCE= TREE=DIR FORCE=1]
	@scripts/patches $(TREE_OPTIONS)

mail:			## the series as mail in build/mail/, unsent [POSTING=NAME|all KERNEL=DIR REROLL=N SIGNOFF=1 BASE= SOURCE=]
	@scripts/mail $(if $(KERNEL),--kernel "$$KERNEL") $(if $(REROLL),--reroll $(REROLL)) \
		$(if $(filter-out 0,$(SIGNOFF)),--signoff) $(if $(POSTING),--posting "$$POSTING")

check-series:		## each patch alone: W=1, sparse, checkpatch --strict [BASE= SOURCE=]
	@scripts/checks/check-series

check-postings:		## build, boot and test each posting with only those that it needs [POSTING=NAME SOURCE=]
	@scripts/checks/check-postings $(if $(POSTING),"$$POSTING")

check-backports:	## each series applies to its release, vanilla and Debian's, and lacks no change [BASE=]
	@scripts/checks/check-backports $(if $(BASE),"$$MMAP3_BASE")

check-configs:		## the touched files for i386, no MMU, PREEMPT_RT, clang... [CONFIGS= BASE= SOURCE=]
	@scripts/checks/check-configs $(CONFIGS)

check-platforms:	## the selftests on the kernels and machines that CI has no time for [PLATFORMS= BASE= SOURCE=]
	@scripts/checks/check-platforms $(PLATFORMS)

compare-selftests:	## the kernel's own perf and mm selftests, stock against patched [BASE= SOURCE=]
	@scripts/checks/compare-selftests

check-perf:		## compile every file of tools/perf that the series touches [SOURCE=]
	@scripts/checks/check-perf

compare-perf-test:	## all of 'perf test', stock against patched [SOURCE=]
	@scripts/checks/compare-perf-test

coverage:		## coverage of the lines that the series adds, under the selftests [BASE= SOURCE=]
	@scripts/checks/coverage

mutants:		## break the kernel code one way at a time; fail if no test notices [MUTANTS= SOURCE=]
	@set -f; scripts/checks/mutants $(MUTANTS)

compare-names:		## our names against addr2line, gdb and perf, in generated programs and 400 of this machine's
	@scripts/deps build selftests test compare-names
	@$(TOOLS) tests
	@tools/tests/programs/build "$$MMAP3_BUILD/compare/programs"
	@scripts/checks/compare-names "$$MMAP3_BUILD/compare/programs"
	@scripts/checks/compare-names /usr/bin /usr/sbin /usr/lib/*-linux-gnu

compare-stacks:		## our unwound stacks against perf's and gdb's, in python3, sqlite3, xz and a Rust program
	@scripts/deps build selftests test compare-stacks
	@$(TOOLS) tests
	@scripts/checks/compare-stacks

fuzz:			## fuzz each parser for 10 minutes [FUZZ_ARGS=]
	@scripts/deps build test
	@scripts/checks/fuzz $(FUZZ_ARGS)

help:			## this list
	@sed -n 's/^\([a-z_-]*\):\t*## /\1\t/p' Makefile | expand -t 20
