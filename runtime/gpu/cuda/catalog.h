/* The Perfworks metrics of one kind of GPU. */
#ifndef EBS_CUDA_CATALOG_H
#define EBS_CUDA_CATALOG_H

#include "runtime/gpu/cuda/range_api.h"
#include "runtime/gpu/metric_names.h"

/* `available` may be NULL. The first takes 60 ms, and later ones next to nothing. */
CUptiResult catalog_open(void **catalog, uint32_t device, const uint8_t *available);

/* Accepts NULL. */
void catalog_close(void *catalog);

/* Whether the GPU has the metric. If so, a name that lacks its ending, such as .sum, gets the usual
 * one, and `description` what it means. */
bool catalog_describe(void *catalog, struct text *name, struct text *description);

/* Adds the names that are nearest to one that the GPU lacks. */
void catalog_suggest(void *catalog, const char *wrong, struct text *text);

#endif
