# The profiling runtime is joined into one file, in this order, which is both served and compiled.
runtime_parts = \
	analysis/runtime/preamble.h \
	analysis/runtime/format.h \
	analysis/runtime/abi.h \
	analysis/runtime/internal.h \
	analysis/runtime/system.c \
	analysis/runtime/ranges.c \
	analysis/runtime/heap.c \
	analysis/runtime/stack.c \
	analysis/runtime/paths.c \
	analysis/runtime/locality.c \
	analysis/runtime/access.c \
	analysis/runtime/threads.c \
	analysis/runtime/modules.c \
	analysis/runtime/encode.c \
	analysis/runtime/path.c \
	analysis/runtime/output.c \
	analysis/runtime/process.c

runtime.c: $(runtime_parts) analysis/runtime/Makefile.am
	$(AM_V_GEN)(cd '$(top_srcdir)' && echo '#define IRSTAT_JOINED' && \
		sed -e '/^#pragma once/d' -e '/^#include "/d' -e '1s/^/\n/' -s $(runtime_parts)) >$@.tmp
	@mv $@.tmp $@

# It goes into other people's programs and shared libraries, so it takes none of our sanitizers.
lib_LIBRARIES = libirstat-runtime.a
nodist_libirstat_runtime_a_SOURCES = runtime.c
libirstat_runtime_a_CPPFLAGS =
libirstat_runtime_a_CFLAGS = $(filter-out $(SANITIZE),$(AM_CFLAGS)) -fPIC

pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = analysis/runtime/irstat-runtime.pc

embedded_files += runtime.c
EXTRA_DIST += $(runtime_parts)
CLEANFILES += runtime.c
