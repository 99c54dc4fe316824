#include "runtime/gpu/cuda/libraries.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>

#include "config.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/gpu/cuda/range_api.h"
#include "runtime/system/system.h"

/* CUPTI's structures change: one that we do not know could write past our buffers. */
enum {
    OLDEST_VERSION = 22, /* CUDA 12.4 */
    OLDEST_MAJOR = 12,
    NEWEST_MAJOR = CUDA_VERSION / 1000 > 13 ? CUDA_VERSION / 1000 : 13,
};

struct cupti_functions cupti;
struct driver_functions driver;
struct range_functions range_api;

static void *cupti_library;

static struct own_library { uintptr_t address, start, end; } own[3];

static int find_extent(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    struct own_library *library = data;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || library->address - start >= segment->p_memsz) continue;
        library->start = start;
        library->end = start + segment->p_memsz;
        return 1;
    }
    return 0;
}

/* Noted now, as asking the loader while a thread is being created could deadlock. */
static void claim(const void *function) {
    struct own_library *library = own;
    while (library->address) library++;
    library->address = (uintptr_t)function;
    dl_iterate_phdr(find_extent, library);
}

bool libraries_hold(const void *address) {
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if ((uintptr_t)address - own[i].start < own[i].end - own[i].start) return true;
    return false;
}

static bool load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
#define FIND_IN_DRIVER(name) &&(driver.name = dlsym(library, "cu" #name))
    return library DRIVER_FUNCTIONS(FIND_IN_DRIVER);
}

static bool try_cupti(const char *directory, unsigned major, int flags) {
    TEXT_BUFFER(name, PATH_MAX);
    text_add(&name, "%slibcupti.so.%u", directory, major);
    void *library = cupti_library = dlopen(name.bytes, RTLD_LAZY | flags);
    uint32_t version = 0;
#define FIND_IN_CUPTI(name) &&(cupti.name = dlsym(library, "cupti" #name))
    return library CUPTI_FUNCTIONS(FIND_IN_CUPTI) && cupti.GetVersion(&version) == CUPTI_SUCCESS &&
           version >= OLDEST_VERSION;
}

/* The program's own comes first, as PyTorch's does: it is known to suit. */
static bool load_cupti(unsigned driver_major) {
    static const struct {
        const char *directory;
        int flags;
    } places[] = {{"", RTLD_NOLOAD}, {"", 0}, {CUPTI_DIRECTORY "/", 0}};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        for (unsigned major = min_u64(driver_major, NEWEST_MAJOR); major >= OLDEST_MAJOR; major--)
            if (try_cupti(places[i].directory, major, places[i].flags)) return true;
    return false;
}

/* CUPTI opens it by its bare name, and their directory is seldom on the search path. */
void libraries_load_helper(bool claims) {
    Dl_info cupti_file;
    if (!dladdr(cupti.GetVersion, &cupti_file)) return;
    TEXT_BUFFER(directory, PATH_MAX);
    TEXT_BUFFER(path, PATH_MAX);
    text_add(&directory, "%s", cupti_file.dli_fname);
    text_add(&path, "%s/libnvperf_host.so", dirname(directory.bytes));
    void *library = dlopen(path.bytes, RTLD_LAZY);
    if (library && claims && !own[2].address) claim(dlsym(library, "NVPW_InitializeHost"));
}

bool libraries_load(void) {
    int version = 0;
    bool loaded = load_driver() && driver.DriverGetVersion(&version) == CUDA_SUCCESS &&
                  load_cupti(version / 1000);
    if (loaded) {
        claim(libraries_load);
        claim(cupti.GetVersion);
    } else {
        warn("the GPU is not recorded: found no libcupti.so of CUDA 12.4 to %u that suits this "
             "driver (CUDA %u.%u). Add such a toolkit's extras/CUPTI/lib64 to LD_LIBRARY_PATH",
             NEWEST_MAJOR, version / 1000, version % 1000 / 10);
    }
    dlerror(); /* the program's next one must not report our failures */
    return loaded;
}

bool libraries_load_range_api(void) {
#define FIND_RANGE(name, fields) &&(range_api.name = dlsym(cupti_library, "cupti" #name))
    if (cupti_library RANGE_FUNCTIONS(FIND_RANGE)) return true;
    dlerror();
    warn(
        "GPU counters are not measured: this CUPTI is too old to have the range profiler. Put that "
        "of CUDA 12.6 or later first in LD_LIBRARY_PATH");
    return false;
}

static const char *cause_and_cure(CUptiResult error) {
    switch (error) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return "the driver lets only administrators profile. Ask yours to set the nvidia module's "
               "option NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
        return "another profiler or debugger is attached, and CUPTI takes one at a time. Run "
               "without it";
    case CUPTI_ERROR_HARDWARE_BUSY:
        return "the GPU's profiling hardware is in use, by another rank, a profiler or a monitor "
               "such as DCGM. Give each rank a GPU of its own, or run dcgmi profile --pause";
    case CUPTI_ERROR_NOT_INITIALIZED:
    case CUPTI_ERROR_NOT_COMPATIBLE:
    case CUPTI_ERROR_INVALID_DEVICE:
        return "this CUPTI does not match the driver or the GPU. Put that of the driver's CUDA "
               "release, which nvidia-smi shows, first in LD_LIBRARY_PATH";
    case CUPTI_ERROR_UNKNOWN:
        return "CUPTI gives no cause. Check that no kernel has faulted, that no other profiler or "
               "monitor uses the GPU, and that the first libcupti.so in LD_LIBRARY_PATH is of the "
               "driver's CUDA release";
    case CUPTI_ERROR_OUT_OF_MEMORY:
        return host->settings && host->settings->samples
                   ? "memory ran out. Set a smaller TAU_CUPTI_PC_HWB"
                   : "memory ran out. Ask for fewer metrics, as replay keeps a copy of the GPU's "
                     "memory";
    default:
        return "CUPTI does not support that on this GPU as it is set up. Try a whole GPU, without "
               "MIG, MPS or virtualization";
    }
}

void explain_failure(const char *consequence, CUptiResult error) {
    const char *name = "an unknown error";
    cupti.GetResultString(error, &name);
    warn("%s: %s (%s)", consequence, cause_and_cure(error), name);
}
