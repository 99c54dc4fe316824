#include "postproc/tree/names.h"

#include "postproc/support/arrays.h"
#include "postproc/support/messages.h"
#include "postproc/support/parallel.h"
#include "postproc/support/progress.h"
#include "postproc/team/team.h"

#include <stdlib.h>

static const char *const MARK_NAMES[] = {
    [MARK_CUT] = "[cut]",
    [MARK_LIMITED] = "[limited]",
    [MARK_BLOCKED] = "[blocked]",
    [MARK_UNSAMPLED] = "[unsampled]",
    [MARK_KERNEL] = "[kernel]",
    [MARK_OPENMP_BARRIER] = "[omp barrier]",
    [MARK_OPENMP_TASKWAIT] = "[omp taskwait]",
    [MARK_OPENMP_LOCK] = "[omp lock]",
    [MARK_OPENMP_IDLE] = "[omp idle]",
};

struct site {
    uint64_t site;
    uint32_t number; /* in order of appearance */
    uint32_t frame_count;
};

/* The sites of one module, in ascending order, and what they resolve to. */
struct job {
    const struct module_identity *identity;
    const GPtrArray *timers;
    struct site *sites;
    size_t count;
    GArray *frames; /* of struct source_frame */
    GStringChunk *strings;
    const char *problem;
};

static const char *keep(GStringChunk *strings, const char *text) {
    return text ? g_string_chunk_insert_const(strings, text) : NULL;
}

static size_t resolve_site(const struct job *job, struct module_symbols *symbols, uint64_t site,
                           struct source_frame frames[MAX_INLINE_DEPTH]) {
    if (symbols) return symbols_resolve(symbols, site_address(site), frames);
    bool is_mark = site_module(site) == MODULE_MARKS;
    const char *name = site_is_timer(site) ? job->timers->pdata[site - FIRST_TIMER_SITE]
                       : is_mark           ? MARK_NAMES[site]
                                           : "[unknown]";
    frames[0] = (struct source_frame){.function = name, .named = is_mark};
    return 1;
}

/* Closes the module at once, since debug data can take far more memory than the names do. */
static void run_job(size_t index, unsigned worker G_GNUC_UNUSED, void *data) {
    struct job *job = &g_array_index((GArray *)data, struct job, index);
    job->frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
    job->strings = g_string_chunk_new(4096);
    if (index % team_size() != team_member()) return;
    bool is_file = site_module(job->sites->site) > MODULE_UNKNOWN;
    struct module_symbols *symbols = is_file ? symbols_open(job->identity) : NULL;
    for (struct site *site = job->sites; site < job->sites + job->count; site++) {
        struct source_frame frames[MAX_INLINE_DEPTH];
        site->frame_count = resolve_site(job, symbols, site->site, frames);
        for (struct source_frame *frame = frames; frame < frames + site->frame_count; frame++) {
            frame->function = keep(job->strings, frame->function);
            frame->file = keep(job->strings, frame->file);
            frame->function_file = keep(job->strings, frame->function_file);
        }
        g_array_append_vals(job->frames, frames, site->frame_count);
        progress_add(team_size());
    }
    if (!symbols) return;
    job->problem = keep(job->strings, symbols_problem(symbols));
    symbols_close(symbols);
}

/* Each of the frames' strings and the problem: a byte for whether it is there, and its text. */
static void share_strings(struct job *job, unsigned owner) {
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    for (size_t i = 0; i < job->frames->len; i++) {
        struct source_frame *frame = &g_array_index(job->frames, struct source_frame, i);
        g_ptr_array_add(places, &frame->function);
        g_ptr_array_add(places, &frame->file);
        g_ptr_array_add(places, &frame->function_file);
    }
    g_ptr_array_add(places, &job->problem);
    g_autoptr(GArray) bytes = g_array_new(FALSE, FALSE, 1);
    for (size_t i = 0; owner == team_member() && i < places->len; i++) {
        const char *text = *(const char **)places->pdata[i];
        g_array_append_vals(bytes, &(char){text != NULL}, 1);
        if (text) g_array_append_vals(bytes, text, strlen(text) + 1);
    }
    team_broadcast(bytes, owner);
    const char *at = bytes->data;
    for (size_t i = 0; i < places->len; i++) {
        const char *text = *at++ ? at : NULL;
        *(const char **)places->pdata[i] = keep(job->strings, text);
        if (text) at += strlen(text) + 1;
    }
}

static void share_job(struct job *job, unsigned owner) {
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct site));
    team_broadcast(g_array_append_vals(sites, job->sites, job->count), owner);
    memcpy(job->sites, sites->data, job->count * sizeof *job->sites);
    team_broadcast(job->frames, owner);
    share_strings(job, owner);
}

