readers += \
	analysis/ir/census.c \
	analysis/ir/definitions.c \
	analysis/ir/dominators.c \
	analysis/ir/flow_graph.c \
	analysis/ir/loops.c \
	analysis/ir/module.c \
	analysis/ir/module_bytes.c \
	analysis/ir/opcodes.c \
	analysis/ir/uses.c
analyses += \
	analysis/stats/ir/instruction_distribution.c \
	analysis/stats/ir/module_instruction_distribution.c \
	analysis/stats/ir/module_properties.c \
	analysis/stats/ir/properties.c \
	analysis/stats/ir/shared.c \
	analysis/stats/ir/tables.c
