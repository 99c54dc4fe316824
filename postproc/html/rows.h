/* The timeline's rows: anything that has weights over time. Each is summed into cells on its own,
 * in memory that does not grow with its events, and the rows' cells are simply joined. */
#ifndef EBS_HTML_ROWS_H
#define EBS_HTML_ROWS_H

#include "postproc/html/contexts.h"

/* The page adds up the rows of a group, but never the GPU's with the CPU's. OpenACC's rows tell of
 * time that those have already, so they are only in the timeline. */
enum row_group { CPU_ROWS, GPU_ROWS, OPENACC_ROWS, ROW_GROUPS };

struct slicer;

/* Spreads a weight evenly from `start_ns` to `end_ns`, which count from the Unix epoch. Time only
 * goes forward: what falls before the end of an earlier call is put at that end. */
void slicer_add(struct slicer *slicer, uint64_t start_ns, uint64_t end_ns, uint32_t stack_end,
                uint64_t weight);

struct row {
    char *name;
    const struct process *process;
    enum row_group group;
    unsigned stage;   /* as its thread's */
    uint64_t events;  /* which decide its part of the report's bytes */
    uint64_t last_ns; /* when the last of them ends */

    /* Calls slicer_add() for each event. Different rows are filled in parallel. */
    void (*fill)(struct slicer *slicer, const struct row *row);
    const void *source, *data;

    GString *whole, *slices; /* its cells */
};

/* A list of struct row, which owns their names and cells. */
GArray *rows_new(void);

struct time_axis {
    uint64_t start_ns, duration_ns, slice_ns;
    uint32_t slices;
};

/* From `start_ns` to the rows' last event, as finely as the size of a report allows. */
struct time_axis rows_axis(const GArray *rows, uint64_t start_ns);

/* Fills the rows' cells, which take about `bytes` in all at most. Returns an exact cell for each
 * group, which the caller frees. */
GString *rows_fill(GArray *rows, const struct time_axis *axis, const struct contexts *contexts,
                   size_t bytes);

#endif
