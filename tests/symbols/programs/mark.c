#include "mark.h"

#include <link.h>
#include <stdint.h>
#include <stdio.h>

volatile int marks;

static int find_bias(struct dl_phdr_info *program, size_t size, void *bias) {
    (void)size;
    *(uintptr_t *)bias = program->dlpi_addr;
    return 1;
}

OUT_OF_LINE void mark(const char *label, int line) {
    uintptr_t bias = 0;
    dl_iterate_phdr(find_bias, &bias);
    printf("%s %lx %d\n", label, (uintptr_t)__builtin_return_address(0) - 1 - bias, line);
}
