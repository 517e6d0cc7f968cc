AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(top_srcdir) \
	$(BASE_CFLAGS) $(DAEMON_CFLAGS) $(WORKER_CFLAGS) $(LLVM_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wvla -pthread $(WERROR) $(SANITIZE)

AR_FLAGS = cr

noinst_LIBRARIES = libbase.a libanalyses.a libdaemon.a

# What the daemon and the worker share.
libbase_a_SOURCES = \
	analysis/base/arena.c \
	analysis/base/array.c \
	analysis/base/buffer.c \
	analysis/base/error.c \
	analysis/base/escape.c \
	analysis/base/file.c \
	analysis/base/interner.c \
	analysis/base/json.c \
	analysis/base/pattern.c \
	analysis/base/protocol.c \
	analysis/base/text.c \
	analysis/table/encoding.c \
	analysis/table/format.c \
	analysis/table/format_cell.c \
	analysis/table/groups.c \
	analysis/table/row_reader.c \
	analysis/table/row_writer.c \
	analysis/table/schema.c

# The readers, and the analyses that stand on them.
bin_PROGRAMS =
readers =
analyses = analysis/stats/arguments.c
include analysis/input/Makefile.am
include analysis/stats/bitstream/Makefile.am
include analysis/stats/ir/Makefile.am
include analysis/stats/remarks/Makefile.am
libanalyses_a_SOURCES = $(readers) $(analyses)
include analysis/worker/Makefile.am

daemon_sources = daemon/exec/offload.c
include daemon/http/Makefile.am
include daemon/store/Makefile.am
libdaemon_a_SOURCES = $(daemon_sources)

include tests/Makefile.am
