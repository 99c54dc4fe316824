#include "postproc/read/clocks.h"

#include "postproc/read/text_file.h"

static int64_t offset_of(const struct def *def) {
    return (int64_t)def->start_epoch_us - (int64_t)def->start_us;
}

static char *clock_of(const struct def *def) {
    return def->start_epoch_us ? (char *)def_value(def, "clock-id", NULL) : NULL;
}

/* The epoch is read second, so a delay can only make an offset larger. */
void clocks_align(struct run *run) {
    g_autoptr(GHashTable) best = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < run->processes->len; i++) {
        struct def *def = &((struct process *)run->processes->pdata[i])->def;
        if (!clock_of(def)) continue;
        const struct def *other = g_hash_table_lookup(best, clock_of(def));
        if (!other || offset_of(def) < offset_of(other))
            g_hash_table_insert(best, clock_of(def), def);
    }
    for (size_t i = 0; i < run->processes->len; i++) {
        struct def *def = &((struct process *)run->processes->pdata[i])->def;
        if (!clock_of(def)) continue;
        def->start_epoch_us = def->start_us + offset_of(g_hash_table_lookup(best, clock_of(def)));
        run->start_epoch_us = MIN(run->start_epoch_us, def->start_epoch_us);
    }
}

char *clocks_describe(const struct run *run, bool *doubtful) {
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    const char *first_adrift = NULL;
    unsigned adrift = 0, known = 0;
    uint64_t likely_us = 0, bound_us = 0;
    for (size_t i = 0; i < run->processes->len; i++) {
        const struct def *def = &((struct process *)run->processes->pdata[i])->def;
        const char *host = def_value(def, "host", NULL);
        if (!host || !g_hash_table_add(hosts, (char *)host)) continue;
        g_autofree char *error = g_strdup(def_value(def, "clock-error", ""));
        char *rest = error;
        uint64_t likely, bound;
        if (strcmp(error, "unsynchronized") == 0) {
            if (!adrift++) first_adrift = host;
        } else if (take_number(&rest, 10, INT32_MAX, &likely) &&
                   take_number(&rest, 10, INT32_MAX, &bound)) {
            known++;
            likely_us = MAX(likely_us, likely);
            bound_us = MAX(bound_us, bound);
        }
    }
    unsigned count = g_hash_table_size(hosts);
    *doubtful = count > 1 && adrift;
    if (count < 2) return NULL;
    if (adrift)
        return g_strdup_printf("%u; %u had no synchronized clock (first: %s), so times on "
                               "different hosts may not compare",
                               count, adrift, first_adrift);
    if (known < count) return g_strdup_printf("%u", count);
    return g_strdup_printf("%u, whose clocks differ by about %.3f ms, and at most %.3f ms", count,
                           2e-3 * (double)likely_us, 2e-3 * (double)bound_us);
}
