#include "tests/fuzz/trace_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    replace_trace_file("def", data, size);
    read_trace_files();
    return 0;
}
