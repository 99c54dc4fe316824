#include "postproc/html/rows.h"

#include "postproc/html/cell.h"
#include "postproc/support/parallel.h"

enum { MIN_SLICES = 16, MAX_SLICES = 2048, MAX_CELLS = 400000, MAX_BUSY_CELLS = 100000 };

/* What a cell takes at least, and the part of the bytes that is for the cells of whole rows. */
enum { LEAST_CELL_BYTES = 8, WHOLE_ROWS_PERCENT = 30 };

struct slicer {
    const struct time_axis *axis;
    const uint32_t *context_of_end;
    struct cell slice, row, groups[ROW_GROUPS];

    GString *out;
    uint32_t current, last;    /* slices; `last` is that of the row's last event */
    uint64_t now_ns, limit_ns; /* since the axis's start; the limit ends the current slice */
    size_t bytes;
    uint64_t seed;
} __attribute__((aligned(128))); /* no cache line is shared */

static void clear_row(void *data) {
    struct row *row = data;
    g_free(row->name);
    if (row->whole) g_string_free(row->whole, TRUE);
    if (row->slices) g_string_free(row->slices, TRUE);
}

GArray *rows_new(void) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    g_array_set_clear_func(rows, clear_row);
    return rows;
}

static uint64_t since_start(const struct time_axis *axis, uint64_t ns) {
    return MIN(ns - MIN(ns, axis->start_ns), axis->duration_ns);
}

struct time_axis rows_axis(const GArray *rows, uint64_t start_ns) {
    uint64_t last_ns = start_ns + 1, events = 1, most_events = 1;
    for (size_t i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        last_ns = MAX(last_ns, row->last_ns);
        events += row->events;
        most_events = MAX(most_events, row->events);
    }
    uint64_t duration_ns = CLAMP(last_ns - start_ns, 1, (uint64_t)1 << 62);
    uint64_t slices = MIN(MAX_CELLS / MAX(rows->len, 1), MAX_BUSY_CELLS * most_events / events);
    uint64_t least_ns = duration_ns / CLAMP(slices, MIN_SLICES, MAX_SLICES) + 1, unit = 1;
    while (least_ns / unit >= 100) unit *= 10;
    uint64_t slice_ns = (least_ns + unit - 1) / unit * unit; /* two digits, to be read easily */
    return (struct time_axis){start_ns, duration_ns, slice_ns, (duration_ns - 1) / slice_ns + 1};
}

/* What a slice leaves unused of its bytes goes to those after it. */
static void close_slice(struct slicer *slicer) {
    size_t left = slicer->bytes - MIN(slicer->bytes, slicer->out->len);
    size_t sharers = slicer->last - MIN(slicer->last, slicer->current) + 1;
    cell_collect(&slicer->slice, &slicer->row);
    cell_write(&slicer->slice, slicer->out, left / sharers, slicer->seed++);
    slicer->current++;
    slicer->limit_ns += slicer->axis->slice_ns;
}

void slicer_add(struct slicer *slicer, uint64_t start_ns, uint64_t end_ns, uint32_t stack_end,
                uint64_t weight) {
    const struct time_axis *axis = slicer->axis;
    uint32_t context = slicer->context_of_end[stack_end];
    uint64_t from = MAX(since_start(axis, start_ns), slicer->now_ns);
    uint64_t to = slicer->now_ns = MAX(since_start(axis, end_ns), from);
    for (; to > slicer->limit_ns; close_slice(slicer)) {
        if (from >= slicer->limit_ns) continue;
        uint64_t part = (unsigned __int128)weight * (slicer->limit_ns - from) / (to - from);
        cell_add(&slicer->slice, context, part);
        weight -= part;
        from = slicer->limit_ns;
    }
    cell_add(&slicer->slice, context, weight);
}

struct filling {
    GArray *rows;
    struct slicer *slicers;
    double bytes_for_event;
};

static void fill_row(size_t number, unsigned worker, void *data) {
    const struct filling *filling = data;
    struct row *row = &g_array_index(filling->rows, struct row, number);
    struct slicer *slicer = &filling->slicers[worker];
    const struct time_axis *axis = slicer->axis;
    size_t bytes = (size_t)(filling->bytes_for_event * (double)row->events);
    size_t whole_bytes = bytes * WHOLE_ROWS_PERCENT / 100;
    /* Even a row of few events has room to tell its long waits apart. */
    slicer->bytes = bytes - whole_bytes + (size_t)LEAST_CELL_BYTES * axis->slices;
    slicer->out = row->slices = g_string_new(NULL);
    slicer->current = slicer->now_ns = 0;
    slicer->last = MIN(since_start(axis, row->last_ns) / axis->slice_ns, axis->slices - 1);
    slicer->limit_ns = axis->slice_ns;
    slicer->seed = (uint64_t)number << 32;
    row->fill(slicer, row);
    while (slicer->current < axis->slices) close_slice(slicer);

    cell_collect(&slicer->row, &slicer->groups[row->group]);
    row->whole = g_string_new(NULL);
    cell_write(&slicer->row, row->whole, whole_bytes + 8 * LEAST_CELL_BYTES, slicer->seed);
}

GString *rows_fill(GArray *rows, const struct time_axis *axis, const struct contexts *contexts,
                   size_t bytes) {
    size_t workers = MAX(1, MIN(worker_count(), rows->len)), count = contexts->list->len;
    struct slicer slicers[workers];
    for (struct slicer *slicer = slicers; slicer < slicers + workers; slicer++) {
        *slicer = (struct slicer){.axis = axis, .context_of_end = contexts->of_end};
        cell_init(&slicer->slice, count);
        cell_init(&slicer->row, count);
        for (size_t i = 0; i < ROW_GROUPS; i++) cell_init(&slicer->groups[i], count);
    }
    double events = 1;
    for (size_t i = 0; i < rows->len; i++)
        events += (double)g_array_index(rows, struct row, i).events;
    size_t least_bytes = (size_t)LEAST_CELL_BYTES * (axis->slices + 8) * rows->len;
    struct filling filling = {rows, slicers, (double)(bytes - MIN(bytes, least_bytes)) / events};
    parallel_for(rows->len, fill_row, &filling);

    GString *totals = g_string_new(NULL);
    for (size_t i = 0; i < ROW_GROUPS; i++) {
        for (size_t k = 0; k < workers; k++) {
            cell_collect(&slicers[k].groups[i], &slicers->row);
            cell_clear(&slicers[k].groups[i]);
        }
        cell_collect(&slicers->row, NULL);
        cell_write(&slicers->row, totals, SIZE_MAX, 0);
    }
    for (size_t i = 0; i < workers; i++) {
        cell_clear(&slicers[i].slice);
        cell_clear(&slicers[i].row);
    }
    return totals;
}
