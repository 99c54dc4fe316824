/* What we use of the OpenACC profiling interface, as version 2.6 of the standard lays it out. Few
 * compilers ship its header. */
#ifndef EBS_OPENACC_INTERFACE_H
#define EBS_OPENACC_INTERFACE_H

#include <stddef.h>

/* The end of each is the next number. */
enum acc_start_event {
    ACC_DEVICE_INIT = 1,
    ACC_ENTER_DATA = 10,
    ACC_EXIT_DATA = 12,
    ACC_UPDATE = 14,
    ACC_COMPUTE = 16,
    ACC_LAUNCH = 18,
    ACC_UPLOAD = 20,
    ACC_DOWNLOAD = 22,
    ACC_WAIT = 24,
};

enum { ACC_DEVICE_HOST = 2, ACC_REGISTER = 0 };

struct acc_context {
    int event, valid_bytes, version, device_type, device_number, thread_id;
    long async, async_queue;
    const char *file, *function;
    int line;
};

struct acc_event {
    int event, valid_bytes, parent_construct, implicit;
    void *tool_info;
    const char *name; /* of a transfer's variable or a launch's kernel; other events end before */
    size_t bytes;     /* these are a transfer's */
    const void *host;
};

/* A runtime says how much of each structure it fills. */
#define ACC_HAS(info, member)                                                                      \
    ((const char *)(&(info)->member + 1) - (const char *)(info) <= (info)->valid_bytes)

typedef void acc_callback(const struct acc_context *context, const struct acc_event *event,
                          void *api);
typedef void acc_registrar(int event, acc_callback *callback, int how);

/* The runtime calls this in each library that ACC_PROFLIB names. */
void acc_register_library(acc_registrar *add, acc_registrar *remove, void *lookup);

#endif
