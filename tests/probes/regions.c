/* Two threads. Sleeping stands for work where the length of the other's wait matters. */
#include <TAU.h>
#include <omp.h>

#include "tests/hazards/work.h"

static WORK_FUNCTION(task_work);

static WORK_FUNCTION(inner_work);

static KEEP void uneven(void) {
#pragma omp parallel num_threads(2)
    {
        TAU_START("share");
        work(40);
        TAU_STOP("share");
        if (omp_get_thread_num() == 0) usleep(150000);
        NO_TAIL_CALL();
    }
    NO_TAIL_CALL();
}

static KEEP void locked(void) {
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp critical
        usleep(100000);
#pragma omp barrier
        NO_TAIL_CALL();
    }
    NO_TAIL_CALL();
}

static KEEP void tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 10; i++) {
#pragma omp task
        task_work(10);
    }
    NO_TAIL_CALL();
}

static KEEP void inner(void) {
#pragma omp parallel num_threads(2)
    inner_work(20);
    NO_TAIL_CALL();
}

static KEEP void nests(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    inner();
    NO_TAIL_CALL();
}

static KEEP void rarer_constructs(void) {
    int sum = 0;
#pragma omp parallel num_threads(2) reduction(task, + : sum)
    {
        int copied = 0;
        work(40);
#pragma omp single copyprivate(copied)
        copied = 20 + usleep(100000);
#pragma omp task in_reduction(+ : sum)
        sum += copied;
    }
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) usleep(100000);
        if (omp_get_thread_num() == 0) {
#pragma omp cancel parallel
        }
#pragma omp barrier
#pragma omp atomic
        sum++;
    }
    printf("%d\n", sum);
}

static KEEP void nests_directly(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
    work(30);
    NO_TAIL_CALL();
}

static KEEP void league(void) {
#pragma omp teams distribute num_teams(2)
    for (int i = 0; i < 2; i++) task_work(50);
    NO_TAIL_CALL();
}

int main(int argc, char **argv) {
    CASE("teams") {
        uneven();
        TAU_START("solver");
        league();
        TAU_STOP("solver");
        return usleep(100000);
    }
    CASE("direct") return nests_directly(), 0;
    CASE("rarer") return rarer_constructs(), 0;
    CASE("many") {
        long count = strtol(argv[2], NULL, 10);
        double start = clock_ms(CLOCK_THREAD_CPUTIME_ID);
        for (long i = 0; i < count; i++) {
#pragma omp parallel
            spin(1);
        }
        printf("%.0f ns each\n", (clock_ms(CLOCK_THREAD_CPUTIME_ID) - start) * 1e6 / (double)count);
        return 0;
    }
    TAU_START("solver");
    uneven();
    TAU_STOP("solver");
    usleep(300000);
    locked();
    tasks();
    nests();
    return 0;
}
