/* A library to load, which waits on a condition variable. */
#include "tests/hazards/work.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int is_ready;

static void *wake_later(void *unused) {
    usleep(50000);
    pthread_mutex_lock(&lock);
    is_ready = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

void plugin_run(double ms) {
    pthread_t thread = start_thread(wake_later, &ms);
    pthread_mutex_lock(&lock);
    while (!is_ready) pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
}
