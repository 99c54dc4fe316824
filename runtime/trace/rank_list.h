/* The value of TAU_EBS_RANKS, as in "0, 4-7, 16-1023:64". Readers need it to tell a rank that was
 * not chosen from one that is missing. */
#ifndef EBS_RANK_LIST_H
#define EBS_RANK_LIST_H

#include <stdbool.h>
#include <stdint.h>

/* Also skips the blanks around it. */
static inline bool ebs_take_rank(const char **at, uint64_t *number) {
    while (**at == ' ') ++*at;
    const char *start = *at;
    for (*number = 0; **at >= '0' && **at <= '9' && *number <= INT32_MAX; ++*at)
        *number = *number * 10 + (**at - '0');
    bool is_valid = *at > start && *number <= INT32_MAX;
    while (**at == ' ') ++*at;
    return is_valid;
}

/* The lowest rank of the list from `rank` on, or UINT64_MAX. Returns false if it is malformed. */
static inline bool ebs_next_listed_rank(const char *list, uint64_t rank, uint64_t *next) {
    for (*next = UINT64_MAX;; list++) {
        uint64_t first = 0, step = 1;
        if (!ebs_take_rank(&list, &first)) return false;
        uint64_t last = first;
        if (*list == '-' && (list++, !ebs_take_rank(&list, &last) || last < first)) return false;
        if (*list == ':' && (list++, !ebs_take_rank(&list, &step) || !step)) return false;
        if (rank > first) first += (rank - first + step - 1) / step * step;
        if (first <= last && first < *next) *next = first;
        if (*list != ',') return !*list;
    }
}

#endif
