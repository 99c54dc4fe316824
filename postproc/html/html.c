#include "postproc/html/html.h"

#include "postproc/gpu/gpu_report.h"
#include "postproc/html/acc_rows.h"
#include "postproc/html/code.h"
#include "postproc/html/gpu_rows.h"
#include "postproc/html/kernels.h"
#include "postproc/html/run_facts.h"
#include "postproc/html/thread_rows.h"
#include "postproc/support/messages.h"
#include "postproc/support/parallel.h"
#include "postproc/tree/selection.h"

#include <libdeflate.h>
#include <stdlib.h>

static const unsigned char PAGE[] = {
#include "postproc/html/page.inc"
    0};

#define DATA_MARK "<!-- DATA -->"

/* The data are in base64, so 7.1 MB of them and the page stay under 10 MB. What the code's
 * description leaves of that is for the cells, even should they not compress. */
enum { DATA_BYTES = 7100000, CODE_BYTES = 1600000 };

/* These are halved until the code's description fits. */
enum { MAX_NODES = 150000, MAX_KERNEL_PLACES = 20000, SOURCE_BYTES = 2000000 };

enum { GROUP_ENTRY_BYTES = 5, COMPRESSION_LEVEL = 3 };

/* The page finds each by its id. */
enum part { PART_BY_SLICE, PART_BY_ROW, PART_BY_GROUP, PART_RUN, PART_CODE, PART_COUNT };

static const char *const PART_IDS[] = {"by-slice", "by-row", "by-group", "run", "code"};

static void compress(GString **text) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor) fail("out of memory");
    size_t bound = libdeflate_zlib_compress_bound(compressor, (*text)->len);
    GString *packed = g_string_sized_new(bound);
    g_string_set_size(packed, libdeflate_zlib_compress(compressor, (*text)->str, (*text)->len,
                                                       packed->str, bound));
    libdeflate_free_compressor(compressor);
    g_string_free(*text, TRUE);
    *text = packed;
}

static void compress_part(size_t part, unsigned worker G_GNUC_UNUSED, void *parts) {
    compress((GString **)parts + part);
}

static int append_piece(const char *piece, size_t size, void *text) {
    g_string_append_len(text, piece, (gssize)size);
    return 0;
}

/* Uses up `value`. */
static GString *json_part(json_t *value) {
    GString *text = g_string_new(NULL);
    if (json_dump_callback(value, append_piece, text, JSON_COMPACT) != 0) fail("out of memory");
    json_decref(value);
    return text;
}

/* Chooses the largest contexts whose compressed description fits, and returns that. */
static GString *fit_code(struct contexts *contexts, struct stack_set *set, const struct run *run,
                         const struct gpu_profile *gpu) {
    for (size_t divisor = 1;; divisor *= 2) {
        contexts_init(contexts, set, MAX_NODES / divisor);
        struct code_description code;
        code_begin(&code, run, set, contexts);
        if (gpu) describe_kernels(&code, &set->catalog, gpu, MAX_KERNEL_PLACES / divisor);
        GString *text = json_part(code_end(&code, SOURCE_BYTES / divisor));
        compress(&text);
        if (text->len <= CODE_BYTES || divisor >= 1024) return text;
        g_string_free(text, TRUE);
        contexts_clear(contexts);
    }
}

static int by_rank(const void *left, const void *right) {
    uint64_t a = ((const struct row *)left)->process->def.rank;
    uint64_t b = ((const struct row *)right)->process->def.rank;
    return (a > b) - (a < b);
}

static struct time_axis choose_axis(const struct profile *profile, GArray *rows) {
    const struct selection *selection = profile->selection;
    uint64_t start_us = profile->run->start_epoch_us;
    for (size_t i = 0; selection && selection->to_us && i < rows->len; i++) {
        struct row *row = &g_array_index(rows, struct row, i);
        row->last_ns = MIN(row->last_ns, (start_us + selection->to_us) * 1000);
    }
    return rows_axis(rows, (start_us + (selection ? selection->from_us : 0)) * 1000);
}

static void join_cells(GString **parts, const GArray *rows) {
    parts[PART_BY_ROW] = g_string_new(NULL);
    parts[PART_BY_SLICE] = g_string_new(NULL);
    for (size_t i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        append_piece(row->whole->str, row->whole->len, parts[PART_BY_ROW]);
        append_piece(row->slices->str, row->slices->len, parts[PART_BY_SLICE]);
    }
}

/* In base64, no name from the program can be taken for markup. */
static void write_page(FILE *out, GString **parts) {
    const char *page = (const char *)PAGE, *mark = strstr(page, DATA_MARK);
    fwrite(page, 1, mark - page, out);
    for (size_t i = 0; i < PART_COUNT; i++) {
        g_autofree char *text = g_base64_encode((const guchar *)parts[i]->str, parts[i]->len);
        fprintf(out, "<script type=\"text/plain\" id=\"%s\">%s</script>\n", PART_IDS[i], text);
        g_string_free(parts[i], TRUE);
    }
    fputs(mark + strlen(DATA_MARK), out);
}

void write_html(FILE *out, const struct profile *profile) {
    struct stack_set set;
    stack_set_init(&set);
    g_autofree uint32_t *ends = stack_set_add_profile(&set, profile);
    struct thread_stacks threads = {profile, ends};
    g_autoptr(GArray) rows = rows_new();
    add_thread_rows(rows, &threads);
    struct gpu_profile *gpu =
        selection_keeps_gpu(profile->selection) ? gpu_profile_read(profile, true) : NULL;
    say_gpu_losses(gpu);
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    if (gpu) add_gpu_rows(rows, &set, gpu, held);
    struct acc_profile *acc = acc_profile_read(profile, true);
    struct acc_rows *acc_rows = acc ? add_acc_rows(rows, &set, acc) : NULL;
    g_array_sort(rows, by_rank);

    GString *parts[PART_COUNT];
    struct contexts contexts;
    parts[PART_CODE] = fit_code(&contexts, &set, profile->run, gpu);
    struct time_axis axis = choose_axis(profile, rows);
    size_t taken = parts[PART_CODE]->len + (size_t)GROUP_ENTRY_BYTES * contexts.list->len;
    parts[PART_BY_GROUP] = rows_fill(rows, &axis, &contexts, DATA_BYTES - MIN(DATA_BYTES, taken));
    join_cells(parts, rows);
    parts[PART_RUN] = json_part(describe_run(profile, gpu, &contexts, rows, &axis));
    parallel_for(PART_CODE, compress_part, parts);
    write_page(out, parts);
    contexts_clear(&contexts);
    stack_set_clear(&set);
    gpu_profile_free(gpu);
    g_free(acc_rows);
    acc_profile_free(acc);
}
