#include "runtime/openacc/openacc.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "runtime/openacc/gcc_driver.h"
#include "runtime/openacc/interface.h"
#include "runtime/openacc/spans.h"
#include "runtime/process/environment.h"
#include "runtime/process/memory_map.h"
#include "runtime/process/process.h"
#include "runtime/system/library.h"
#include "runtime/wrappers/wrap.h"

#define LIBRARIES "ACC_PROFLIB"

enum { GCC_DEFAULT_QUEUE = -1 };

static const enum ebs_acc_kind KINDS[] = {
    [ACC_DEVICE_INIT] = EBS_ACC_INIT,    [ACC_ENTER_DATA] = EBS_ACC_ENTER_DATA,
    [ACC_EXIT_DATA] = EBS_ACC_EXIT_DATA, [ACC_UPDATE] = EBS_ACC_UPDATE,
    [ACC_COMPUTE] = EBS_ACC_COMPUTE,     [ACC_LAUNCH] = EBS_ACC_LAUNCH,
    [ACC_UPLOAD] = EBS_ACC_UPLOAD,       [ACC_DOWNLOAD] = EBS_ACC_DOWNLOAD,
    [ACC_WAIT] = EBS_ACC_WAIT,
};

/* libgomp's manual promises this value, which the standard gives no thread. */
static bool is_gcc(const struct acc_context *context) { return context->thread_id == -1; }

/* Returns 0 for what is not recorded: a compute region's own data region is a part of it. */
static enum ebs_acc_kind kind_of(const struct acc_context *context, int start_event) {
    enum ebs_acc_kind kind = KINDS[start_event];
    if (kind == EBS_ACC_UPLOAD && is_gcc(context)) return EBS_ACC_ARGUMENTS;
    bool is_part =
        ebs_acc_is_construct(kind) && kind != EBS_ACC_COMPUTE && span_is_open(EBS_ACC_COMPUTE);
    return is_part ? 0 : kind;
}

/* libgomp makes one callback at a time. */
static void watch_gcc(bool is_due) {
    static bool has_given_up;
    int saved_errno = errno;
    if (!has_given_up && !gcc_driver_watch() && is_due && process_is_sampled()) {
        has_given_up = true;
        process_warn("OpenACC's transfers and waits are not recorded: libgomp does not report "
                     "them, and they can be watched only on NVIDIA GPUs, with a GCC that loads "
                     "libcuda when the program runs");
    }
    errno = saved_errno;
}

static void on_start(const struct acc_context *context, const struct acc_event *event, void *api) {
    (void)api;
    enum ebs_acc_kind kind = kind_of(context, event->event);
    if (!kind) return;
    span_begin(kind);
    if (is_gcc(context) && ebs_acc_is_construct(kind) && context->device_type != ACC_DEVICE_HOST)
        watch_gcc(kind == EBS_ACC_COMPUTE);
}

static unsigned flags_of(const struct acc_context *context, const struct acc_event *event,
                         enum ebs_acc_kind kind) {
    if (kind == EBS_ACC_INIT) return 0;
    bool is_async = context->async >= 0 || (is_gcc(context) && context->async == GCC_DEFAULT_QUEUE);
    return (is_async && kind != EBS_ACC_WAIT ? EBS_ACC_ASYNC : 0) |
           (context->device_type == ACC_DEVICE_HOST ? EBS_ACC_ON_HOST : 0) |
           (event->implicit && !is_gcc(context) ? EBS_ACC_IMPLICIT : 0);
}

static void on_end(const struct acc_context *context, const struct acc_event *event, void *api) {
    (void)api;
    enum ebs_acc_kind kind = kind_of(context, event->event - 1);
    if (!kind) return;
    struct span span = {.kind = kind, .flags = flags_of(context, event, kind)};
    if (ACC_HAS(context, line) && context->line > 0) {
        span.file = context->file;
        span.function = context->function;
        span.line = context->line;
    }
    if ((ebs_acc_is_transfer(kind) || kind == EBS_ACC_ARGUMENTS) && ACC_HAS(event, host)) {
        span.bytes = event->bytes;
        span.host = kind == EBS_ACC_ARGUMENTS ? NULL : event->host;
    }
    if ((ebs_acc_is_transfer(kind) || kind == EBS_ACC_LAUNCH) && ACC_HAS(event, name))
        span.name = event->name;
    span_end(&span);
    if (kind == EBS_ACC_INIT && is_gcc(context)) watch_gcc(false);
}

/* The standard has a runtime count a second registration, and still call once. */
static void subscribe(acc_registrar *add) {
    for (int event = 0; event < (int)(sizeof KINDS / sizeof *KINDS); event++) {
        if (!KINDS[event]) continue;
        add(event, on_start, ACC_REGISTER);
        add(event + 1, on_end, ACC_REGISTER);
    }
}

/* The loader knows a library by its file, under whatever name. */
static bool is_named(void) {
    const char *libraries = environment_value(environ, LIBRARIES);
    for (const char *at = libraries; at && *at; at += *at == ';') {
        char name[PATH_MAX];
        size_t length = strcspn(at, ";");
        if (length && length < sizeof name) {
            memcpy(name, at, length);
            name[length] = 0;
            void *library = library_if_loaded(name);
            if (library && library == own_module()) return true;
        }
        at += length;
    }
    return false;
}

static void decline(const struct acc_context *context, const struct acc_event *event, void *api) {
    (void)context, (void)event, (void)api;
    process_decline("OpenACC is not recorded in statically linked programs; link dynamically");
}

/* The loader that came with our copy of libc has then never run. */
bool openacc_host_is_static(void) { return !_r_debug.r_map; }

/* Some runtimes call the first definition that they find, unasked, and ours must hide no other
 * tool's. libgomp's own ends the program. */
EXPORT void acc_register_library(acc_registrar *add, acc_registrar *remove, void *lookup) {
    if (openacc_host_is_static()) {
        add(ACC_DEVICE_INIT, decline, ACC_REGISTER);
        return;
    }
    __typeof__(&acc_register_library) next = next_definition("acc_register_library");
    Dl_info module;
    if (is_named()) {
        /* By the first directive, the directory and the thread may be others. */
        process_start_for_probes();
        subscribe(add);
    } else if (next && dladdr(next, &module) && !strstr(module.dli_fname, "libgomp")) {
        next(add, remove, lookup);
    }
}

static void name_ourselves(void) {
    static char variable[2 * PATH_MAX];
    struct text text = text_in(variable, sizeof variable);
    struct mapping runtime;
    if (!memory_map_find_code((uintptr_t)name_ourselves, &runtime)) return;
    const char *others = environment_value(environ, LIBRARIES);
    text_add(&text, LIBRARIES "=%s", runtime.path);
    if (others && *others) text_add(&text, ";%s", others);
    if (!text_is_full(&text)) environment_export(LIBRARIES "=", variable);
}

void openacc_start(void) {
    if (!is_named()) name_ourselves();
    /* libgomp may have read the variable already. */
    acc_registrar *add = library_symbol(NULL, "acc_prof_register");
    if (add && library_symbol(NULL, "GOACC_parallel")) subscribe(add);
}
