# SPDX-License-Identifier: GPL-2.0
# No variable that chooses a kernel or a test is ignored in silence.  A target honours
# those that its line in "make help" names, and any other on the command line is an error.

CHOICES := KERNEL CONFIG IMAGE MODULES LIVE DISTURB BASE SOURCE TESTS PLATFORMS CONFIGS TREE FORCE \
	POSTING MUTANTS REROLL SIGNOFF STRESS_ARGS BENCH_ARGS FUZZ_ARGS

# Every target honours this machine's ARCH, and that of a compiler which comes with it.
MACHINE := $(patsubst arm64,aarch64,$(patsubst x86,x86_64,$(patsubst amd64,x86_64,$(ARCH))))
ifneq ($(MACHINE),$(shell uname -m))
ifeq ($(origin CC),default)
CHOICES += ARCH
endif
endif

on-command-line = $(and $(filter command,$(origin $(1))),$($(1)))

GOALS := $(or $(MAKECMDGOALS),all)
HONOURED := $(shell grep $(GOALS:%=-e '^%:') Makefile | grep -o '[A-Z_]*=' | tr -d =)
IGNORED := $(strip $(foreach name,$(filter-out $(HONOURED),$(CHOICES)), \
	$(if $(call on-command-line,$(name)),$(name))))
ifneq ($(IGNORED),)
$(error 'make $(GOALS)' cannot honour $(IGNORED); 'make help' lists what each target takes)
endif

# $(call given,NAME): its value on the command line.  In the environment, a name as
# common as IMAGE is likely to be meant for something else.
given = $(or $(call on-command-line,$(1)),$(if $($(1)),$(warning \
	ignoring $(1) of the environment; to use it, put it after "make")))

# $(call switch,NAME,OPTION): OPTION if NAME is 1, and nothing if it is 0 or not given.
switch = $(call switch-value,$(1),$(2),$(strip $(call given,$(1))))
switch-value = $(if $(filter-out 0 1,$(3)),$(error $(1) must be 1 or 0),$(if $(filter 1,$(3)),$(2)))
