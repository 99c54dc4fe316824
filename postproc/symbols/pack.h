/* What ebs_pack leaves in a trace directory, so that it can be read without the binaries: the
 * answers that the symbolizer gave for each module, and the source files. */
#ifndef EBS_SYMBOLS_PACK_H
#define EBS_SYMBOLS_PACK_H

#include "postproc/symbols/symbols.h"

#define PACK_FOLDER "ebstrace.pack"
#define PACKED_SOURCES PACK_FOLDER "/sources"

/* Packs are sought in these trace directories too. Call it before any module is opened. */
void packs_use(char *const *directories);

/* From now on, closing a module saves its answers in this trace directory. The text must last. */
void packs_record_into(const char *directory);

/* The first error met in saving, or NULL. */
const char *packs_error(void);

/* The answers for one module. */
struct packed_names;

struct packed_names *packed_names_open(const struct module_identity *identity);
void packed_names_close(struct packed_names *names);

/* As symbols_resolve(), but returns 0 for an address that is not packed. */
size_t packed_names_find(const struct packed_names *names, uint64_t address,
                         struct source_frame frames[MAX_INLINE_DEPTH]);

/* Does nothing unless packs are being recorded. */
void packed_names_add(struct packed_names *names, uint64_t address,
                      const struct source_frame *frames, size_t count);

/* A file that holds a source. Times are since the Unix epoch. */
struct source_file {
    char *path;         /* NULL if there is none; else the caller frees it */
    uint64_t edited_us; /* 0 if that is not known */
    uint64_t packed_us; /* 0 if it is not in a pack */
};

/* The first copy of the source `name` that was packed after a run started. */
struct source_file packed_source_find(const char *name, uint64_t run_start_us);

/* Returns false if the file cannot be read, or is too large. */
bool packed_source_add(const char *name, const struct source_file *file);

#endif
