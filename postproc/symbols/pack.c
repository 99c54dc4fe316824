/* docs/trace-format.md describes the files. */
#include "postproc/symbols/pack.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define NAMES_HEADER "ebs-names 1\n"

enum { MAX_NAMES_SIZE = 256 << 20, MAX_SOURCE_SIZE = 16 << 20 };
enum { ADDRESS, FLAGS, LINE, FUNCTION_LINE, FUNCTION, FILE_NAME, FUNCTION_FILE, FIELD_COUNT };

struct packed_names {
    char *name;           /* of its file */
    GHashTable *first_of; /* by address: the index of its outermost frame, plus 1 */
    GArray *frames;
    GStringChunk *strings;
    GString *text; /* what is to be saved; NULL unless packs are being recorded */
};

static GSList *directories;
static const char *recording;
static char *_Atomic first_error;

void packs_use(char *const *list) {
    for (; *list; list++) directories = g_slist_append(directories, g_strdup(*list));
}

void packs_record_into(const char *directory) { recording = directory; }
const char *packs_error(void) { return first_error; }

/* Flat, whatever the key holds, and still telling what it is. */
static char *name_in_pack(const char *prefix, const char *key, const char *path) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    g_autofree char *base = g_path_get_basename(path);
    g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".+-", '_');
    return g_strdup_printf("%s%.16s-%.100s", prefix, digest, base);
}

static bool is_file_within(const char *path, off_t limit, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size <= limit;
}

static char *find_in_packs(const char *name, off_t limit) {
    for (const GSList *directory = directories; directory; directory = directory->next) {
        g_autofree char *path = g_build_filename(directory->data, name, NULL);
        if (is_file_within(path, limit, &(struct stat){0})) return g_steal_pointer(&path);
    }
    return NULL;
}

/* Returns its path. */
static char *save(const char *name, const char *bytes, size_t size) {
    char *path = g_build_filename(recording, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;
    char *problem = NULL;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        problem = g_strdup_printf("cannot make %s: %s", folder, g_strerror(errno));
    else if (!g_file_set_contents(path, bytes, (gssize)size, &error))
        problem = g_strdup(error->message);
    if (problem && !first_error)
        first_error = problem;
    else
        g_free(problem);
    return path;
}

static const char *take_text(struct packed_names *names, const char *field) {
    g_autofree char *text = g_strcompress(field);
    return *text ? g_string_chunk_insert_const(names->strings, text) : NULL;
}

static void read_line(struct packed_names *names, const char *line) {
    g_auto(GStrv) fields = g_strsplit(line, "\t", FIELD_COUNT + 1);
    if (g_strv_length(fields) < FIELD_COUNT || !*fields[FUNCTION]) return;
    struct source_frame frame = {.function = take_text(names, fields[FUNCTION]),
                                 .file = take_text(names, fields[FILE_NAME]),
                                 .function_file = take_text(names, fields[FUNCTION_FILE]),
                                 .line = g_ascii_strtoull(fields[LINE], NULL, 10),
                                 .function_line = g_ascii_strtoull(fields[FUNCTION_LINE], NULL, 10),
                                 .inlined = strchr(fields[FLAGS], 'i'),
                                 .named = strchr(fields[FLAGS], 'n')};
    if (!frame.function) return;
    g_array_append_val(names->frames, frame);
    if (!frame.inlined)
        g_hash_table_insert(names->first_of, (void *)g_ascii_strtoull(fields[ADDRESS], NULL, 16),
                            GUINT_TO_POINTER(names->frames->len));
}

struct packed_names *packed_names_open(const struct module_identity *identity) {
    g_autofree char *key = identity->build_id
                               ? g_strdup(identity->build_id)
                               : g_strdup_printf("%" PRIu64 " %" PRIu64 " %s", identity->size,
                                                 identity->mtime_ns, identity->path);
    struct packed_names *names = g_new(struct packed_names, 1);
    *names = (struct packed_names){name_in_pack(PACK_FOLDER "/names-", key, identity->path),
                                   g_hash_table_new(NULL, NULL),
                                   g_array_new(FALSE, FALSE, sizeof(struct source_frame)),
                                   g_string_chunk_new(4096), recording ? g_string_new("") : NULL};
    g_autofree char *path = find_in_packs(names->name, MAX_NAMES_SIZE), *text = NULL;
    if (!path || !g_file_get_contents(path, &text, NULL, NULL) ||
        !g_str_has_prefix(text, NAMES_HEADER))
        return names;
    char *line = text + strlen(NAMES_HEADER);
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        if (names->text) g_string_append_len(names->text, line, end + 1 - line);
        *end = 0;
        read_line(names, line);
    }
    return names;
}

