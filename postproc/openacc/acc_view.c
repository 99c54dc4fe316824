#include "postproc/openacc/acc_profile.h"
#include "postproc/report/summary.h"
#include "postproc/report/views/views.h"
#include "postproc/support/messages.h"

#include <inttypes.h>

enum { SMALLEST_ARRAY = 64 }; /* in bytes; a data clause would not help a scalar or a pointer */

#define AMOUNTS                                                                                    \
    {"microseconds", "us", COLUMN_COUNT, 0}, {"count", "count", COLUMN_COUNT, 0}, {                \
        "bytes", "bytes", COLUMN_COUNT, COLUMN_IF_USED                                             \
    }
#define PLACE                                                                                      \
    {"function", "function", COLUMN_FUNCTION, 0}, {"file", "file", COLUMN_FILE, COLUMN_IF_ANY}, {  \
        "line", "line", COLUMN_LINE, COLUMN_IF_ANY                                                 \
    }

static const struct column REGION_COLUMNS[] = {AMOUNTS,
                                               {"kind", "kind", COLUMN_WORD, 0},
                                               {"mode", "mode", COLUMN_WORD, COLUMN_IF_ANY},
                                               {"kernel", "kernel", COLUMN_TEXT, COLUMN_FOR_DATA},
                                               PLACE,
                                               {0}};

static const struct column TRANSFER_COLUMNS[] = {
    AMOUNTS,
    {"repeats", "repeats", COLUMN_COUNT, COLUMN_SPARE},
    {"kind", "kind", COLUMN_WORD, 0},
    {"mode", "mode", COLUMN_WORD, COLUMN_IF_ANY},
    {"variable", "variable", COLUMN_TEXT, COLUMN_IF_ANY},
    {"candidate", "candidate", COLUMN_WORD, COLUMN_IF_ANY},
    PLACE,
    {0}};

static int by_place(const void *left, const void *right) {
    const struct acc_operation *a = left, *b = right;
    int order = g_strcmp0(a->file, b->file);
    if (!order) order = DESCENDING(b->line, a->line);
    if (!order) order = g_strcmp0(a->function, b->function);
    if (!order) order = DESCENDING(b->kind, a->kind);
    if (!order) order = DESCENDING(b->flags, a->flags);
    return order ? order : g_strcmp0(a->name, b->name);
}

static int longest_first(const void *left, const void *right) {
    const struct acc_operation *a = left, *b = right;
    return DESCENDING(a->work.ns, b->work.ns);
}

/* One for each place, whatever called it. */
static GArray *rank_places(const struct acc_profile *acc) {
    g_autoptr(GArray) sorted = g_array_copy(acc->operations.rows);
    g_array_sort(sorted, by_place);
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct acc_operation));
    struct acc_operation *last = NULL;
    FOR_EACH(const struct acc_operation, operation, sorted) {
        if (!operation->is_selected) continue;
        if (last && by_place(last, operation) == 0) {
            work_add(&last->work, operation->work);
            work_add(&last->repeated, operation->repeated);
        } else {
            g_array_append_vals(places, operation, 1);
            last = &g_array_index(places, struct acc_operation, places->len - 1);
        }
    }
    g_array_sort(places, longest_first);
    return places;
}

/* Why a data clause might save the transfer, or NULL. A few repeated pointers beside a large array
 * are no reason. */
static const char *candidacy(struct report *report, const struct acc_operation *place) {
    if (place->work.bytes / place->work.count < SMALLEST_ARRAY) return NULL;
    const char *implicit = place->flags & EBS_ACC_IMPLICIT         ? "implicit"
                           : place->flags & EBS_ACC_MAYBE_IMPLICIT ? "implicit?"
                                                                   : NULL;
    if (place->repeated.bytes < place->work.bytes / 4) return implicit;
    return implicit ? report_printf(report, "%s repeated", implicit) : "repeated";
}

static const char *mode_of(const struct acc_operation *place) {
    if (place->flags & EBS_ACC_ON_HOST) return "host";
    return place->flags & EBS_ACC_ASYNC ? "async" : NULL;
}

#define AMOUNT_CELLS(work)                                                                         \
    NUMBER((double)(work).ns / 1000), NUMBER((work).count), NUMBER((work).bytes)
#define KIND_CELLS(place)                                                                          \
    TEXT(acc_kind_name((place)->kind)), TEXT(mode_of(place)), TEXT((place)->name)
#define PLACE_CELLS(place)                                                                         \
    TEXT((place)->function), TEXT((place)->file),                                                  \
        NUMBER((place)->file ? (double)(place)->line : NAN)

static void add_total(struct report *report, const char *label, struct work work) {
    g_autofree char *size = g_format_size(work.bytes);
    if (work.count)
        ADD_FACT(report, false, label, "%" PRIu64 " transfer%s, %s, %.6f s", work.count,
                 plural(work.count), size, (double)work.ns / 1e9);
}

void view_openacc(struct report *report, const struct query *query) {
    const struct acc_profile *acc = query->acc;
    if (!acc) {
        say_losses(report->profile);
        fail("there are no OpenACC records; make some with: tau_exec -openacc PROGRAM");
    }
    acc_say_unmatched(acc);
    struct report_table *regions =
        report_add_table(report, "openacc_regions", "OpenACC regions, with what they contain",
                         REGION_COLUMNS, query->top);
    struct report_table *transfers = report_add_table(
        report, "openacc_transfers", "OpenACC transfers", TRANSFER_COLUMNS, query->top);
    struct report_table *others = report_add_table(
        report, "openacc_calls", "OpenACC launches and waits", REGION_COLUMNS, query->top);
    g_autoptr(GArray) places = rank_places(acc);
    struct work totals[EBS_ACC_KINDS] = {0}, candidates = {0};
    uint64_t on_host = 0;
    bool has_doubt = false;
    FOR_EACH(const struct acc_operation, place, places) {
        work_add(&totals[place->kind], place->work);
        if (place->kind == EBS_ACC_COMPUTE && place->flags & EBS_ACC_ON_HOST)
            on_host += place->work.count;
        if (!ebs_acc_is_transfer(place->kind)) {
            ADD_ROW(ebs_acc_is_construct(place->kind) ? regions : others, AMOUNT_CELLS(place->work),
                    KIND_CELLS(place), PLACE_CELLS(place));
            continue;
        }
        const char *reason = candidacy(report, place);
        if (reason) work_add(&candidates, place->work);
        has_doubt |= reason && place->flags & EBS_ACC_MAYBE_IMPLICIT;
        ADD_ROW(transfers, AMOUNT_CELLS(place->work), NUMBER(place->repeated.count),
                KIND_CELLS(place), TEXT(reason), PLACE_CELLS(place));
    }
    struct work compute = totals[EBS_ACC_COMPUTE];
    ADD_FACT(report, false, "OpenACC", "%" PRIu64 " compute region%s, %.6f s%s", compute.count,
             plural(compute.count), (double)compute.ns / 1e9,
             on_host ? report_printf(report, "; %" PRIu64 " ran on the host", on_host) : "");
    add_total(report, "Uploads", totals[EBS_ACC_UPLOAD]);
    add_total(report, "Downloads", totals[EBS_ACC_DOWNLOAD]);
    add_total(report, "Candidates", candidates);
    if (has_doubt)
        ADD_FACT(report, false, "implicit?", "%s",
                 "made by a compute region; GCC does not tell if its own clause asked for it");
    if (candidates.count)
        report->advice = "Next: keep the candidates on the device, with a data region around "
                         "their loop.";
}
