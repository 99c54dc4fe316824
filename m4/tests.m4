AC_DEFUN([EBS_TESTS], [
PKG_CHECK_MODULES([CMOCKA], [cmocka], [ebs_cmocka=yes], [ebs_cmocka=no])
AM_CONDITIONAL([CMOCKA], [test "$ebs_cmocka" = yes])
AC_CACHE_CHECK([for a Python with pytest], [ac_cv_path_PYTHON],
    [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
        ["$ac_path_PYTHON" -c 'import pytest' 2>/dev/null &&
            ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
        [ac_cv_path_PYTHON=no], [/usr/bin$PATH_SEPARATOR$PATH])])
AC_SUBST([PYTHON], [$ac_cv_path_PYTHON])
EBS_SUMMARY([tests], [cmocka: $ebs_cmocka, pytest: $PYTHON])
])
