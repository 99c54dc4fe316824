/* Describes the program's code to the page: the call tree, and the names and source text that it
 * uses. Numbers in the description are dense, and so differ from the catalog's. */
#ifndef EBS_HTML_CODE_H
#define EBS_HTML_CODE_H

#include "postproc/html/contexts.h"
#include "postproc/support/json.h"

struct code_description {
    const struct run *run;
    const struct stack_set *set;
    json_t *root;
    struct trie functions, files, places; /* the catalog's numbers, in the order of first use */
    GArray *lines;                        /* whose text is wanted */
};

/* Starts `root` with the contexts and their tree. */
void code_begin(struct code_description *code, const struct run *run, const struct stack_set *set,
                const struct contexts *contexts);

/* The description's number for one of the catalog's. */
uint32_t code_function(struct code_description *code, uint32_t function);
uint32_t code_file(struct code_description *code, uint32_t file);

/* Asks for the text around a line. Where not all fits, the larger shares of the run come first. */
void code_want_line(struct code_description *code, uint32_t file, uint32_t line, double share);

/* Adds the names, and up to `source_bytes` of text. Returns `root`, which the caller owns. */
json_t *code_end(struct code_description *code, size_t source_bytes);

#endif
