#include "postproc/team/transport.h"

#include <mpi.h>
#ifdef WITH_OTF2
#include <otf2/OTF2_MPI_Collectives.h>
#endif

/* MPI counts in ints, and some operations take a copy. */
enum { MAX_PIECE = 1 << 22 };

static int piece(size_t left) { return left < MAX_PIECE ? (int)left : MAX_PIECE; }

static void start(int *rank, int *size) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
}

static void finish(void) { MPI_Finalize(); }

static void abort_job(void) { MPI_Abort(MPI_COMM_WORLD, 1); }

static void send_bytes(const void *bytes, size_t size, int to) {
    for (size_t at = 0; at < size; at += MAX_PIECE)
        MPI_Send((const char *)bytes + at, piece(size - at), MPI_BYTE, to, 0, MPI_COMM_WORLD);
}

static void receive_bytes(void *bytes, size_t size, int from) {
    for (size_t at = 0; at < size; at += MAX_PIECE)
        MPI_Recv((char *)bytes + at, piece(size - at), MPI_BYTE, from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void broadcast(void *bytes, size_t size, int from) {
    for (size_t at = 0; at < size; at += MAX_PIECE)
        MPI_Bcast((char *)bytes + at, piece(size - at), MPI_BYTE, from, MPI_COMM_WORLD);
}

static void sum(uint64_t *numbers, size_t count) {
    for (size_t at = 0; at < count; at += MAX_PIECE)
        MPI_Allreduce(MPI_IN_PLACE, numbers + at, piece(count - at), MPI_UINT64_T, MPI_SUM,
                      MPI_COMM_WORLD);
}

#ifdef WITH_OTF2
static void share_archive(void *archive) {
    OTF2_MPI_Archive_SetCollectiveCallbacks(archive, MPI_COMM_WORLD, MPI_COMM_NULL);
}
#else
#define share_archive NULL
#endif

const struct transport ebs_transport = {start,         finish,    abort_job, send_bytes,
                                        receive_bytes, broadcast, sum,       share_archive};
