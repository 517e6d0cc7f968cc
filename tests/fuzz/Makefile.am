# Every file in targets/ is linked into one program, with libFuzzer or with replay.c.
fuzz_names = $(sort $(basename $(notdir $(wildcard $(top_srcdir)/tests/fuzz/targets/*.c))))
fuzz_objects = tests/fuzz/fuzz.o tests/fuzz/table.o $(fuzz_names:%=tests/fuzz/targets/%.o)
fuzz_libraries = $(BASE_LIBS) $(WORKER_LIBS) $(DAEMON_LIBS) $(LLVM_LIBS) -lstdc++ -lm

# Automake tracks headers only for sources that are listed by name.
tests/fuzz/%.o: tests/fuzz/%.c
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(COMPILE) -MMD -MP -c -o $@ $<
-include $(wildcard tests/fuzz/*.d tests/fuzz/targets/*.d)

# An archive, so that only what the targets reach is linked.
libparsers.a: $(filter-out %/sentencepiece.o, \
		$(filter analysis/input/% analysis/read/% analysis/census/% analysis/direct/% \
			analysis/base/% analysis/ir/% analysis/names/% analysis/query/% \
			analysis/tokens/% analysis/gate/rules.o daemon/% worker_folder.o, \
			$(irstat_worker_OBJECTS) $(irstatd_OBJECTS)))
	$(AM_V_AR)rm -f $@ && $(AR) qcsT $@ $^

fuzz-replay: tests/fuzz/replay.o $(fuzz_objects) libparsers.a libbase.a
	$(AM_V_CCLD)$(LINK) $^ $(fuzz_libraries)

fuzzer: $(fuzz_objects) libparsers.a libbase.a
	$(AM_V_CCLD)$(LINK) -fsanitize=fuzzer $^ $(fuzz_libraries)

fuzz/Makefile:
	$(AM_V_GEN)$(MKDIR_P) fuzz && cd fuzz && '$(abs_top_srcdir)/configure' --quiet \
		CC='$(LLVM_BINDIR)/clang' CXX='$(LLVM_BINDIR)/clang++' CFLAGS='-O1 -gline-tables-only' \
		CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
		--enable-sanitizers=address,undefined,fuzzer-no-link \
		--with-llvm-config='$(LLVM_BINDIR)/llvm-config'

FUZZ_SECONDS = 60
FUZZ_TARGETS = $(fuzz_names)
FUZZ_FLAGS = -max_len=32768 -timeout=10

fuzz: fuzz/Makefile
	@$(MAKE) -C fuzz fuzzer
	@$(run_python) -m fuzz.seeds fuzz/corpus
	@cd fuzz && failed=0 && for target in $(FUZZ_TARGETS); do \
		FUZZ_TARGET=$$target ./fuzzer $(FUZZ_FLAGS) -max_total_time=$(FUZZ_SECONDS) \
			-artifact_prefix=$$target- corpus/$$target >$$target.log 2>&1 || failed=1; \
		echo "$$target: $$(tail -n 2 $$target.log | grep -v ^Base64 | tail -n 1)"; \
	done; exit $$failed

CLEANFILES += fuzz-replay fuzzer libparsers.a tests/fuzz/*.[od] tests/fuzz/targets/*.[od]

.PHONY: fuzz
