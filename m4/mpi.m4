AC_DEFUN([EBS_MPI], [
AC_ARG_VAR([MPICC], [MPI's C compiler, for post-processors that share their work among ranks])
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not use MPI in the post-processors])],
    [], [with_mpi=check])
ebs_mpi=no
AS_IF([test "$with_mpi" != no && test "$enable_postproc" = yes], [
    AC_CHECK_PROGS([MPICC], [mpicc], [false])
    AC_MSG_CHECKING([whether $MPICC builds MPI programs])
    ebs_saved_CC=$CC ebs_saved_CFLAGS=$CFLAGS ebs_saved_LDFLAGS=$LDFLAGS
    CC=$MPICC CFLAGS= LDFLAGS=
    AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [MPI_Finalize();])],
        [ebs_mpi=yes], [ebs_mpi="no (needs mpicc; set MPICC)"])
    CC=$ebs_saved_CC CFLAGS=$ebs_saved_CFLAGS LDFLAGS=$ebs_saved_LDFLAGS
    AC_MSG_RESULT([$ebs_mpi])
    AS_IF([test "$with_mpi" != check && test "$ebs_mpi" != yes],
        [AC_MSG_ERROR([--with-mpi needs a working mpicc; set MPICC])])
])
AM_CONDITIONAL([MPI], [test "$ebs_mpi" = yes])
EBS_SUMMARY([MPI processing], [$ebs_mpi])
])
