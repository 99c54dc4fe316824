dnl EBS_SUMMARY(WHAT, RESULT): adds a line to the summary that ends configure.
AC_DEFUN([EBS_SUMMARY], [ebs_summary="$ebs_summary
$(printf '  %-18s %s' "$1" "$2")"])
