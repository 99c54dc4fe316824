/* Does to the stand-in what its arguments say, such as: init context=0 load=0 launch=0 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/gpu/programs/stand_in.h"

void Tau_start(const char *name) __attribute__((weak));

static const char *const KERNELS[] = {"first", "second", "third", "fourth"};
static int module;

__attribute__((noinline)) static void *launch(void *context) {
    stand_in_launch((int)(long)context, module, KERNELS[module]);
    return NULL;
}

__attribute__((noinline)) static void *launch_many(void *count) {
    for (long i = 0; i < (long)count; i++) launch(NULL);
    return NULL;
}

static void *launch_for_ever(void *context) {
    for (;; usleep(100)) launch(context);
    return NULL;
}

static void *launch_named(void *kernel) {
    stand_in_launch(0, 0, kernel);
    return NULL;
}

static void launch_last(void) { launch(NULL); }

static void launch_from_threads(long count) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, launch_many, (void *)count);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    setbuf(stdout, NULL);
    for (int i = 1; i < argc; i++) {
        const char *value = strchr(argv[i], '=');
        int number = value ? (int)strtol(value + 1, NULL, 10) : 0;
#define IS(word) (strcspn(argv[i], "=") == strlen(word) && !strncmp(argv[i], word, strlen(word)))
        if (IS("init")) stand_in_init();
        if (IS("context")) stand_in_create_context(number);
        if (IS("destroy")) stand_in_destroy_context(number);
        if (IS("load")) stand_in_load(number, KERNELS[module = number]);
        if (IS("unload")) stand_in_unload(number);
        if (IS("launch")) launch((void *)(long)number);
        if (IS("timer")) Tau_start(value + 1);
        if (IS("threads")) launch_from_threads(number);
        if (IS("background")) pthread_create(&(pthread_t){0}, NULL, launch_for_ever, NULL);
        if (IS("aside")) pthread_create(&(pthread_t){0}, NULL, launch_named, (char *)value + 1);
        if (IS("atexit")) atexit(launch_last);
        if (IS("endless")) stand_in_launch_endless(number);
        if (IS("copy")) stand_in_copy(0, number);
        if (IS("capture")) stand_in_capture(number);
        if (IS("kernel")) stand_in_launch(0, 0, value + 1);
        if (IS("blocks")) stand_in_blocks = number;
        if (IS("overflow")) stand_in_overflow(number);
        if (IS("until")) /* its value is a shell command, which sees the traces as they are written
                          */
            while (system(value + 1) != 0) usleep(50000);
        if (IS("fork") && fork() == 0) exit(0);
        if (IS("wait")) wait(NULL);
        if (IS("_exit")) _exit(0);
        if (IS("exec")) execlp("true", "true", NULL);
        if (IS("kill")) raise(SIGKILL);
    }
    puts("done");
}
