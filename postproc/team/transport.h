/* What the post-processors need of MPI. It is a plug-in, so that they run where MPI is absent. */
#ifndef EBS_TRANSPORT_H
#define EBS_TRANSPORT_H

#include <stddef.h>
#include <stdint.h>

#define TRANSPORT_SYMBOL "ebs_transport"

/* Only the main thread calls these, but for `abort`. MPI ends the job at any error. */
struct transport {
    void (*start)(int *rank, int *size);
    void (*finish)(void);
    void (*abort)(void);
    void (*send)(const void *bytes, size_t size, int to);
    void (*receive)(void *bytes, size_t size, int from);
    void (*broadcast)(void *bytes, size_t size, int from);
    void (*sum)(uint64_t *numbers, size_t count);
    void (*share_archive)(void *otf2_archive);
};

#endif
