/* Stands in for what a machine without a GPU lacks. With -DDRIVER it is CUDA's driver, and with
 * -DPLUGIN libgomp's plug-in. Otherwise it is a program with an OpenACC runtime inside, which acts
 * as GCC's if its argument is "gcc", and else as one that reports and names everything. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/openacc/interface.h"

struct driver {
    int (*unwatched)(void);
    int (*upload)(void *, void *, size_t);
    int (*download_async)(void *, void *, size_t, void *);
    int (*wait)(void *);
};

int cuMemcpyHtoD_v2(void *to, void *from, size_t bytes);
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes, void *stream);
int cuStreamSynchronize(void *stream);

#if defined DRIVER

int cuMemcpyHtoD_v2(void *to, void *from, size_t bytes) { return !memcpy(to, from, bytes); }

int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes, void *stream) {
    memcpy(to, from, bytes);
    return *(int *)stream;
}

int cuStreamSynchronize(void *stream) { return usleep(20000) + *(int *)stream; }

#elif defined PLUGIN

struct driver cuda_lib = {getpid, cuMemcpyHtoD_v2, cuMemcpyDtoHAsync_v2, cuStreamSynchronize};

#else

enum { SIZE = 4096, NVIDIA = 5, SYNCHRONOUS = -2 };

static acc_callback *callbacks[ACC_WAIT + 2];
static struct acc_context context = {
    .valid_bytes = sizeof context, .device_type = NVIDIA, .async = SYNCHRONOUS};
static char table[SIZE], device[SIZE];

static void add(int event, acc_callback *callback, int how) {
    if (how == ACC_REGISTER) callbacks[event] = callback;
}

static void report(int number, struct acc_event event) {
    event.event = context.event = number;
    event.valid_bytes = sizeof event;
    errno = EDOM;
    callbacks[number](&context, &event, NULL);
    if (errno != EDOM) abort();
}

static void report_span(int start, struct acc_event event) {
    report(start, event);
    report(start + 1, event);
}

static void *act_with_names(void *variable) {
    report(ACC_COMPUTE, (struct acc_event){0});
    report(ACC_ENTER_DATA, (struct acc_event){.implicit = 1});
    report_span(ACC_UPLOAD,
                (struct acc_event){.implicit = 1, .name = variable, .bytes = SIZE, .host = table});
    report(ACC_ENTER_DATA + 1, (struct acc_event){.implicit = 1});
    report_span(ACC_LAUNCH, (struct acc_event){.name = "solve_77_gpu"});
    report_span(ACC_WAIT, (struct acc_event){0});
    report_span(ACC_DOWNLOAD, (struct acc_event){.name = "b", .bytes = SIZE, .host = device});
    report(ACC_COMPUTE + 1, (struct acc_event){0});
    return NULL;
}

static int act_as_gcc(const char *plugin_path) {
    void *plugin = plugin_path ? dlopen(plugin_path, RTLD_NOW) : NULL;
    const struct driver *driver = plugin ? dlsym(plugin, "cuda_lib") : NULL;
    int stream = 7, results = 0;
    context.thread_id = -1;
    table[1] = 5;
    report(ACC_COMPUTE, (struct acc_event){0});
    if (driver) {
        struct acc_event arguments = {.implicit = 1, .bytes = 1, .host = table};
        results += driver->upload(device, table + 1, SIZE - 1);
        report(ACC_UPLOAD, arguments);
        results += driver->upload(device + 1, table, 1);
        report(ACC_UPLOAD + 1, arguments);
        results += driver->wait(&stream);
    }
    report(ACC_COMPUTE + 1, (struct acc_event){0});
    if (driver) results += driver->download_async(table, device, SIZE, &stream);
    return printf("%d %d\n", results, table[0]) < 0;
}

int main(int argc, char **argv) {
    void *tool = dlopen(getenv("ACC_PROFLIB"), RTLD_NOW);
    __typeof__(&acc_register_library) start = dlsym(tool, "acc_register_library");
    start(add, NULL, NULL);
    if (argc > 1 && strcmp(argv[1], "gcc") == 0) return act_as_gcc(argv[2]);
    context.file = "/src/solver.f90";
    context.function = "solve";
    context.line = 77;
    act_with_names(argv[1]);
    pthread_t thread;
    pthread_create(&thread, NULL, act_with_names, argv[1]);
    pthread_join(thread, NULL);
    if (fork() == 0) return act_with_names(argv[1]) != NULL;
    return wait(NULL) < 0;
}

#endif
