#include "runtime/settings/settings.h"

#include <limits.h>
#include <string.h>

#include "runtime/gpu/metric_names.h"
#include "runtime/trace/format.h"
#include "runtime/trace/rank_list.h"

enum {
    DEFAULT_PERIOD_US = 1000,
    DEFAULT_PERIOD_BESIDE_GPU_US = 10000, /* the GPU waits for a thread that is being sampled */
    MIN_PERIOD_US = 50, /* below this, the interrupts alone can take all of a thread's time */
    MAX_PERIOD_US = 60000000,
    DEFAULT_PERIOD_EVENTS = 1000003,
    MIN_GPU_PERIOD = 5,
    MAX_GPU_PERIOD = 31,
    MAX_GPU_BUFFER_MB = 4095,
    DEFAULT_GPU_LAUNCHES = 10,
};

const struct setting_definition setting_definitions[SETTING_COUNT] = {
    [SETTING_SAMPLING] = {"TAU_SAMPLING", "-ebs", NULL, "Sample the program. Default: off."},
    [SETTING_SOURCE] = {"TAU_EBS_SOURCE", "-ebs_source", "SOURCE",
                        "itimer (wall-clock time), cputime, or a counter such as PAPI_TOT_CYC. "
                        "Default: itimer."},
    [SETTING_PERIOD] = {"TAU_EBS_PERIOD", "-ebs_period", "N",
                        "Microseconds between samples (50 to 60000000; default: 1000, or 10000 "
                        "where the GPU is recorded), or a counter's events (default: 1000003)."},
    [SETTING_UNWIND] = {"TAU_EBS_UNWIND", "-ebs_unwind", NULL, "Record callers. Default: on."},
    [SETTING_UNWIND_DEPTH] = {"TAU_EBS_UNWIND_DEPTH", "-ebs_unwind_depth", "N",
                              "Keep only the innermost N frames. Default: 0, the whole stack."},
    [SETTING_METRICS] = {"TAU_METRICS", "-ebs_metrics", "LIST",
                         "What else to read at each sample and timer, such as "
                         "CPU_TIME,PAPI_TOT_INS. Default: TIME alone."},
    [SETTING_DELAY] = {"TAU_EBS_DELAY", "-ebs_delay", "SECONDS",
                       "Record nothing for this long after the start. Default: 0."},
    [SETTING_DURATION] = {"TAU_EBS_DURATION", "-ebs_duration", "SECONDS",
                          "Then record for only this long. Default: 0, to the end."},
    [SETTING_RANKS] = {"TAU_EBS_RANKS", "-ebs_ranks", "LIST",
                       "Sample only these ranks, as in 0,4-7, or 0-1023:64 for every 64th. "
                       "Default: all."},
    [SETTING_RESOLUTION] = {"TAU_EBS_RESOLUTION", "-ebs_resolution", "R",
                            "What the profiles tell apart: line, function, function_line or file. "
                            "Default: line."},
    [SETTING_KEEP_UNRESOLVED] =
        {"TAU_EBS_KEEP_UNRESOLVED_ADDR", NULL, NULL,
         "One profile row for each address without a symbol. Default: off."},
    [SETTING_EXECUTABLE] = {"TAU_EBS_EXE", NULL, "FILE",
                            "Where the post-processors find the executable, if it has moved."},
    [SETTING_CUPTI] = {"TAU_CUPTI", "-cupti", NULL,
                       "Record CUDA kernels, copies and memsets, and the call stack that launched "
                       "each. Default: off."},
    [SETTING_CUPTI_PC] = {"TAU_CUPTI_PC", "-cupti_pc", NULL,
                          "The same, and sample the kernels' instructions and stall reasons. "
                          "Default: off."},
    [SETTING_CUPTI_PC_PERIOD] = {"TAU_CUPTI_PC_PERIOD", "-cupti_pc_period", "N",
                                 "Each multiprocessor is sampled every 2^N cycles (5 to 31; "
                                 "default: 20)."},
    [SETTING_CUPTI_PC_HWB] = {"TAU_CUPTI_PC_HWB", "-cupti_pc_hwb", "MB",
                              "The buffer that the GPU writes samples to. Default: 32 to 512, as "
                              "the period needs."},
    [SETTING_GPU_METRICS] = {"TAU_GPU_METRICS", "-gpu_metrics", "NAME,...",
                             "As -cupti, and measure these counters for each kernel, by nvprof's "
                             "or Perfworks' names. -gpu_metrics_list lists them."},
    [SETTING_GPU_KERNELS] =
        {"TAU_GPU_KERNELS", "-gpu_kernels", "PATTERN,...",
         "Measure the counters only of kernels with one of these in their names. Default: all."},
    [SETTING_GPU_LAUNCHES] =
        {"TAU_GPU_LAUNCHES", "-gpu_launches", "N",
         "Measure the counters of each kernel's first N launches. Default: 10."},
    [SETTING_OPENACC] = {"TAU_OPENACC", "-openacc", NULL,
                         "Record OpenACC's regions, launches, waits and transfers. Default: off."},
    [SETTING_DIRECTORY] = {"PROFILEDIR", NULL, "DIR",
                           "Where traces go; created if missing. Default: the starting directory."},
    [SETTING_CONFIG] = {CONFIG_VARIABLE, NULL, "FILE",
                        "A file of these settings. Default: tau.conf in the starting directory, or "
                        "else beside the executable."},
    [SETTING_VERBOSE] = {"TAU_VERBOSE", "-v", NULL,
                         "Say what is sampled, and where it is written. Default: off."},
};

