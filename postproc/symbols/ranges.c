#include "postproc/symbols/ranges.h"

#include <glib.h>
#include <stdlib.h>

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value) {
    if (ranges->count == ranges->capacity) {
        ranges->capacity = MAX(2, 2 * ranges->capacity);
        ranges->items = g_renew(struct range, ranges->items, ranges->capacity);
    }
    ranges->items[ranges->count++] = (struct range){.start = start, .end = end, .value = value};
}

static int compare_ranges(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->value < b->value) - (a->value > b->value);
}

void ranges_sort(struct ranges *ranges) {
    if (ranges->count > 1)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
    uint64_t reach = 0;
    for (uint32_t i = 0; i < ranges->count; i++) {
        reach = MAX(reach, ranges->items[i].end);
        ranges->items[i].reach = reach;
    }
}

void ranges_clear(struct ranges *ranges) {
    g_free(ranges->items);
    *ranges = (struct ranges){0};
}

const struct range *ranges_before(const struct ranges *ranges, uint64_t address) {
    uint32_t low = 0, high = ranges->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &ranges->items[low - 1] : NULL;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address) {
    const struct range *range = ranges_before(ranges, address);
    if (!range || range->reach <= address) return NULL;
    for (; range->end <= address; range--) continue;
    return range;
}
