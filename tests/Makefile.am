# Debian's interpreter, which sees Debian's pytest whatever comes first on the PATH.
PYTHON = /usr/bin/python3
# More than the cores of a small machine, since many tests wait.
PYTEST_FLAGS = -n 3
run_python = IRSTATD_BUILD='$(abs_top_builddir)' LLVM_BINDIR='$(LLVM_BINDIR)' \
	IRSTATD_SANITIZE='$(SANITIZE)' \
	PYTHONPATH='$(abs_top_srcdir)/tests' PYTHONDONTWRITEBYTECODE=1 $(PYTHON)

# The count of tests stays the last line of output.
AM_MAKEFLAGS = --no-print-directory

# make check PYTEST_FLAGS='-k cancel' runs some of the tests.
check-local: fuzz-replay
	@$(run_python) -m pytest -q -rfEs -p no:cacheprovider $(PYTEST_FLAGS) '$(abs_top_srcdir)/tests'

# The fault suite at full size, with its figures.
endure: all
	@IRSTATD_ENDURE=1 $(run_python) -m pytest -q -s -p no:cacheprovider \
		'$(abs_top_srcdir)/tests/test_endurance.py'

# After adding a migration, this stores a state directory of the new version in tests/stores.
store-fixture: all
	@$(run_python) -m harness.stores

# In a folder configured with --enable-sanitizers=thread. Workers have one thread, so the worker is
# borrowed from an ordinary build.
PLAIN_BUILD = $(abs_top_srcdir)/build
threaded_tests = concurrent or kills_under_load or footprint or long_poll or test_cancel \
	or test_delete or test_retention or test_damage_late or sighup or metrics \
	or test_cluster or test_derived or gate_under_way
check-threads: irstatd
	@ln -sf '$(PLAIN_BUILD)/irstat-worker' irstat-worker
	@$(run_python) -m pytest -q -rfEs -p no:cacheprovider $(PYTEST_FLAGS) -k '$(threaded_tests)' \
		'$(abs_top_srcdir)/tests'

# make bench BENCH_FLAGS='--runs 1 remark' runs the rows whose name holds a word.
IRSTATD_CORPUS ?= $(abs_top_builddir)/corpus
bench: all
	@'$(top_srcdir)/tests/bench/build-corpus' '$(IRSTATD_CORPUS)'
	@$(run_python) -m bench --corpus '$(IRSTATD_CORPUS)' $(BENCH_FLAGS)

find_code = find '$(top_srcdir)/analysis' '$(top_srcdir)/daemon' '$(top_srcdir)/handlers' \
	'$(top_srcdir)/tests/bench' '$(top_srcdir)/tests/fuzz' '$(top_srcdir)/tests/programs' \
	'$(top_srcdir)/tests/direct' '$(top_srcdir)/client'

check-format:
	@$(find_code) -regex '.*\.\(c\|cc\|cpp\|h\)' \
		-exec clang-format-22 --dry-run --Werror {} +

# libstdc++ 12's own stable_sort uses a function that it deprecates, which only clang warns of.
check-tidy: all
	@$(find_code) -name '*.c' -print0 | xargs -0 -P "$$(nproc)" -I {} \
		clang-tidy-22 --quiet {} -- -std=c11 $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) \
		-isystem /usr/include/stb
	@$(find_code) -name '*.cc' -print0 | xargs -0 -P "$$(nproc)" -I {} \
		clang-tidy-22 --quiet {} -- -std=c++17 -Wno-deprecated-declarations $(AM_CPPFLAGS) $(CPPFLAGS)
	@$(find_code) -name '*.cpp' -print0 | xargs -0 -P "$$(nproc)" -I {} \
		clang-tidy-22 --quiet {} -- -std=c++20

check-page:
	@cd '$(top_srcdir)' && tests/page/node_modules/.bin/eslint --max-warnings 0 \
		--config tests/page/eslint.config.js handlers/page tests/page
	@cd '$(top_srcdir)' && tests/page/node_modules/.bin/tsc --project tests/page

include tests/fuzz/Makefile.am

.PHONY: bench check-format check-page check-threads check-tidy endure store-fixture
