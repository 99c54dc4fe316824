/* The runtime asks the kernel which words it may read. Under the fuzzers it is told `readable`, so
 * that AddressSanitizer catches any read that it did not ask about. */
#ifndef EBS_TESTS_FUZZ_READABLE_H
#define EBS_TESTS_FUZZ_READABLE_H

#include "runtime/unwind/cursor.h"

extern struct byte_range readable;

#endif
