#include "runtime/probes/totals.h"

#include <string.h>

#include "runtime/probes/metrics.h"
#include "runtime/system/system.h"

/* Beyond MAX_PATHS, a definition can still get one path that is outermost and one that is not. */
enum { MAX_PATHS = 1 << 14, CAPACITY = MAX_PATHS + 2 * MAX_DEFINITIONS + 8 };

bool totals_create(struct totals *totals) {
    size_t amounts = offsetof(struct path, amounts) + metrics.count * sizeof(struct amounts);
    totals->used = totals->stride = amounts > sizeof(struct path) ? amounts : sizeof(struct path);
    totals->memory = map_anonymous((size_t)CAPACITY * totals->stride);
    return totals->memory;
}

static struct path *find_or_make(struct totals *totals, const struct path *parent,
                                 const struct definition *timer) {
    struct path *path = totals_find(totals, parent, timer);
    if (path) return path;
    uint32_t *bucket = totals_bucket(totals, parent, timer);
    path = totals_at(totals, totals->used);
    path->parent = parent;
    path->timer = timer;
    path->depth = parent ? parent->depth + 1 : 1;
    path->next = *bucket;
    *bucket = totals->used;
    totals->used += totals->stride;
    return path;
}

struct path *totals_add(struct totals *totals, const struct path *parent,
                        const struct definition *timer) {
    bool is_full = totals->used >= MAX_PATHS * totals->stride;
    if (parent && parent->depth == MAX_PATH_DEPTH)
        parent = parent->parent;
    else if (parent && parent->depth == MAX_PATH_DEPTH - 2 && !is_full)
        parent = find_or_make(totals, parent, &omitted_timers);
    if (parent && is_full && !totals_find(totals, parent, timer))
        parent = find_or_make(totals, NULL, &omitted_timers);
    return find_or_make(totals, parent, timer);
}

size_t path_frames(const struct path *path, uint64_t *frames) {
    size_t depth = 0;
    for (; path && path->timer; path = path->parent)
        frames[depth++] = EBS_FIRST_TIMER_FRAME + path->timer->id;
    return depth;
}

static void clear(const struct totals *totals, struct path *path) {
    memset(&path->calls, 0, totals->stride - offsetof(struct path, calls));
}

static bool write_event(const struct path *event, struct raw_file *file, uint64_t time_us) {
    uint64_t fields[EBS_USER_EVENT_FIELDS] = {event->timer->id, event->calls};
    memcpy(&fields[EBS_USER_EVENT_LEAST], &event->statistics, sizeof event->statistics);
    return raw_file_add_record(
        file, &(struct record){EBS_RECORD_USER_EVENT, time_us, fields, COUNT_OF(fields)}, NULL);
}

static bool write_path(const struct path *path, struct raw_file *file, uint64_t time_us) {
    uint64_t fields[EBS_FIRST_AMOUNT + EBS_AMOUNT_FIELDS * EBS_MAX_METRICS] = {path->calls,
                                                                               path->child_calls};
    uint64_t frames[MAX_PATH_DEPTH];
    memcpy(&fields[EBS_FIRST_AMOUNT], path->amounts, metrics.count * sizeof(struct amounts));
    return raw_file_add_record(
        file,
        &(struct record){EBS_RECORD_TIMER_TOTALS, time_us, fields,
                         EBS_FIRST_AMOUNT + EBS_AMOUNT_FIELDS * metrics.count},
        &(struct stack){frames, path_frames(path, frames)});
}

unsigned totals_write(struct totals *totals, struct raw_file *file, uint64_t time_us) {
    unsigned count = 0;
    file->may_write_through = true;
    for (uint32_t at = 0; at < totals->used; at += totals->stride) {
        struct path *path = totals_at(totals, at);
        bool is_event = path->timer && path->timer->kind == DEFINES_EVENT;
        if (!path->calls && (is_event || (!path->child_calls && !path->amounts[0].inclusive)))
            continue;
        if (!(is_event ? write_event : write_path)(path, file, time_us)) break;
        clear(totals, path);
        count++;
    }
    file->may_write_through = false;
    return count;
}

void totals_forget(struct totals *totals) {
    for (uint32_t at = 0; at < totals->used; at += totals->stride)
        clear(totals, totals_at(totals, at));
}
