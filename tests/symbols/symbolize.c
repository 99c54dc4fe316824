/* Resolves the hexadecimal addresses on standard input, for the tests and the benchmark.
 *
 *     symbolize PATH BUILD_ID|- SIZE MTIME_NS [OVERRIDE_PATH]
 *
 * Prints a line of tab-separated fields for each frame, and an empty line after each address. The
 * module's problem goes to standard error. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "postproc/symbols/symbols.h"

int main(int argc, char **argv) {
    if (argc != 5 && argc != 6) {
        fputs("usage: symbolize PATH BUILD_ID|- SIZE MTIME_NS [OVERRIDE_PATH]\n", stderr);
        return 2;
    }
    struct module_symbols *symbols = symbols_open(&(struct module_identity){
        .path = argv[1],
        .build_id = strcmp(argv[2], "-") != 0 ? argv[2] : NULL,
        .size = strtoull(argv[3], NULL, 10),
        .mtime_ns = strtoull(argv[4], NULL, 10),
        .override_path = argv[5],
    });

    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    for (char text[32]; fgets(text, sizeof text, stdin); putchar('\n')) {
        struct source_frame frames[MAX_INLINE_DEPTH];
        size_t count = symbols_resolve(symbols, strtoull(text, NULL, 16), frames);
        for (const struct source_frame *frame = frames; frame < frames + count; frame++)
            printf("%s\t%s\t%u\t%s\t%u\t%d\t%d\n", frame->function, frame->file ? frame->file : "",
                   frame->line, frame->function_file ? frame->function_file : "",
                   frame->function_line, frame->inlined, frame->named);
    }
    if (symbols_problem(symbols)) fprintf(stderr, "%s\n", symbols_problem(symbols));
    symbols_close(symbols);
    return 0;
}
