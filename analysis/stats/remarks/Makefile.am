readers += \
	analysis/read/remark.c \
	analysis/read/remark_yaml.c \
	analysis/read/remark_yaml_general.c \
	analysis/read/remark_yaml_quick.c \
	analysis/read/yaml_block.c \
	analysis/read/yaml_collection.c \
	analysis/read/yaml_quoted.c \
	analysis/read/yaml_scanner.c
analyses += \
	analysis/stats/remarks/filter.c \
	analysis/stats/remarks/remark_count.c \
	analysis/stats/remarks/walk.c
