/* What a test program may do with the stand-in, in place of CUDA's calls. */
#ifndef STAND_IN_H
#define STAND_IN_H

/* Loads the plug-in, as the driver would. */
void stand_in_init(void);

/* Each device has up to two contexts: 0 and 1 are on the first, 2 and 3 on the second. */
void stand_in_create_context(int context);
void stand_in_destroy_context(int context);

/* Functions are numbered by their module. */
void stand_in_load(int module, const char *cubin);
void stand_in_unload(int module);

/* It runs for 1 ms, and gets 10 samples if its context is being sampled. "invalid" fails, and
 * the call for "stuck" never returns. */
void stand_in_launch(int context, int module, const char *kernel);

/* The blocks of later launches. At first it is 0. */
extern unsigned stand_in_blocks;

/* It never finishes. */
void stand_in_launch_endless(int context);

void stand_in_copy(int context, unsigned bytes);
void stand_in_overflow(int context);
void stand_in_capture(int begins);

/* For the stand-in itself, if it is built with stand_in_counters.c: whether a launch is measured.
 */
__attribute__((weak)) int stand_in_measure(const void *context, const char *kernel);

#endif