/* In an included file, functions of one name are told apart by their line too. */
static uint32_t place_key(const char *file, uint32_t line) {
    static const char *const UNITS[] = {"c",   "cc",  "cpp", "cxx", "cu", "f", "f90",
                                        "f95", "f03", "f08", "py",  "go", "rs"};
    if (!file) return 0;
    const char *dot = strrchr(file, '.');
    for (size_t i = 0; dot && i < G_N_ELEMENTS(UNITS); i++)
        if (g_ascii_strcasecmp(dot + 1, UNITS[i]) == 0) return g_str_hash(file);
    return g_str_hash(file) + line * 0x9e3779b1U;
}

/* `known` numbers a module's functions by name and place, from 1. */
static uint32_t add_function(struct names *names, struct trie *known, uint32_t first, uint64_t site,
                             const struct source_frame *source) {
    const char *file = source->function_file;
    uint32_t number =
        first - 1 +
        trie_child(known, place_key(file, source->function_line), (uintptr_t)source->function);
    if (number == names->functions->len) {
        struct function function = {
            .name = keep(names->strings, source->function),
            .file = keep(names->strings, file),
            .line = source->function_line,
            .module = site_module(site),
            .mark = site_is_timer(site)                 ? MARK_TIMER
                    : site_module(site) == MODULE_MARKS ? (enum mark)site
                                                        : MARK_NONE,
            .named = source->named,
        };
        g_array_append_val(names->functions, function);
    }
    return number;
}

static void collect_job(struct names *names, struct job *job, struct frame_span *span_of_site) {
    struct trie known;
    trie_init(&known);
    uint32_t first_function = names->functions->len;
    const struct source_frame *source = (const struct source_frame *)job->frames->data;
    for (const struct site *site = job->sites; site < job->sites + job->count; site++) {
        span_of_site[site->number] = (struct frame_span){names->frames->len, site->frame_count};
        for (uint32_t i = 0; i < site->frame_count; i++, source++) {
            struct frame frame = {add_function(names, &known, first_function, site->site, source),
                                  source->line, keep(names->strings, source->file),
                                  site_address(site->site)};
            g_array_append_val(names->frames, frame);
        }
    }
    for (uint32_t i = first_function; job->problem && i < names->functions->len; i++)
        g_array_index(names->functions, struct function, i).is_unread = true;
    if (job->problem) say("%s", job->problem);
    names->unreadable_modules += job->problem && job->identity->path[0] == '/';
    trie_clear(&known);
    g_array_unref(job->frames);
    g_string_chunk_free(job->strings);
}

static int compare_sites(const void *left, const void *right) {
    uint64_t a = ((const struct site *)left)->site, b = ((const struct site *)right)->site;
    return (a > b) - (a < b);
}

/* Returns the distinct sites in order, and leaves each stack's site number in `first`. */
static GArray *list_sites(const struct trie *stacks, struct frame_span *span_of_stack) {
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(struct site));
    struct trie distinct;
    trie_init(&distinct);
    for (uint32_t i = 1; i < stacks->count; i++) {
        struct site site = {.site = stacks->nodes[i].label};
        site.number = span_of_stack[i].first = trie_child(&distinct, TRIE_ROOT, site.site);
        if (site.number > sites->len) g_array_append_val(sites, site);
    }
    trie_clear(&distinct);
    g_array_sort(sites, compare_sites);
    return sites;
}

void names_resolve(struct names *names, const struct trie *stacks, const struct modules *modules) {
    *names = (struct names){.functions = g_array_new(FALSE, FALSE, sizeof(struct function)),
                            .frames = g_array_new(FALSE, FALSE, sizeof(struct frame)),
                            .span_of_stack = g_new0(struct frame_span, stacks->count),
                            .strings = g_string_chunk_new(4096)};
    g_autoptr(GArray) sites = list_sites(stacks, names->span_of_stack);
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(struct job));
    for (size_t i = 0; i < sites->len; i++) {
        struct site *site = &g_array_index(sites, struct site, i);
        uint32_t module = site_module(site->site);
        if (i == 0 || module != site_module(site[-1].site)) {
            struct job job = {.identity = modules_get(modules, module),
                              .timers = modules->timers.strings,
                              .sites = site};
            g_array_append_val(jobs, job);
        }
        g_array_index(jobs, struct job, jobs->len - 1).count++;
    }
    progress_begin("Naming addresses", sites->len);
    parallel_for(jobs->len, run_job, jobs);
    progress_end();
    for (size_t i = 0; team_size() > 1 && i < jobs->len; i++)
        share_job(&g_array_index(jobs, struct job, i), i % team_size());

    g_autofree struct frame_span *span_of_site = NEW_ARRAY(struct frame_span, sites->len + 1);
    for (size_t i = 0; i < jobs->len; i++)
        collect_job(names, &g_array_index(jobs, struct job, i), span_of_site);
    for (uint32_t i = 1; i < stacks->count; i++)
        names->span_of_stack[i] = span_of_site[names->span_of_stack[i].first];
}

void names_clear(struct names *names) {
    g_array_unref(names->functions);
    g_array_unref(names->frames);
    g_free(names->span_of_stack);
    g_string_chunk_free(names->strings);
}
