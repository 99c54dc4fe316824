#include "tests/unwind/interrupts.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "runtime/system/system.h"
#include "tests/unwind/support.h"

static void (*handler)(ucontext_t *context);
static volatile bool wanted;

#ifdef __x86_64__

enum { SIGNAL = SIGTRAP, TRAP_FLAG = 0x100 };

/* The kernel clears the flag for a signal handler, and restores it on the return. Stepping starts
 * one instruction after popf, so the CFI is right wherever it is used. */
__asm__(".pushsection .text\n.globl interrupts_continue\ninterrupts_continue:\n.cfi_startproc\n"
        "pushf\norl $0x100, (%rsp)\npopf\nret\n.cfi_endproc\n.popsection");

static void arm(void) { interrupts_continue(); }

static void rearm(ucontext_t *context) {
    if (!wanted) context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void disarm(void) {}

#else

enum { SIGNAL = SIGPROF, MAX_DELAY_NS = 100000 };

static timer_t timer;

void interrupts_continue(void) {}

/* The delay grows while it is too short for the program to get anywhere. */
static void rearm(ucontext_t *context) {
    static uint64_t random = 1, delay_ns = 10000, last_pc;
    uint64_t pc = context ? context_register(context, REGISTER_PC) : 0;
    delay_ns =
        pc == last_pc ? min_u64(delay_ns + delay_ns / 8, MAX_DELAY_NS) : delay_ns - delay_ns / 64;
    last_pc = pc;
    struct itimerspec once = {.it_value = ns_timespec(1 + next_random(&random) % (2 * delay_ns))};
    if (wanted) timer_settime(timer, 0, &once, NULL);
}

static void arm(void) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGNAL};
    event._sigev_un._tid = SYS(gettid);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) abort();
    rearm(NULL);
}

static void disarm(void) { timer_delete(timer); }

#endif

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    if (wanted) handler(context);
    rearm(context);
}

void interrupts_start(void (*function)(ucontext_t *context)) {
    handler = function;
    wanted = true;
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGNAL, &action, NULL);
    arm();
}

void interrupts_stop(void) {
    if (wanted) disarm();
    wanted = false;
}
