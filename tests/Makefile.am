# Debian's interpreter, which sees Debian's pytest whatever comes first on the PATH.
PYTHON = /usr/bin/python3
PYTEST_FLAGS = -n 2
run_python = IRSTATD_BUILD='$(abs_top_builddir)' LLVM_BINDIR='$(LLVM_BINDIR)' \
	PYTHONPATH='$(abs_top_srcdir)/tests' PYTHONDONTWRITEBYTECODE=1 $(PYTHON)

# The count of tests stays the last line of output.
AM_MAKEFLAGS = --no-print-directory

# make check PYTEST_FLAGS='-k cancel' runs some of the tests.
check-local:
	@$(run_python) -m pytest -q -rfEs -p no:cacheprovider $(PYTEST_FLAGS) '$(abs_top_srcdir)/tests'
