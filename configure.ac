AC_PREREQ([2.69])
AC_INIT([irstatd], [0.1.0])
AC_CONFIG_SRCDIR([analysis/stats/analysis.h])
AC_CONFIG_AUX_DIR([.autotools])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([BASE], [jansson >= 2.14 libxxhash >= 0.8 libpcre2-8])
PKG_CHECK_MODULES([DAEMON], [libmicrohttpd >= 0.9.75 libuv >= 1.44 sqlite3 >= 3.37 gnutls zlib libzstd
  libsystemd])
PKG_CHECK_MODULES([CLIENT], [libcurl >= 7.85 libarchive >= 3.4])
PKG_CHECK_MODULES([WORKER], [libarchive >= 3.4 libcrypto libseccomp >= 2.5 sqlite3 >= 3.37
  zlib libzstd liblzma liblz4 snappy])

AC_CHECK_LIB([bz2], [BZ2_bzDecompress], [WORKER_LIBS="$WORKER_LIBS -lbz2"],
  [AC_MSG_ERROR([libbz2 is needed])])
AC_CHECK_LIB([iberty], [rust_demangle_callback], [WORKER_LIBS="$WORKER_LIBS -liberty"],
  [AC_MSG_ERROR([libiberty is needed, for demangling])])

PKG_CHECK_EXISTS([sentencepiece], [have_sentencepiece=yes],
  [AC_MSG_WARN([SentencePiece was not found, so there will be no hf_token_count])])
AM_CONDITIONAL([SENTENCEPIECE], [test "x$have_sentencepiece" = xyes])

AC_ARG_WITH([nats], [AS_HELP_STRING([--without-nats], [leave out jobs over several machines])])
have_nats=0
AS_IF([test "x$with_nats" != xno],
  [PKG_CHECK_MODULES([NATS], [libnats >= 3.4], [have_nats=1],
    [AS_IF([test "x$with_nats" = xyes], [AC_MSG_ERROR([libnats 3.4 or later was not found])],
      [AC_MSG_WARN([libnats was not found, so there will be no --nats])])])])
AC_DEFINE_UNQUOTED([HAVE_NATS], [$have_nats], [1 with libnats, else 0.])
AM_CONDITIONAL([NATS], [test $have_nats = 1])

AC_ARG_WITH([llvm-config],
  [AS_HELP_STRING([--with-llvm-config=PROGRAM], [the LLVM to build against, 19 or later])],
  [LLVM_CONFIG=$withval],
  [AC_PATH_PROGS([LLVM_CONFIG],
    [llvm-config-22 llvm-config-21 llvm-config-20 llvm-config-19 llvm-config], [llvm-config])])
AC_MSG_CHECKING([LLVM's version])
llvm_version=$("$LLVM_CONFIG" --version) ||
  AC_MSG_ERROR([cannot run $LLVM_CONFIG; install LLVM 22 or give --with-llvm-config])
AC_MSG_RESULT([$llvm_version])
AS_VERSION_COMPARE([$llvm_version], [19], [AC_MSG_ERROR([LLVM 19 or later is needed])])
AC_SUBST([LLVM_BINDIR], [$("$LLVM_CONFIG" --bindir)])
AC_SUBST([LLVM_CFLAGS], ["-isystem $("$LLVM_CONFIG" --includedir)"])
llvm_libdir=$("$LLVM_CONFIG" --libdir)
AC_SUBST([LLVM_LIBS],
  ["-L$llvm_libdir -Wl,-rpath,$llvm_libdir $("$LLVM_CONFIG" --link-shared --libs)"])

AC_ARG_WITH([chart-js],
  [AS_HELP_STRING([--with-chart-js=FILE], [the chart.min.js of Chart.js 3.9, for the web page])],
  [CHART_JS=$withval], [CHART_JS=/usr/share/javascript/chart.js/chart.min.js])
AS_IF([grep -qs 'Chart\.js v3\.' "$CHART_JS"], [AC_SUBST([CHART_JS])],
  [AC_MSG_ERROR([$CHART_JS is not Chart.js 3; install libjs-chart.js or give --with-chart-js])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers=LIST], [build with -fsanitize=LIST])],
  [AC_SUBST([SANITIZE],
    ["-fsanitize=$enableval -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

AC_CONFIG_FILES([Makefile analysis/runtime/irstat-runtime.pc])
AC_OUTPUT
