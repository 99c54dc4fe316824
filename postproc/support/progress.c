#include "postproc/support/progress.h"

#include "postproc/support/messages.h"

#include <stdatomic.h>
#include <unistd.h>

enum { FIRST_AFTER_US = 300000, INTERVAL_US = 100000 };

static const char *step_title; /* NULL while nothing is to be shown */
static uint64_t step_total;
static _Atomic uint64_t step_done;
static _Atomic int64_t due_us;

void progress_begin(const char *title, uint64_t total) {
    bool in_foreground = tcgetpgrp(STDERR_FILENO) == getpgrp();
    step_title = in_foreground && total && g_strcmp0(g_getenv("TERM"), "dumb") != 0 ? title : NULL;
    step_total = total;
    step_done = 0;
    if (!due_us) due_us = g_get_monotonic_time() + FIRST_AFTER_US;
}

void progress_add(uint64_t done) {
    if (!step_title) return;
    done += atomic_fetch_add(&step_done, done);
    int64_t now = g_get_monotonic_time(), due = due_us;
    if (now < due || !atomic_compare_exchange_strong(&due_us, &due, now + INTERVAL_US)) return;
    g_autofree char *text =
        g_strdup_printf("%s: %u%%", step_title, (unsigned)MIN(100, 100 * done / step_total));
    show_status(text);
}

void progress_end(void) {
    step_title = NULL;
    show_status(NULL);
}
