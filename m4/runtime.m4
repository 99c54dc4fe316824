AC_DEFUN([EBS_RUNTIME], [
AS_CASE([$host],
    [x86_64-*-linux*], [ebs_arch=x86_64],
    [aarch64-*-linux*], [ebs_arch=aarch64],
    [AC_MSG_ERROR([ebs runs on Linux on x86-64 and aarch64, not on $host])])
EBS_SUMMARY([runtime], [$ebs_arch])
])
