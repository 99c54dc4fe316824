#include <mpi.h>

#include "tests/hazards/work.h"

int main(int argc, char **argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work(100);
    CASE("system") CHECK(system(argv[2]) == 0); /* NOLINT(cert-env33-c) */
    MPI_Barrier(MPI_COMM_WORLD);
    CASE("abort") if (rank == 1) MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
