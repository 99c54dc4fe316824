/* NVTX ranges, in a program that knows nothing of ebs. */
#include <nvtx3/nvToolsExt.h>

#include "tests/hazards/work.h"

static void *end_range(void *range) {
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

int main(void) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered =
                                       nvtxDomainRegisterStringA(domain, "overlap")};
    int outer = nvtxRangePushA("step"), inner = nvtxRangePushW(L"f\u00fcnf\u20ac");
    work(30);
    nvtxRangePop();
    nvtxDomainRangePushEx(domain, &event);
    work(30);
    int popped = nvtxRangePop();
    work(30);
    nvtxDomainRangePop(domain);

    nvtxRangeId_t range = nvtxRangeStartA("handed over");
    work(30);
    pthread_join(start_thread(end_range, &range), NULL);
    work(30);
    printf("%d %d %d %d\n", outer, inner, popped, nvtxRangePop());
    return 0;
}
