/* The second argument is the milliseconds of work. */
#include <setjmp.h>
#include <signal.h>

#include "tests/hazards/work.h"

static double ms;
static sigjmp_buf out_of_sleep;

static void *spin_for_ever(void *cancellable) {
    if (cancellable) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); /* NOLINT */
    for (;;) spin(1000000);
}

static void *sleep_for_ever(void *unused) {
    sleep(1000);
    return unused;
}

static void *work_and_exit(void *status) {
    work(ms);
    if (status) exit(3);
    return NULL;
}

static void work_in_destructor(void *unused) { work_and_exit(NULL), (void)unused; }

static void *leave_data(void *key) {
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void work_at_exit(void) { work_and_exit(NULL); }

static void jump(int number) { siglongjmp(out_of_sleep, number); } /* NOLINT */

static void cancel_threads(void) {
    for (int i = 0; i < 20; i++) {
        pthread_t thread = start_thread(i % 2 ? spin_for_ever : sleep_for_ever, &ms);
        void *result = NULL;
        if (i % 4 < 2) work(ms / 10); /* the others are cancelled as they start */
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    ms = strtod(argv[2], NULL);
    CASE("exit") {
        for (int i = 0; i < 16; i++) start_thread(spin_for_ever, NULL);
        pthread_join(start_thread(work_and_exit, &ms), NULL);
    }
    CASE("destructor") {
        static pthread_key_t key;
        pthread_key_create(&key, work_in_destructor);
        pthread_join(start_thread(leave_data, &key), NULL);
    }
    CASE("atexit") atexit(work_at_exit);
    CASE("cancel") cancel_threads();
    CASE("main-first") {
        start_thread(work_and_exit, NULL);
        pthread_exit(NULL);
    }
    CASE("longjmp") {
        signal(SIGALRM, jump);
        if (!sigsetjmp(out_of_sleep, 1)) ualarm(5000, 0), sleep_for_ever(NULL);
        work(ms);
    }
    CASE("timeouts") {
        static int count;
        signal(SIGALRM, jump);
        sigsetjmp(out_of_sleep, 1);
        if (count++ < 1000)
            for (ualarm(200 + count % 100, 0);;) usleep(1);
        work(ms);
    }
    puts("done");
}
