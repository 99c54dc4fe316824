AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)
AM_CFLAGS = -std=gnu11 -Wall -Wextra

bin_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
dist_man_MANS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
dist_doc_DATA = README.md README.sampling CHANGELOG.md LICENSE
EXTRA_DIST = docs examples setup.cfg .clang-format .clang-tidy tools/check tools/quickstart tools/setup.sh
tidy_excluded =

include runtime/build.am
include runtime/gpu/build.am
include runtime/probes/build.am
include postproc/symbols/build.am
include postproc/build.am
include postproc/probes/build.am
include postproc/report/build.am
include postproc/openacc/build.am
include postproc/team/build.am
include postproc/html/build.am
include tests/build.am
include tests/gpu/build.am
include tests/openacc/build.am
include tests/symbols/build.am
include tests/postproc/build.am
include tests/probes/build.am
include tests/report/build.am
include tests/html/build.am
include tests/scale/build.am
include tests/unwind/build.am
include tests/fuzz/build.am

# README.sampling's list of settings is tau_exec's; a test checks that it is current.
.PHONY: update-manual
update-manual: tau_exec
	./tau_exec --help | sed -n '/^  -ebs,/,/^  -ebs_list/p' | sed '$$s/.*//' | \
		sed -i -e '/^  -ebs,/r /dev/stdin' -e '/^  -ebs,/,/^$$/d' $(srcdir)/README.sampling

# clang-tidy on every C file, a target for each so that `make -j tidy` works. What is for another
# architecture, or needs headers that configure did not find, goes into tidy_excluded.
tidy_sources = $(filter-out $(tidy_excluded),$(shell cd $(srcdir) && \
	find runtime postproc tools tests examples -name '*.c' | sort))
tidy_flags = $(AM_CPPFLAGS) -I. $(AM_CFLAGS) $(tau_exec_CPPFLAGS) $(TEAM_CPPFLAGS) $(GLIB_CFLAGS) $(ELFUTILS_CFLAGS) \
	$(OTF2_CFLAGS) $(CUDA_CPPFLAGS) $(shell mpicc --showme:compile 2>/dev/null) -fopenmp
.PHONY: tidy
tidy: $(addprefix tidy/,$(tidy_sources))
tidy/%: $(BUILT_SOURCES)
	@clang-tidy --quiet $(srcdir)/$* -- $(tidy_flags) 2>/dev/null
tidy/tests/workloads/%: tidy_flags += -Wno-unknown-attributes # they are for gcc
tidy/runtime/unwind/aarch64.c: tidy_flags += --target=aarch64-linux-gnu