const char *environment_value(char *const *environment, const char *name) {
    for (; environment && *environment; environment++) {
        const char *rest = after_prefix(*environment, name);
        if (rest && *rest == '=') return rest + 1;
    }
    return NULL;
}

static bool is_blank(char character) { return character && strchr(" \t\r\n", character); }

static char lower_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

/* Whether `value` is, in any case, one of the lower-case words that blanks separate in `words`. */
static bool is_one_of(const char *value, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " "), same = 0;
        while (same < length && lower_case(value[same]) == words[same]) same++;
        if (same == length && !value[length]) return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

struct reading {
    struct settings *settings;
    char *const *environment;
    struct text *problem;
};

static bool refuse(const struct reading *reading, enum setting_id id, const char *valid) {
    const char *variable = setting_definitions[id].variable;
    const char *overriding = environment_value(reading->environment, variable);
    if (!overriding || !*overriding)
        text_add(reading->problem, "%s: ", reading->settings->file.path);
    text_add(reading->problem, "%s=%s is not valid: use %s", variable, reading->settings->given[id],
             valid);
    return false;
}

static bool read_text(const struct reading *reading, enum setting_id id) {
    const char *variable = setting_definitions[id].variable;
    const char *value = environment_value(reading->environment, variable);
    if (!value || !*value) value = environment_value(reading->settings->file.entries, variable);
    if (!value) value = "";
    while (is_blank(*value)) value++;
    size_t length = strlen(value);
    while (length && is_blank(value[length - 1])) length--;
    if (length > MAX_SETTING_LENGTH) {
        text_add(reading->problem, "%s is too long: use at most %u bytes", variable,
                 MAX_SETTING_LENGTH);
        return false;
    }
    memcpy(reading->settings->given[id], value, length);
    reading->settings->given[id][length] = 0;
    return true;
}

/* These leave *value as it is if the setting was not given. */

static bool read_boolean(const struct reading *reading, enum setting_id id, bool *value) {
    const char *given = reading->settings->given[id];
    if (!read_text(reading, id)) return false;
    if (!*given) return true;
    *value = is_one_of(given, "1 yes true on");
    return *value || is_one_of(given, "0 no false off") ||
           refuse(reading, id, "1, yes, true or on, or 0, no, false or off");
}

