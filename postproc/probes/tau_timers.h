/* The rows of timers and user events in one thread's TAU profile. */
#ifndef EBS_TAU_TIMERS_H
#define EBS_TAU_TIMERS_H

#include "postproc/probes/totals.h"
#include "postproc/tree/thread_tree.h"

struct tau_timers {
    struct timer_total root;
    GString *rows, *events; /* whole lines; the events with their heading */
    size_t row_count;
};

/* For a tree_naming. No other frame's text starts as a timer's does, and all sort after it. */
void append_timer_label(GString *text, const struct function *function, const char *reserved);

/* The name of the timer that has this text, or NULL. */
static inline const char *timer_of_label(const char *text) {
    return *text == '\1' ? text + 1 : NULL;
}

/* Only damage can put a timer under a function, and it then counts as one. */
static inline bool node_is_timer(const struct call_tree *tree, uint32_t node) {
    uint32_t outer = node;
    while (outer && timer_of_label(call_tree_text(tree, outer))) outer = tree->nodes[outer].parent;
    return node && !outer;
}

/* Appends ".TAU application => outer => inner" for the root or a timer. */
void append_timer_path(GString *text, const struct call_tree *tree, uint32_t node);

/* `tree` is by text, and `costs` is filled for the thread. With `with_contexts`, there are also the
 * [CONTEXT] rows, under which its samples go. */
void tau_timers_make(struct tau_timers *timers, const struct profile *profile,
                     const struct thread *thread, const struct call_tree *tree,
                     const struct thread_tree *costs, bool with_contexts);
void tau_timers_clear(struct tau_timers *timers);

#endif