void packed_names_close(struct packed_names *names) {
    if (names->text && names->text->len) {
        g_string_prepend(names->text, NAMES_HEADER);
        g_free(save(names->name, names->text->str, names->text->len));
    }
    if (names->text) g_string_free(names->text, TRUE);
    g_string_chunk_free(names->strings);
    g_array_unref(names->frames);
    g_hash_table_unref(names->first_of);
    g_free(names->name);
    g_free(names);
}

size_t packed_names_find(const struct packed_names *names, uint64_t address,
                         struct source_frame frames[MAX_INLINE_DEPTH]) {
    const struct source_frame *all = (const struct source_frame *)names->frames->data;
    size_t count = 0, at = GPOINTER_TO_UINT(g_hash_table_lookup(names->first_of, (void *)address));
    if (!at--) return 0;
    do frames[count++] = all[at++];
    while (at < names->frames->len && all[at].inlined && count < MAX_INLINE_DEPTH);
    return count;
}

void packed_names_add(struct packed_names *names, uint64_t address,
                      const struct source_frame *frames, size_t count) {
    for (const struct source_frame *frame = frames; names->text && frame < frames + count;
         frame++) {
        g_string_append_printf(names->text, "%" PRIx64 "\t%s%s\t%u\t%u", address,
                               frame > frames ? "i" : "", frame->named ? "n" : "", frame->line,
                               frame->function_line);
        const char *texts[] = {frame->function, frame->file, frame->function_file};
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
            g_autofree char *escaped = g_strescape(texts[i] ? texts[i] : "", NULL);
            g_string_append_printf(names->text, "\t%s", escaped);
        }
        g_string_append_c(names->text, '\n');
    }
}

static void take_if_nearer(struct source_file *nearest, const char *folder, const char *entry,
                           uint64_t run_start_us) {
    struct source_file copy = {0};
    char *end = NULL;
    copy.edited_us = g_ascii_strtoull(entry, &end, 10);
    if (*end != '-') return;
    copy.packed_us = g_ascii_strtoull(end + 1, &end, 10);
    if (*end || copy.packed_us < run_start_us ||
        (nearest->path && copy.packed_us >= nearest->packed_us))
        return;
    g_autofree char *path = g_build_filename(folder, entry, NULL);
    if (!is_file_within(path, MAX_SOURCE_SIZE, &(struct stat){0})) return;
    g_free(nearest->path);
    *nearest = copy;
    nearest->path = g_steal_pointer(&path);
}

struct source_file packed_source_find(const char *name, uint64_t run_start_us) {
    g_autofree char *packed = name_in_pack(PACKED_SOURCES "/", name, name);
    struct source_file nearest = {0};
    for (const GSList *directory = directories; directory; directory = directory->next) {
        g_autofree char *folder = g_build_filename(directory->data, packed, NULL);
        g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
        for (const char *entry; entries && (entry = g_dir_read_name(entries));)
            take_if_nearer(&nearest, folder, entry, run_start_us);
    }
    return nearest;
}

bool packed_source_add(const char *name, const struct source_file *file) {
    g_autofree char *folder = name_in_pack(PACKED_SOURCES "/", name, name), *bytes = NULL;
    struct stat status;
    size_t size = 0;
    if (!is_file_within(file->path, MAX_SOURCE_SIZE, &status) ||
        !g_file_get_contents(file->path, &bytes, &size, NULL))
        return false;
    /* The times are in the name, as copying a directory changes its files' own. */
    g_autofree char *packed =
        g_strdup_printf("%s/%" PRIu64 "-%" PRIu64, folder, file->edited_us, file->packed_us);
    g_autofree char *copy = save(packed, bytes, size);
    chmod(copy, (status.st_mode & 0644) | 0600); /* as private as it was */
    return true;
}
