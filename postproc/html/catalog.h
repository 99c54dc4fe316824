/* Numbers the functions, files and source lines of a report, whichever profile they come from. */
#ifndef EBS_HTML_CATALOG_H
#define EBS_HTML_CATALOG_H

#include "postproc/tree/names.h"

enum { NO_FILE = 0, NO_PLACE = 0 };

struct catalog {
    struct string_table names, paths;
    GArray *file_modules;  /* of uint32_t: for each path, a module that has code from it */
    struct trie functions; /* by module and name, from 1 */
    struct trie places;    /* by function, file and line, from 1 */
};

struct place_parts {
    uint32_t function, file, line;
};

void catalog_init(struct catalog *catalog);
void catalog_clear(struct catalog *catalog);

/* Each adds what is new. `path` may be NULL. */
uint32_t catalog_function(struct catalog *catalog, uint32_t module, const char *name);
uint32_t catalog_file(struct catalog *catalog, uint32_t module, const char *path);
uint32_t catalog_place(struct catalog *catalog, struct place_parts parts);

/* The place of each frame; NO_PLACE for one that is not shown. The caller frees it. */
uint32_t *catalog_frames(struct catalog *catalog, const struct names *names);

static inline struct place_parts catalog_parts(const struct catalog *catalog, uint32_t place) {
    const struct trie_node *node = &catalog->places.nodes[place];
    return (struct place_parts){node->parent, node->label >> 32, (uint32_t)node->label};
}

static inline uint32_t catalog_module(const struct catalog *catalog, uint32_t function) {
    return catalog->functions.nodes[function].parent;
}

static inline const char *catalog_name(const struct catalog *catalog, uint32_t function) {
    return catalog->names.strings->pdata[(uint32_t)catalog->functions.nodes[function].label];
}

#endif
