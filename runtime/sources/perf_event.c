#include "runtime/sources/perf_event.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "runtime/process/signals.h"
#include "runtime/system/system.h"

static long open_disabled(struct perf_event_attr *attributes) {
    attributes->disabled = 1;
    return SYS(perf_event_open, attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

long perf_event_probe(struct perf_event_attr attributes) {
    long descriptor = open_disabled(&attributes);
    return descriptor < 0 ? descriptor : SYS(close, descriptor);
}

static perf_page *map_and_enable(long descriptor, size_t size, bool once) {
    long mapped = SYS(mmap, 0, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (mapped < 0) return NULL;
    struct f_owner_ex owner = {F_OWNER_TID, SYS(gettid)};
    if (SYS(fcntl, descriptor, F_SETOWN_EX, &owner) >= 0 &&
        SYS(fcntl, descriptor, F_SETSIG, SAMPLING_SIGNAL) >= 0 &&
        SYS(fcntl, descriptor, F_SETFL, O_ASYNC) >= 0 &&
        SYS(ioctl, descriptor, once ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, once) >= 0)
        return (perf_page *)mapped;
    SYS(munmap, mapped, size);
    return NULL;
}

perf_page *perf_event_start(struct perf_event_attr attributes, bool once) {
    long descriptor = open_disabled(&attributes);
    if (descriptor < 0) return NULL;
    perf_page *page = map_and_enable(descriptor, system_page_size, once);
    SYS(close, descriptor);
    return page;
}

perf_page *perf_event_adopt(long descriptor, size_t *size) {
    enum { MAX_DATA_PAGES = 128 };
    /* A second mapping must be as large as the first: a page, and a power of two more. */
    perf_page *page = NULL;
    for (size_t pages = 0; !page && pages <= MAX_DATA_PAGES; pages += pages ? pages : 1)
        page = map_and_enable(descriptor, *size = (1 + pages) * system_page_size, false);
    return page;
}

void perf_event_retire(perf_page *page) {
    SYS(mmap, page, system_page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void perf_event_stop(perf_page *page) {
    if (page) SYS(munmap, page, system_page_size);
}
