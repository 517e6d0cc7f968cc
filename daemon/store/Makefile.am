daemon_sources += \
	daemon/store/query_engine.c \
	daemon/store/query_spill.c \
	daemon/store/query_table.c \
	daemon/store/shape.c \
	daemon/store/shape_layout.c \
	daemon/store/shape_query.c \
	daemon/store/shape_rollup.c \
	daemon/store/shape_sql.c \
	daemon/store/shape_stream.c
