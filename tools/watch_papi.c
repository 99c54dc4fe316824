/* tau_exec checks PAPI's events as the runtime will, so it too must see what PAPI asks of the
 * kernel. */
#include "runtime/sources/papi.h"
#include "runtime/wrappers/wrap.h"

EXPORT long watched_syscall(long number, ANY_PARAMETERS) __asm__("syscall");

long watched_syscall(long number, ANY_PARAMETERS) {
    return with_errno(papi_requests && number == __NR_perf_event_open
                          ? papi_open_in_kernel((void *)a, b, c, d, e)
                          : raw_syscall(number, ANY_ARGUMENTS));
}
