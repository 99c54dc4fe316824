dnl CUPTI is loaded at run time, so all that is needed now is its headers and where it lies.
AC_DEFUN([EBS_CUDA], [
AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda=DIR], [use the CUDA toolkit, 12.4 or later, in DIR @<:@default: search@:>@])],
    [], [with_cuda=search])
AS_CASE([$with_cuda],
    [no], [ebs_places=],
    [yes|search], [ebs_nvcc=$(command -v nvcc)
        ebs_places="$CUDA_HOME $CUDA_PATH ${ebs_nvcc:+$(dirname "$(dirname "$(realpath "$ebs_nvcc")")")}
            /usr/local/cuda /usr"],
    [ebs_places=$with_cuda])
ebs_cuda=
ebs_saved_cppflags=$CPPFLAGS
for ebs_place in $ebs_places; do
    CUDA_CPPFLAGS= ebs_cupti=
    for ebs_part in "$ebs_place" "$ebs_place/extras/CUPTI" "$ebs_place"/targets/*-linux; do
        AS_IF([test "$ebs_part" != /usr && test -d "$ebs_part/include"],
            [CUDA_CPPFLAGS="$CUDA_CPPFLAGS -isystem $ebs_part/include"])
        for ebs_library in "$ebs_part"/lib64/libcupti.so* "$ebs_part"/lib/libcupti.so*; do
            AS_IF([test -f "$ebs_library"], [ebs_cupti=$(dirname "$(realpath "$ebs_library")")])
        done
    done
    CPPFLAGS="$ebs_saved_cppflags $CUDA_CPPFLAGS"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <cupti.h>
        #include <cupti_pcsampling.h>
        _Static_assert(CUPTI_API_VERSION >= 22, "older than CUDA 12.4");]])],
        [ebs_cuda=$ebs_place; break])
done
CPPFLAGS=$ebs_saved_cppflags
AS_CASE([$with_cuda:$ebs_cuda],
    [no:], [ebs_cuda_summary=no],
    [search:], [ebs_cuda_summary="not found (12.4 or later, with CUPTI; see --with-cuda)"],
    [*:], [AC_MSG_ERROR([CUDA 12.4 or later, with CUPTI, was not found; give its prefix as --with-cuda=DIR])],
    [ebs_cuda_summary=$ebs_cuda])
AC_SUBST([CUDA_CPPFLAGS])
AC_DEFINE_UNQUOTED([CUPTI_DIRECTORY], ["$ebs_cupti"], [Where to look for CUPTI, after the loader's own places.])
AM_CONDITIONAL([CUDA], [test -n "$ebs_cuda"])
EBS_SUMMARY([CUDA], [$ebs_cuda_summary])
])