static bool read_number(const struct reading *reading, enum setting_id id, const char *unit,
                        uint64_t least, uint64_t most, uint64_t *value) {
    const char *given = reading->settings->given[id];
    if (!read_text(reading, id)) return false;
    if (!*given || (parse_decimal(given, value) && *value >= least && *value <= most)) return true;
    TEXT_BUFFER(valid, 100);
    text_add(&valid, "a whole number of %s from %lu to %lu", unit, least, most);
    return refuse(reading, id, valid.bytes);
}

static bool read_source(const struct reading *reading) {
    struct settings *settings = reading->settings;
    const char *given = settings->given[SETTING_SOURCE];
    if (!read_text(reading, SETTING_SOURCE)) return false;
    if (*given && !is_one_of(given, "itimer time cputime cpu_time")) {
        settings->source = SOURCE_COUNTER;
        settings->source_name = given;
        settings->period = DEFAULT_PERIOD_EVENTS;
        return read_number(reading, SETTING_PERIOD, "events", 1, INT_MAX, &settings->period);
    }
    settings->source = is_one_of(given, "cputime cpu_time") ? SOURCE_CPUTIME : SOURCE_ITIMER;
    settings->source_name = settings->source == SOURCE_CPUTIME ? "cputime" : "itimer";
    settings->period = settings->gpu.traces ? DEFAULT_PERIOD_BESIDE_GPU_US : DEFAULT_PERIOD_US;
    return read_number(reading, SETTING_PERIOD, "microseconds", MIN_PERIOD_US, MAX_PERIOD_US,
                       &settings->period);
}

static bool read_depth(const struct reading *reading) {
    bool unwind = true;
    uint64_t depth = 0;
    if (!read_boolean(reading, SETTING_UNWIND, &unwind) ||
        !read_number(reading, SETTING_UNWIND_DEPTH, "frames", 0, EBS_MAX_DEPTH - 1, &depth))
        return false;
    reading->settings->max_depth = unwind ? depth : 1;
    return true;
}

/* The post-processors use these; checking now saves the user a run. */
static bool check_naming(const struct reading *reading) {
    const char *resolution = reading->settings->given[SETTING_RESOLUTION];
    bool keep_unresolved = false;
    return read_boolean(reading, SETTING_KEEP_UNRESOLVED, &keep_unresolved) &&
           read_text(reading, SETTING_EXECUTABLE) && read_text(reading, SETTING_RESOLUTION) &&
           (!*resolution || is_one_of(resolution, "line function function_line file") ||
            refuse(reading, SETTING_RESOLUTION, "line, function, function_line or file"));
}

static bool read_gpu_metrics(const struct reading *reading) {
    struct gpu_settings *gpu = &reading->settings->gpu;
    gpu->metrics = reading->settings->given[SETTING_GPU_METRICS];
    gpu->kernels = reading->settings->given[SETTING_GPU_KERNELS];
    gpu->launches = DEFAULT_GPU_LAUNCHES;
    if (!read_text(reading, SETTING_GPU_METRICS) || !read_text(reading, SETTING_GPU_KERNELS) ||
        !read_number(reading, SETTING_GPU_LAUNCHES, "launches", 1, INT_MAX, &gpu->launches))
        return false;
    if (!*gpu->metrics) return true;
    gpu->traces = true;
    if (!metric_list_check(gpu->metrics, reading->problem)) return false;
    if (!gpu->samples) return true;
    const char *launches = reading->settings->given[SETTING_GPU_LAUNCHES];
    text_add(
        reading->problem,
        "GPU counters and PC sampling cannot share a run. Make two, and report them together:\n"
        "  PROFILEDIR=samples tau_exec -cupti_pc PROGRAM\n"
        "  PROFILEDIR=counters tau_exec -gpu_metrics='%s'",
        gpu->metrics);
    if (*gpu->kernels) text_add(reading->problem, " -gpu_kernels='%s'", gpu->kernels);
    if (*launches) text_add(reading->problem, " -gpu_launches=%s", launches);
    text_add(reading->problem, " PROGRAM\n  ebs_report --view=gpu samples counters\n"
                               "Take the two settings out of tau.conf and the environment first");
    return false;
}

