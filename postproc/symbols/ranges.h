/* Finds which of many address ranges, which may nest or overlap, holds an address. */
#ifndef EBS_SYMBOLS_RANGES_H
#define EBS_SYMBOLS_RANGES_H

#include <stdbool.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    uint64_t reach; /* the highest end of this range and those before it */
    uint64_t value;
};

/* All zero is empty. Add every range, then sort once, then search. */
struct ranges {
    struct range *items;
    uint32_t count, capacity;
};

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value);
void ranges_sort(struct ranges *ranges);
void ranges_clear(struct ranges *ranges);

/* The range that starts last at or before `address`, whether it holds it or not; or NULL. */
const struct range *ranges_before(const struct ranges *ranges, uint64_t address);

/* Of the ranges that hold `address`, the one that starts last, and then has the lowest value; or
 * NULL. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);

#endif
