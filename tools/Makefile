# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# libmmap3 and the mmap3 command. Targets: all, tests, fuzz, install, uninstall,
# dist, clean. O= names the build directory, V=1 shows the commands, WERROR=0
# lets a newer compiler's warnings pass.

O		?= ../build
override O	:= $(abspath $(O))

PREFIX		?= /usr/local
BINDIR		?= $(PREFIX)/bin
LIBDIR		?= $(PREFIX)/lib
INCLUDEDIR	?= $(PREFIX)/include
DATADIR		?= $(PREFIX)/share
MANDIR		?= $(DATADIR)/man

CFLAGS		?= -O2 -g
PKG_CONFIG	?= pkg-config
FUZZ_CC		?= clang
WERROR		?= 1

VERSION		:= $(shell sed -n 's/.*MMAP3_VERSION "\(.*\)"/\1/p' include/mmap3/common.h)
SONAME		:= libmmap3.so.0
SHARED		:= $(O)/lib/libmmap3.so.$(VERSION)
STATIC		:= $(O)/lib/libmmap3.a

ifneq ($(V),1)
Q := @
say = @printf '  %-8s%s\n' '$(1)' '$(patsubst $(O)/%,%,$@)';
endif

all:

# A part of the library names what it links in a .mk file of its own: pkg-config
# packages in PKGS, and other flags in LIBS.
# Programs for the tests to profile are added to FIXTURES in the same way.
PKGS		:= libzstd
LIBS		:=
FIXTURES	:=
include $(wildcard lib/*/*.mk tests/fixtures/*.mk bench/*.mk)

WARNINGS	:= -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes \
		   -Wstrict-prototypes -Wvla $(if $(filter 1,$(WERROR)),-Werror)
BASE_CFLAGS	:= -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D__SANE_USERSPACE_TYPES__ \
		   -fno-strict-aliasing $(WARNINGS) -Iinclude -Iutil -I../uapi \
		   $(shell $(PKG_CONFIG) --silence-errors --cflags $(PKGS))
ALL_CFLAGS	= $(BASE_CFLAGS) -fPIC -fvisibility=hidden $(CPPFLAGS) $(CFLAGS)
ALL_LIBS	:= -Wl,--as-needed $(shell $(PKG_CONFIG) --silence-errors --libs $(PKGS)) $(LIBS)

objects		= $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(1)))
LIB_OBJS	:= $(call objects,util/*.c lib/*/*.c)
CMD_OBJS	:= $(call objects,util/*.c cmd/*.c cmd/*/*.c cmd/*/*/*.c)
PROGRAMS	:= $(patsubst %.c,$(O)/%,$(wildcard examples/*.c tests/host/*.c tests/vm/*.c \
		   tests/helpers/*.c))
SHARED_CMD	:= $(O)/tests/helpers/mmap3-shared

all: $(O)/bin/mmap3 $(STATIC) $(SHARED)
tests: all $(PROGRAMS) $(SHARED_CMD) $(FIXTURES)

# The command and the examples do not see the library's private headers.
$(O)/obj/lib/%.o: INCLUDES = -Ilib
$(O)/obj/cmd/%.o: INCLUDES = -Icmd
$(O)/obj/tests/%.o: INCLUDES = -Ilib -Itests

# Rewritten only when it changes, so that other flags rebuild everything.
$(O)/obj/flags: export FLAGS = $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(WERROR)
$(O)/obj/flags: FORCE
	@$(PKG_CONFIG) --print-errors --short-errors --exists $(PKGS) || \
		{ echo 'mmap3 needs pkg-config and the development files of: $(PKGS)' >&2; exit 1; }
	@mkdir -p $(@D); echo "$$FLAGS" | cmp -s - $@ || echo "$$FLAGS" > $@

$(O)/obj/%.o: %.c $(O)/obj/flags
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(ALL_CFLAGS) $(INCLUDES) -MMD -MP -c -o $@ $<

$(STATIC): $(LIB_OBJS)
	@mkdir -p $(@D); rm -f $@
	$(call say,AR) $(AR) qcs $@ $^

$(SHARED): $(LIB_OBJS) lib/libmmap3.map
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script=lib/libmmap3.map -o $@ $(LIB_OBJS) $(ALL_LIBS)
	$(Q)ln -sf $(@F) $(@D)/$(SONAME) && ln -sf $(SONAME) $(@D)/libmmap3.so

$(O)/bin/mmap3: $(CMD_OBJS) $(STATIC)
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ALL_LIBS)

# The same command, which links only if the library exports all that it uses.
$(SHARED_CMD): $(CMD_OBJS) $(SHARED)
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs zlib) \
		-Wl,-rpath,'$$ORIGIN/../../lib'

$(PROGRAMS): $(O)/%: $(O)/obj/%.o $(STATIC)
	@mkdir -p $(@D)
	$(call say,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(ALL_LIBS)

# Fixtures ignore CFLAGS: tests depend on how they are compiled.
$(O)/tests/fixtures/%: tests/fixtures/%.c
	@mkdir -p $(@D)
	$(call say,CC) $(CC) -D_GNU_SOURCE $(WARNINGS) -O1 -g -fno-omit-frame-pointer -pthread \
		-o $@ $< $(FIXTURE_FLAGS)

FUZZ_CFLAGS	:= -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_OBJS	:= $(LIB_OBJS:$(O)/obj/%=$(O)/obj-fuzz/%)
FUZZERS		:= $(patsubst %.c,$(O)/%,$(wildcard fuzz/*.c))

fuzz: $(FUZZERS)

$(O)/obj-fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC) $(FUZZ_CC) $(BASE_CFLAGS) -Ilib $(FUZZ_CFLAGS) -MMD -MP -c -o $@ $<

$(FUZZERS): $(O)/%: $(O)/obj-fuzz/%.o $(FUZZ_OBJS)
	@mkdir -p $(@D)
	$(call say,LINK) $(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer -o $@ $^ $(ALL_LIBS)

HEADERS		:= $(wildcard include/mmap3/*.h)
MAN1		:= $(wildcard man/*.1)
MAN3		:= $(wildcard man/*.3)
COMPLETIONS	= $(DATADIR)/bash-completion/completions

install: all
	install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $(O)/bin/mmap3
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(STATIC) $(SHARED)
	ln -sf $(notdir $(SHARED)) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libmmap3.so'
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' ../uapi/perf_mmap3.h
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/mmap3' $(HEADERS)
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man1' $(MAN1)
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man3' $(MAN3)
	install -D -m 644 completion.bash '$(DESTDIR)$(COMPLETIONS)/mmap3'
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	    -e 's|@VERSION@|$(VERSION)|; s|@PKGS@|$(sort $(PKGS))|; s|@LIBS@|$(LIBS)|' \
	    -e '/^[a-z]*=/s/ /\\ /g' lib/libmmap3.pc.in | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/libmmap3.pc'

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/mmap3' '$(DESTDIR)$(COMPLETIONS)/mmap3' \
		$(foreach f,libmmap3.a libmmap3.so $(SONAME) $(notdir $(SHARED)) \
			pkgconfig/libmmap3.pc,'$(DESTDIR)$(LIBDIR)/$(f)') \
		$(foreach f,perf_mmap3.h $(HEADERS:include/%=%),'$(DESTDIR)$(INCLUDEDIR)/$(f)') \
		$(foreach f,$(MAN1:man/%=man1/%) $(MAN3:man/%=man3/%),'$(DESTDIR)$(MANDIR)/$(f)')

# The last commit, not the working tree.
dist:
	@mkdir -p $(O)
	git -C .. archive --prefix=perf-mmap3-$(VERSION)/ -o $(O)/perf-mmap3-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(addprefix $(O)/,obj obj-fuzz bin lib tests examples fuzz)

FORCE:
.PHONY: all tests fuzz install uninstall dist clean FORCE
.DELETE_ON_ERROR:

-include $(wildcard $(O)/obj*/*/*.d $(O)/obj*/*/*/*.d $(O)/obj*/*/*/*/*.d)
