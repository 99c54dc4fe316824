AC_PREREQ([2.69])
AC_INIT([ebs], [0.1.0])
AC_CONFIG_SRCDIR([runtime/trace/format.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AM_PROG_AR
AC_SUBST([ARFLAGS], [cr])
AC_PROG_RANLIB
AC_PROG_AWK
AC_PROG_LN_S
PKG_PROG_PKG_CONFIG

dnl Each part checks for its own needs, and adds its lines to the summary.
EBS_RUNTIME
EBS_CUDA
EBS_POSTPROC
EBS_MPI
EBS_SYMBOLS
EBS_TESTS

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([

$PACKAGE_STRING, to be installed in $prefix
$ebs_summary
])
