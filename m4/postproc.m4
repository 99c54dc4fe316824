AC_DEFUN([EBS_POSTPROC], [
AC_ARG_ENABLE([postproc],
    [AS_HELP_STRING([--disable-postproc], [build only the runtime and tau_exec, which need only libc])],
    [], [enable_postproc=yes])
AS_IF([test "$enable_postproc" = yes], [
    PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.56])
    PKG_CHECK_MODULES([JANSSON], [jansson >= 2.10])
    PKG_CHECK_MODULES([ELFUTILS], [libdw libelf])
    PKG_CHECK_MODULES([OTF2], [otf2 >= 3.0], [ebs_otf2=yes], [ebs_otf2="no (needs libotf2 3)"])
], [ebs_otf2=no])
AM_CONDITIONAL([OTF2], [test "$ebs_otf2" = yes])
AM_CONDITIONAL([POSTPROC], [test "$enable_postproc" = yes])
EBS_SUMMARY([post-processors], [$enable_postproc])
EBS_SUMMARY([ebs2otf], [$ebs_otf2])
])
