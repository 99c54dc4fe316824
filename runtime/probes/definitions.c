#include "runtime/probes/definitions.h"

#include <string.h>

#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/trace/process_files.h"

#define TOO_MANY                                                                                   \
    "there are too many names of timers, user events or metadata; the later timers and events "    \
    "count as [other]"

enum { ARENA_SIZE = 16 << 20, BUCKET_BITS = 14, RECENT_BITS = 10, FIRST_ID = 2 };
enum { MAX_LINE = 4 * MAX_NAME_LENGTH + 64 }; /* a name and its detail, all escaped */

const struct definition omitted_timers = {.id = 0, .name = "[omitted]", .detail = "TAU_UTILITY"};

static struct definition others[DEFINITION_KINDS] = {
    {.kind = DEFINES_TIMER, .id = 1, .name = "[other]", .detail = "TAU_UTILITY"},
    {.kind = DEFINES_EVENT, .id = 1, .name = "[other]"},
    {.kind = DEFINES_METADATA, .name = "[other]"},
};

static struct definition *_Atomic buckets[1 << BUCKET_BITS];
/* By the address of the name, which saves hashing a literal. */
static struct definition *_Atomic recent[1 << RECENT_BITS];
static char *_Atomic arena;
static _Atomic size_t arena_used, count;

static void *allocate(size_t size) {
    size_t start = atomic_fetch_add(&arena_used, (size + 7) / 8 * 8);
    if (start + size > ARENA_SIZE) return NULL;
    if (!arena) {
        char *mapped = map_anonymous(ARENA_SIZE);
        if (!mapped) return NULL;
        if (!atomic_compare_exchange_strong(&arena, &(char *){NULL}, mapped))
            SYS(munmap, mapped, ARENA_SIZE);
    }
    return arena + start;
}

static const char *keep(const char *text) {
    size_t length = strnlen(text, MAX_NAME_LENGTH);
    char *copy = allocate(length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

static void add_lines(struct text *lines, const struct definition *definition) {
    const char *detail = definition->detail;
    if (definition->kind == DEFINES_METADATA) {
        text_add(lines, "metadata %lu ", strlen(definition->name));
        text_end_line(lines, definition->name);
        lines->bytes[lines->length - 1] = ' ';
        text_end_line(lines, detail);
        return;
    }
    text_add(lines, "%s %u ", definition->kind == DEFINES_TIMER ? "timer" : "event",
             definition->id);
    if (definition->kind == DEFINES_TIMER) {
        size_t start = lines->length;
        for (; *detail; detail++)
            if (*detail > ' ' && *detail != '\\' && *detail != '"')
                text_add(lines, "%s", (char[]){*detail, 0});
        text_add(lines, lines->length > start ? " " : "TAU_DEFAULT ");
    }
    text_end_line(lines, definition->name);
}

static void add_reserved(struct text *lines) {
    add_lines(lines, &omitted_timers);
    add_lines(lines, &others[DEFINES_TIMER]);
    add_lines(lines, &others[DEFINES_EVENT]);
}

static void write_definition(void *argument) {
    const struct definition *definition = argument;
    TEXT_BUFFER(lines, MAX_LINE + 128);
    if (definition->id == FIRST_ID) add_reserved(&lines);
    add_lines(&lines, definition);
    if (process_is_sampled()) process_files_append("def", &lines);
}

static bool matches(const struct definition *definition, enum definition_kind kind,
                    const char *name) {
    return definition->kind == kind && !strncmp(definition->name, name, MAX_NAME_LENGTH);
}

static struct definition *find(struct definition *list, enum definition_kind kind,
                               const char *name) {
    while (list && !matches(list, kind, name)) list = list->next;
    return list;
}

static void warn_of_too_many(void) {
    static atomic_flag has_warned;
    if (!atomic_flag_test_and_set(&has_warned)) process_warn(TOO_MANY);
}

/* The line is written before anyone can use it. Threads that race may each write one. */
static struct definition *add(struct definition *_Atomic *bucket, enum definition_kind kind,
                              const char *name, const char *detail) {
    size_t id = FIRST_ID + count++;
    struct definition *new = id < MAX_DEFINITIONS ? allocate(sizeof *new) : NULL;
    if (new) *new = (struct definition){*bucket, kind, id, keep(name), keep(detail)};
    if (!new || !new->name || !new->detail) {
        warn_of_too_many();
        return &others[kind];
    }
    run_on_runtime_stack(current_thread, write_definition, new);
    struct definition *rival = NULL;
    while (!(rival = find(new->next, kind, name)) &&
           !atomic_compare_exchange_strong(bucket, &new->next, new))
        continue;
    return rival ? rival : new;
}

static struct definition *find_or_add(enum definition_kind kind, const char *name,
                                      const char *detail) {
    uint64_t hash = kind;
    for (size_t i = 0; i < MAX_NAME_LENGTH && name[i]; i++) hash = hash * 33 + (uint8_t)name[i];
    struct definition *_Atomic *bucket = &buckets[mix_bits(hash) >> (64 - BUCKET_BITS)];
    struct definition *found = find(*bucket, kind, name);
    return found ? found : add(bucket, kind, name, detail);
}

const struct definition *define(enum definition_kind kind, const char *name, const char *detail) {
    struct definition *_Atomic *slot =
        &recent[(uintptr_t)name * 0x9e3779b97f4a7c15U >> (64 - RECENT_BITS)];
    struct definition *found = *slot;
    if (found && matches(found, kind, name)) return found;
    found = find_or_add(kind, name, detail);
    atomic_store_explicit(slot, found, memory_order_release);
    return found;
}

void define_metadata(const char *key, const char *value) {
    struct definition *definition = find_or_add(DEFINES_METADATA, key, value);
    if (!definition->id || !strncmp(definition->detail, value, MAX_NAME_LENGTH)) return;
    /* Each change adds a line, so the arena pays for all of it. */
    const char *copy = allocate(strlen(definition->name) + 32) ? keep(value) : NULL;
    if (!copy) {
        warn_of_too_many();
        return;
    }
    definition->detail = copy;
    run_on_runtime_stack(current_thread, write_definition, definition);
}

void definitions_write_all(void) {
    TEXT_BUFFER(lines, 4 * MAX_LINE);
    for (unsigned i = 1; i < metrics.count; i++) {
        text_add(&lines, "metric %u %s ", i, metrics.list[i].is_time ? "ns" : "events");
        text_end_line(&lines, metrics.list[i].name);
    }
    if (metrics.at_samples) text_add(&lines, "metric 0 ns TIME\n");
    if (count) add_reserved(&lines);
    for (size_t i = 0; count && i < COUNT_OF(buckets); i++) {
        for (const struct definition *at = buckets[i]; at; at = at->next) {
            add_lines(&lines, at);
            if (lines.capacity - lines.length > MAX_LINE) continue;
            process_files_append("def", &lines);
            lines = text_in(lines.bytes, lines.capacity);
        }
    }
    if (lines.length) process_files_append("def", &lines);
}
