readers += \
	analysis/input/archive.c \
	analysis/input/contents.c \
	analysis/input/decoder.c \
	analysis/input/description.c \
	analysis/input/gunzip.c \
	analysis/input/language.c \
	analysis/input/listing.c \
	analysis/input/loading.c \
	analysis/input/modules.c \
	analysis/input/naming.c \
	analysis/input/node.c \
	analysis/input/object.c \
	analysis/input/remark_pieces.c \
	analysis/input/source.c \
	analysis/input/tree.c \
	analysis/input/unpacking.c \
	analysis/input/walk.c \
	analysis/read/kind.c

WORKER_LIBS += -lz
