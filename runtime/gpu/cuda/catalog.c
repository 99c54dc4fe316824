#include "runtime/gpu/cuda/catalog.h"

#include <stdio.h>
#include <string.h>

#include "runtime/gpu/cuda/libraries.h"
#include "runtime/gpu/cuda/plugin.h"

static const char *const USUAL_ENDINGS[METRIC_TYPES] = {
    [METRIC_COUNTER] = ".sum",
    [METRIC_RATIO] = ".ratio",
    [METRIC_THROUGHPUT] = ".avg.pct_of_peak_sustained_elapsed",
};

CUptiResult catalog_open(void **catalog, uint32_t device, const uint8_t *available) {
    struct DeviceGetChipName query = REQUEST(DeviceGetChipName, .device = device);
    CUptiResult result = range_api.DeviceGetChipName(&query);
    struct ProfilerHostInitialize request =
        REQUEST(ProfilerHostInitialize, .chip = query.chip, .available = available);
    if (result == CUPTI_SUCCESS) result = range_api.ProfilerHostInitialize(&request);
    *catalog = result == CUPTI_SUCCESS ? request.catalog : NULL;
    return result;
}

void catalog_close(void *catalog) {
    if (catalog) RANGE_CALL(ProfilerHostDeinitialize, .catalog = catalog);
}

static bool look_up(void *catalog, const char *name,
                    struct ProfilerHostGetMetricProperties *found) {
    *found = REQUEST(ProfilerHostGetMetricProperties, .catalog = catalog, .name = name);
    return range_api.ProfilerHostGetMetricProperties(found) == CUPTI_SUCCESS &&
           found->type < METRIC_TYPES;
}

static struct ProfilerHostGetBaseMetrics bases_of(void *catalog, int type) {
    struct ProfilerHostGetBaseMetrics bases =
        REQUEST(ProfilerHostGetBaseMetrics, .catalog = catalog, .type = type);
    if (range_api.ProfilerHostGetBaseMetrics(&bases) != CUPTI_SUCCESS) bases.count = 0;
    return bases;
}

static struct ProfilerHostGetSubMetrics endings_of(void *catalog, const char *name, int type) {
    struct ProfilerHostGetSubMetrics endings =
        REQUEST(ProfilerHostGetSubMetrics, .catalog = catalog, .type = type, .name = name);
    if (range_api.ProfilerHostGetSubMetrics(&endings) != CUPTI_SUCCESS) endings.count = 0;
    return endings;
}

/* What follows the base name. Some bases have dots of their own, before the two underscores. */
static size_t ending_offset(const char *name) {
    const char *unit_end = strstr(name, "__");
    return unit_end ? (size_t)(unit_end - name) + strcspn(unit_end, ".") : strlen(name);
}

bool catalog_describe(void *catalog, struct text *name, struct text *description) {
    struct ProfilerHostGetMetricProperties found;
    if (!look_up(catalog, name->bytes, &found)) return false;
    const char *ending = name->bytes + ending_offset(name->bytes);
    if (!*ending) text_add(name, "%s", USUAL_ENDINGS[found.type]);

    /* CUPTI also describes what it cannot measure, such as a throughput's .avg. */
    struct ProfilerHostGetSubMetrics endings = endings_of(catalog, name->bytes, found.type);
    size_t i = 0;
    while (i < endings.count && strcmp(endings.names[i], ending) != 0) i++;
    if (i == endings.count || !look_up(catalog, name->bytes, &found)) return false;
    text_add(description, "%s", found.description ? found.description : "");
    if (found.unit && *found.unit) text_add(description, " (%s)", found.unit);
    return true;
}

void catalog_suggest(void *catalog, const char *wrong, struct text *text) {
    TEXT_BUFFER(base, MAX_METRIC_NAME);
    text_add(&base, "%s", wrong);
    size_t offset = ending_offset(base.bytes);
    base.bytes[offset] = 0;
    struct ProfilerHostGetMetricProperties found;
    bool is_base_known = look_up(catalog, base.bytes, &found);
    struct suggestions suggestions = {.wrong = is_base_known ? wrong + offset : base.bytes};
    if (is_base_known) {
        struct ProfilerHostGetSubMetrics endings = endings_of(catalog, base.bytes, found.type);
        for (size_t i = 0; i < endings.count; i++)
            suggestions_offer(&suggestions, endings.names[i]);
    }
    for (int type = 0; type < METRIC_TYPES && !is_base_known; type++) {
        struct ProfilerHostGetBaseMetrics bases = bases_of(catalog, type);
        for (size_t i = 0; i < bases.count; i++) suggestions_offer(&suggestions, bases.names[i]);
    }
    suggestions_tell(&suggestions, is_base_known ? base.bytes : "", text);
}

static void print_bases(void *catalog, int type) {
    struct ProfilerHostGetBaseMetrics bases = bases_of(catalog, type);
    struct ProfilerHostGetMetricProperties found;
    for (size_t i = 0; i < bases.count; i++)
        if (look_up(catalog, bases.names[i], &found) && found.description)
            printf("  %s%s  %s\n", bases.names[i], USUAL_ENDINGS[type], found.description);
}

static void print_problem(const char *message) { printf("  None: %s.\n", message); }

/* As GPU_LIST_SYMBOL, for tau_exec. */
__attribute__((visibility("default"))) void ebs_gpu_list_metrics(void) {
    static const struct gpu_host printer = {.warn = print_problem};
    host = &printer;
    if (!libraries_load() || !libraries_load_range_api()) return;
    libraries_load_helper(false);
    cupti.ProfilerInitialize(&(CUpti_Profiler_Initialize_Params){
        .structSize = CUpti_Profiler_Initialize_Params_STRUCT_SIZE});
    void *catalog = NULL;
    CUptiResult result = catalog_open(&catalog, 0, NULL);
    if (result != CUPTI_SUCCESS) explain_failure("they cannot be read", result);
    for (int type = 0; type < METRIC_TYPES && catalog; type++) print_bases(catalog, type);
    catalog_close(catalog);
}
