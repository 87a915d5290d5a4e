# HS_SUMMARY(FEATURE, STATE) adds a line to the table that configure ends with.
AC_DEFUN([HS_SUMMARY], [hs_summary="$hs_summary
`printf '  %-24s %s' "$1" "$2"`"])

AC_DEFUN([HS_PRINT_SUMMARY], [printf '\n%s:%s\n\n' "$PACKAGE_STRING" "$hs_summary"])
