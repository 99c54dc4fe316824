dnl EBS_SYMBOLS_NEEDS(library, header, function, Debian package)
AC_DEFUN([EBS_SYMBOLS_NEEDS], [
AC_CHECK_HEADER([$2], [], [AC_MSG_ERROR([$2 is missing: install $4, or use --disable-postproc])],
    [#define HAVE_DECL_BASENAME 1])
AC_CHECK_LIB([$1], [$3], [:], [AC_MSG_ERROR([lib$1 is missing: install $4, or use --disable-postproc])])
])

AC_DEFUN([EBS_SYMBOLS], [
AS_IF([test "$enable_postproc" = yes], [
    EBS_SYMBOLS_NEEDS([iberty], [libiberty/demangle.h], [cplus_demangle_v3_callback], [libiberty-dev])
    EBS_SYMBOLS_NEEDS([deflate], [libdeflate.h], [libdeflate_zlib_decompress], [libdeflate-dev])
])
])
