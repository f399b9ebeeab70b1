# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# The benchmarks' probe. It does not use the library: it measures the kernel.

.PHONY: bench
bench: all $(O)/bench/probe

$(O)/bench/probe: $(patsubst %.c,$(O)/obj/%.o,$(wildcard bench/*.c))
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

# The profiled workload needs call chains.
$(O)/obj/bench/target.o: ALL_CFLAGS += -fno-omit-frame-pointer