static bool read_gpu(const struct reading *reading) {
    struct gpu_settings *gpu = &reading->settings->gpu;
    const char *period = reading->settings->given[SETTING_CUPTI_PC_PERIOD];
    *gpu = (struct gpu_settings){0};
    bool valid = read_boolean(reading, SETTING_CUPTI, &gpu->traces) &&
                 read_boolean(reading, SETTING_CUPTI_PC, &gpu->samples) &&
                 read_number(reading, SETTING_CUPTI_PC_HWB, "megabytes", 0, MAX_GPU_BUFFER_MB,
                             &gpu->buffer_mb) &&
                 read_text(reading, SETTING_CUPTI_PC_PERIOD);
    gpu->traces |= gpu->samples;
    if (!valid || !*period) return valid;
    return (parse_decimal(period, &gpu->period) && gpu->period <= MAX_GPU_PERIOD &&
            (gpu->period >= MIN_GPU_PERIOD || !gpu->period)) ||
           refuse(reading, SETTING_CUPTI_PC_PERIOD,
                  "N from 5 to 31, for a sample every 2^N cycles");
}

static bool read_seconds(const struct reading *reading, enum setting_id id, uint64_t *ns) {
    enum { MAX_SECONDS = 100000000 };
    const char *at = reading->settings->given[id];
    if (!read_text(reading, id)) return false;
    uint64_t seconds = 0;
    *ns = 0;
    if (!*at) return true;
    bool has_digits = parse_number(&at, 10, &seconds);
    at += *at == '.';
    for (uint64_t unit = 100000000; *at >= '0' && *at <= '9'; unit /= 10, has_digits = true)
        *ns += (*at++ - '0') * unit;
    *ns += seconds * 1000000000;
    return (has_digits && seconds <= MAX_SECONDS && (!*at || is_one_of(at, "s"))) ||
           refuse(reading, id, "a number of seconds, such as 30 or 0.5");
}

static bool read_ranks(const struct reading *reading) {
    const char *list = reading->settings->given[SETTING_RANKS];
    uint64_t first = 0;
    return read_text(reading, SETTING_RANKS) &&
           (!*list || ebs_next_listed_rank(list, 0, &first) ||
            refuse(reading, SETTING_RANKS, "a list of ranks, such as 0,4-7 or 0-1023:64"));
}

bool settings_choose_rank(const struct settings *settings, uint64_t rank) {
    uint64_t next = 0;
    return !ebs_next_listed_rank(settings->given[SETTING_RANKS], rank, &next) || next == rank;
}

bool settings_read_for_probes(struct settings *settings, char *const *environment,
                              struct text *problem) {
    struct reading reading = {settings, environment, problem};
    return read_text(&reading, SETTING_DIRECTORY) &&
           read_boolean(&reading, SETTING_VERBOSE, &settings->verbose) &&
           read_seconds(&reading, SETTING_DELAY, &settings->delay_ns) &&
           read_seconds(&reading, SETTING_DURATION, &settings->duration_ns);
}

bool settings_read(struct settings *settings, char *const *environment, struct text *problem) {
    struct reading reading = {settings, environment, problem};
    settings->sampling = settings->verbose = false;
    if (!read_boolean(&reading, SETTING_SAMPLING, &settings->sampling) ||
        !read_text(&reading, SETTING_METRICS))
        return false;
    return !settings->sampling ||
           (settings_read_for_probes(settings, environment, problem) && read_ranks(&reading) &&
            read_gpu(&reading) && read_gpu_metrics(&reading) && read_source(&reading) &&
            read_depth(&reading) && check_naming(&reading) &&
            read_boolean(&reading, SETTING_OPENACC, &settings->openacc));
}
