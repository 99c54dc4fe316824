#include "runtime/openacc/gcc_driver.h"

#include <dlfcn.h>
#include <link.h>

#include "runtime/openacc/spans.h"
#include "runtime/system/library.h"

enum call { UPLOAD, UPLOAD_ASYNC, DOWNLOAD, DOWNLOAD_ASYNC, WAIT_STREAM, WAIT_CONTEXT, CALLS };

/* The driver's functions take at most these, all in registers. */
#define PARAMETERS void *to, void *from, size_t bytes, void *stream
typedef int driver_function(PARAMETERS);

static driver_function *real[CALLS];

static int timed(enum call call, struct span span, PARAMETERS) {
    /* The one upload that libgomp does report. */
    if (span_is_open(EBS_ACC_ARGUMENTS)) return real[call](to, from, bytes, stream);
    /* Nothing tells a clause that the programmer wrote from one that the compiler added. */
    if (span.kind != EBS_ACC_WAIT && span_is_open(EBS_ACC_COMPUTE))
        span.flags |= EBS_ACC_MAYBE_IMPLICIT;
    span_begin(span.kind);
    int result = real[call](to, from, bytes, stream);
    span_end(&span);
    return result;
}

#define WATCHER(name, call, ...)                                                                   \
    static int name(PARAMETERS) {                                                                  \
        return timed(call, (struct span){__VA_ARGS__}, to, from, bytes, stream);                   \
    }

WATCHER(upload, UPLOAD, EBS_ACC_UPLOAD, .host = from, .bytes = bytes)
WATCHER(upload_async, UPLOAD_ASYNC, EBS_ACC_UPLOAD, EBS_ACC_ASYNC, .host = from, .bytes = bytes)
WATCHER(download, DOWNLOAD, EBS_ACC_DOWNLOAD, .host = to, .bytes = bytes)
WATCHER(download_async, DOWNLOAD_ASYNC, EBS_ACC_DOWNLOAD, EBS_ACC_ASYNC, .host = to, .bytes = bytes)
WATCHER(wait_stream, WAIT_STREAM, .kind = EBS_ACC_WAIT)
WATCHER(wait_context, WAIT_CONTEXT, .kind = EBS_ACC_WAIT)

static const struct {
    const char *symbol;
    driver_function *watcher;
} WATCHED[CALLS] = {
    [UPLOAD] = {"cuMemcpyHtoD_v2", upload},
    [UPLOAD_ASYNC] = {"cuMemcpyHtoDAsync_v2", upload_async},
    [DOWNLOAD] = {"cuMemcpyDtoH_v2", download},
    [DOWNLOAD_ASYNC] = {"cuMemcpyDtoHAsync_v2", download_async},
    [WAIT_STREAM] = {"cuStreamSynchronize", wait_stream},
    [WAIT_CONTEXT] = {"cuCtxSynchronize", wait_context},
};

/* The table's layout changes with GCC's version, so entries are known by their values. */
bool gcc_driver_watch(void) {
    static bool is_watching;
    if (is_watching) return true;
    void *plugin = library_if_loaded("libgomp-plugin-nvptx.so.1"),
         *driver = library_if_loaded("libcuda.so.1");
    driver_function *_Atomic *table = plugin && driver ? library_symbol(plugin, "cuda_lib") : NULL;
    Dl_info module;
    const Elf64_Sym *symbol = NULL;
    if (!table || !dladdr1(table, &module, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return false;
    for (enum call call = 0; call < CALLS; call++) {
        real[call] = library_symbol(driver, WATCHED[call].symbol);
        for (size_t i = 0; real[call] && i < symbol->st_size / sizeof *table; i++) {
            if (table[i] != real[call]) continue;
            table[i] = WATCHED[call].watcher;
            is_watching |= call == UPLOAD;
        }
    }
    return is_watching;
}
