AC_DEFUN([EBS_RUNTIME], [
AS_CASE([$host],
    [x86_64-*linux*|aarch64-*linux*], [],
    [AC_MSG_ERROR([ebs runs on Linux on x86-64 and aarch64, not on $host])])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AC_CHECK_TOOL([NM], [nm])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
EBS_SUMMARY([runtime], [$host_cpu])
EBS_PAPI
])

dnl PAPI is loaded at run time, so all that is needed now is the names to load it by.
AC_DEFUN([EBS_PAPI], [
AC_ARG_WITH([papi],
    [AS_HELP_STRING([--with-papi=DIR], [use the PAPI installed in DIR @<:@default: search@:>@])],
    [], [with_papi=search])
ebs_papi=
AS_CASE([$with_papi],
    [no], [],
    [yes|search], [ebs_papi_places="$($PKG_CONFIG --variable=libdir papi 2>/dev/null)
        $(dirname "$($CC $LDFLAGS -print-file-name=libpapi.so)")"],
    [ebs_papi_places="$with_papi/lib $with_papi/lib64"])
for ebs_place in $ebs_papi_places; do
    AS_IF([test -z "$ebs_papi" && test -f "$ebs_place/libpapi.so"],
        [ebs_papi=$(realpath "$ebs_place/libpapi.so")])
done
AS_CASE([$with_papi:$ebs_papi],
    [no:], [ebs_papi_libraries='""' ebs_papi=no],
    [search:], [ebs_papi_libraries='"libpapi.so"'
        ebs_papi="not found (libpapi.so in LD_LIBRARY_PATH will still be used)"],
    [*:], [AC_MSG_ERROR([libpapi.so was not found; give its prefix as --with-papi=DIR])],
    [search:*|yes:*], [ebs_papi_libraries="\"libpapi.so\", \"$ebs_papi\""],
    [ebs_papi_libraries="\"$ebs_papi\", \"libpapi.so\""])
AC_DEFINE_UNQUOTED([PAPI_LIBRARIES], [$ebs_papi_libraries], [The names to load PAPI by, in order.])
EBS_SUMMARY([PAPI], [$ebs_papi])
])
