AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)
AM_CFLAGS = -std=gnu11 -Wall -Wextra

bin_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
dist_man_MANS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE docs

include runtime/build.am
include postproc/symbols/build.am
include postproc/build.am
include tests/build.am
include tests/symbols/build.am
include tests/postproc/build.am
