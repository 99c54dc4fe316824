/* Holds the unwinder against libgcc's, at each interrupt of workload().
 *
 *     check POINTS
 *
 * Half of the points are on the main thread, and half on another. It prints counts by name, and
 * the first stacks that were not right. Where the two differ, truth.c is the judge.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <unwind.h>

#include "runtime/process/modules.h"
#include "runtime/system/system.h"
#include "tests/unwind/interrupts.h"
#include "tests/unwind/truth.h"

enum verdict { AGREED, BY_TRUTH, CUT, WRONG, VERDICTS };
static const char *const verdict_names[VERDICTS] = {"agreed", "by-truth", "cut", "wrong"};

enum { SEEN_BITS = 17, MOST_SHOWN = 40 };

static struct unwinder unwinder;
static struct reference reference;
static uintptr_t root;
static sigjmp_buf after_fault;
static volatile bool in_reference;

static volatile long points;
static long goal_points, verdicts[VERDICTS], in_vdso, under_signals, addresses;
static struct byte_range vdso;

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *argument) {
    uintptr_t first = (uintptr_t)argument;
    int is_exact = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
    if (!address || reference.depth == COUNT_OF(reference.frames)) return _URC_END_OF_STACK;
    /* The frames before `first` are our own handler's. */
    if (!reference.depth && first && !(is_exact && address == first)) return _URC_NO_REASON;
    reference.has_signal |= reference.depth && is_exact;
    reference.sps[reference.depth] = _Unwind_GetCFA(context);
    reference.frames[reference.depth++] = address - !is_exact;
    return _URC_NO_REASON;
}

static void on_fault(int number) {
    if (in_reference) siglongjmp(after_fault, 1);
    signal(number, SIG_DFL);
}

/* On a frame with wrong CFI, libgcc may also loop for ever. */
static void on_watchdog(int number) {
    (void)number;
    static long points_before = -1;
    bool is_stuck = in_reference && points == points_before;
    points_before = points;
    if (is_stuck) siglongjmp(after_fault, 1);
}

static void guard_libgcc(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER}, NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_watchdog, .sa_flags = SA_NODEFER},
              NULL);
    struct timeval period = {.tv_usec = 200000};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){period, period}, NULL);
}

static void admit_watchdog(int how) {
    sigset_t watchdog;
    sigemptyset(&watchdog);
    sigaddset(&watchdog, SIGVTALRM);
    pthread_sigmask(how, &watchdog, NULL);
}

/* Returns the outermost address. */
static uintptr_t ask_libgcc(uintptr_t first) {
    reference.depth = reference.has_signal = 0;
    in_reference = true;
    if (!sigsetjmp(after_fault, false)) _Unwind_Backtrace(collect, (void *)first);
    in_reference = false;
    return reference.depth ? reference.frames[reference.depth - 1] : 0;
}

static bool is_new(uintptr_t address) {
    static uintptr_t seen[1 << SEEN_BITS];
    size_t place = mix_bits(address) % COUNT_OF(seen);
    while (seen[place] && seen[place] != address) place = (place + 1) % COUNT_OF(seen);
    bool was_empty = !seen[place];
    seen[place] = address;
    return was_empty;
}

/* Kept for later, as the interrupt may have come inside printf. */
static struct finding {
    enum verdict verdict;
    struct reference ours, theirs;
} findings[MOST_SHOWN];
static size_t finding_count;

static void note(enum verdict verdict, struct stack stack) {
    if (finding_count == MOST_SHOWN || !is_new(stack.frames[0] ^ (uintptr_t)verdict << 60)) return;
    struct finding *finding = &findings[finding_count++];
    *finding = (struct finding){verdict, .theirs = reference};
    finding->ours.depth = min_u64(stack.depth, COUNT_OF(reference.frames));
    memcpy(finding->ours.frames, stack.frames, finding->ours.depth * sizeof *stack.frames);
}

static void check(ucontext_t *context) {
    uintptr_t pc = context_register(context, REGISTER_PC);
    struct stack stack = unwind_context(&unwinder, context);
    enum verdict verdict = marker_of(stack) ? CUT : WRONG;
    bool libgcc_reached_root = ask_libgcc(pc) == root;
    if (libgcc_reached_root && is_same(stack, &reference)) {
        verdict = AGREED;
        truth_learn(&reference);
    } else if (truth_is(stack, context, libgcc_reached_root)) {
        verdict = BY_TRUTH;
    }
    if (verdict >= CUT) note(verdict, stack);
    verdicts[verdict]++;
    addresses += is_new(pc);
    in_vdso += pc >= vdso.start && pc < vdso.end;
    under_signals += reference.has_signal;
    /* Interrupts by a timer may leave a round little time to end in. */
    if (++points == goal_points && !INTERRUPTS_STEP) interrupts_stop();
}

static void take_points(long count) {
    static char signal_stack[1 << 18];
    static int round;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    root = ask_libgcc(0);
    truth_learn(&reference);
    goal_points = points + count;
    admit_watchdog(SIG_UNBLOCK);
    interrupts_start(check);
    do workload(round++);
    while (points < goal_points);
    interrupts_stop();
    admit_watchdog(SIG_BLOCK);
}

static void *run_thread(void *count) {
    prepare_thread(&unwinder, __builtin_frame_address(0));
    take_points((long)count);
    return NULL;
}

static void print_stack(const char *label, const struct reference *stack) {
    printf("%s", label);
    for (size_t i = 0; i < stack->depth; i++) {
        Dl_info info = {.dli_fname = "?"};
        dladdr((void *)stack->frames[i], &info);
        printf(" %s+%lx", basename(info.dli_fname), stack->frames[i] - (uintptr_t)info.dli_fbase);
    }
    printf("\n");
}

int main(int argc, char **argv) {
    long goal = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    struct module module;
    prepare_main_thread(&unwinder);
    if (modules_find(getauxval(AT_SYSINFO_EHDR), &module)) vdso = module.code;
    guard_libgcc();
    take_points(goal / 2);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_thread, (void *)(goal / 2)) != 0) return 1;
    pthread_join(thread, NULL);

    for (int i = 0; i < VERDICTS; i++) printf("%s=%ld ", verdict_names[i], verdicts[i]);
    printf("addresses=%ld in-vdso=%ld under-signals=%ld\n", addresses, in_vdso, under_signals);
    for (size_t i = 0; i < finding_count; i++) {
        print_stack(verdict_names[findings[i].verdict], &findings[i].ours);
        print_stack("  libgcc", &findings[i].theirs);
    }
    return 0;
}
