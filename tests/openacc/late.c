/* Its first directive is in a second thread, and in the directory that its argument names. */
#include <pthread.h>
#include <unistd.h>

static void *work(void *unused) {
    float values[4] = {0};
#pragma omp parallel num_threads(1)
    values[0]++;
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) values[i]++;
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (argc < 2 || chdir(argv[1]) || pthread_create(&thread, NULL, work, NULL)) return 1;
    return pthread_join(thread, NULL);
}
