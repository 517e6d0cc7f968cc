AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(top_srcdir) \
	$(BASE_CFLAGS) $(DAEMON_CFLAGS) $(WORKER_CFLAGS) $(LLVM_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wvla -pthread $(WERROR) $(SANITIZE)

noinst_LIBRARIES = libbase.a libanalyses.a

# What the daemon and the worker share.
libbase_a_SOURCES = \
	analysis/base/arena.c \
	analysis/base/array.c \
	analysis/base/buffer.c \
	analysis/base/error.c \
	analysis/base/interner.c \
	analysis/base/pattern.c \
	analysis/base/text.c \
	analysis/table/encoding.c \
	analysis/table/groups.c \
	analysis/table/schema.c

# The readers, and the analyses that stand on them.
readers =
analyses = analysis/stats/arguments.c
include analysis/stats/bitstream/Makefile.am
include analysis/stats/ir/Makefile.am
include analysis/stats/remarks/Makefile.am
libanalyses_a_SOURCES = $(readers) $(analyses)
