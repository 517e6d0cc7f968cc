readers += \
	analysis/read/bitstream.c \
	analysis/read/bitstream_abbreviation.c \
	analysis/read/bitstream_info.c \
	analysis/read/bitstream_names.c \
	analysis/read/bitstream_outline.c \
	analysis/read/bitstream_record.c
analyses += \
	analysis/stats/bitstream/bitstream_blocks.c \
	analysis/stats/bitstream/bitstream_records.c \
	analysis/stats/bitstream/statistics.c
