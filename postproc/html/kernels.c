#include "postproc/html/kernels.h"

#include "postproc/gpu/gpu_report.h"
#include "postproc/gpu/stalls.h"
#include "postproc/html/gpu_rows.h"
#include "postproc/support/arrays.h"

enum { OTHER_PLACES = -1 };

struct listing {
    struct code_description *code;
    struct catalog *catalog;
    const struct gpu_profile *gpu;
    size_t limit;
    json_t **kernels; /* by activity; NULL for one that is left out */
};

static bool is_slight(const struct listing *listing, size_t count, uint64_t part, uint64_t whole) {
    return count > listing->limit && part <= whole / MAX(listing->limit, 1);
}

static json_t *list_kernels(const struct listing *listing) {
    const GArray *activities = listing->gpu->activities;
    uint64_t total_ns = 0;
    FOR_EACH(const struct activity, activity, activities) total_ns += activity->work.ns;
    json_t *list = json_array();
    for (size_t i = 0; i < activities->len; i++) {
        const struct activity *activity = gpu_activity(listing->gpu, i);
        const struct work *work = &activity->work;
        if (is_slight(listing, activities->len, work->ns, total_ns)) continue;
        uint32_t function = code_function(listing->code, gpu_function(listing->catalog, activity));
        listing->kernels[i] = json_pack(
            "{sI sI sI sI s[]}", "function", (json_int_t)function, "count", (json_int_t)work->count,
            "ns", (json_int_t)work->ns, "bytes", (json_int_t)work->bytes, "places");
        json_array_append_new(list, listing->kernels[i]);
    }
    return list;
}

/* Returns its array of samples for each reason. */
static json_t *add_place(const struct listing *listing, uint32_t activity, uint32_t file,
                         json_int_t line) {
    json_t *samples = json_array();
    for (size_t i = 0; i < listing->gpu->reasons.strings->len; i++)
        json_array_append_new(samples, json_integer(0));
    json_array_append_new(json_object_get(listing->kernels[activity], "places"),
                          json_pack("{sI sI so}", "file",
                                    (json_int_t)code_file(listing->code, file), "line", line,
                                    "samples", samples));
    return samples;
}

/* For each of the GPU's places, the array that its samples go into, or NULL. */
static json_t **list_places(const struct listing *listing) {
    const struct gpu_profile *gpu = listing->gpu;
    size_t count = gpu->places.rows->len;
    json_t **samples = NEW_ARRAY(json_t *, count);
    g_autofree json_t **others = NEW_ARRAY(json_t *, gpu->activities->len);
    for (size_t i = 0; i < count; i++) {
        const struct code_place *place = gpu_place(gpu, i);
        if (!listing->kernels[place->activity]) continue;
        if (is_slight(listing, count, place->samples, gpu->samples)) {
            json_t **other = &others[place->activity];
            if (!*other) *other = add_place(listing, place->activity, NO_FILE, OTHER_PLACES);
            samples[i] = *other;
            continue;
        }
        uint32_t file = catalog_file(listing->catalog, MODULE_MARKS, place->file);
        samples[i] = add_place(listing, place->activity, file, place->line_or_offset);
        code_want_line(listing->code, file, place->line_or_offset,
                       percent(place->samples, gpu->samples) / 100);
    }
    return samples;
}

void describe_kernels(struct code_description *code, struct catalog *catalog,
                      const struct gpu_profile *gpu, size_t limit) {
    g_autofree json_t **kernels = NEW_ARRAY(json_t *, gpu->activities->len);
    struct listing listing = {code, catalog, gpu, limit, kernels};
    json_object_set_new(code->root, "kernels", list_kernels(&listing));
    g_autofree json_t **samples = list_places(&listing);
    FOR_EACH(const struct device, device, gpu->devices.rows) {
        FOR_EACH(const struct stalls, stalls, device->stalls.rows) {
            json_t *count = json_array_get(samples[stalls->place], stalls->reason);
            json_integer_set(count, (json_int_t)(json_integer_value(count) + stalls->samples));
        }
    }
    json_t *reasons = json_array();
    for (size_t i = 0; i < gpu->reasons.strings->len; i++)
        json_array_append_new(reasons, json_pack("{so ss}", "name", json_text(gpu_reason(gpu, i)),
                                                 "meaning", stall_meaning(gpu_reason(gpu, i))));
    json_object_set_new(code->root, "reasons", reasons);
}
