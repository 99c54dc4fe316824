/* Stacks that cannot be unwound to the root, and the markers that they get.
 *
 *     limits CASE
 *
 * It exits with 0 if the case holds. It needs no test library, so that it can be cross-built.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/process/modules.h"
#include "runtime/system/system.h"
#include "tests/unwind/support.h"

#define APART __attribute__((noinline))
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

enum { OTHER_STACK_SIZE = 1 << 17, PAGE = 1 << 16 };

static struct unwinder unwinder;
static struct stack stack;
static const char *const *arguments;

static __attribute__((noreturn)) void fail(const char *condition, int line) {
    fprintf(stderr, "line %d: expected %s\n", line, condition);
    exit(1);
}

static APART void unwind_here(void) { stack = unwind_frame(&unwinder, current_frame(), 0); }

static APART void unwind_below(int calls) {
    if (calls)
        unwind_below(calls - 1);
    else
        unwind_here();
    __asm__ volatile(""); /* no tail call */
}

/* Each is walked twice, as the second walk may use the first. */
static APART void expect_stack(int calls, size_t depth, uint64_t marker) {
    for (int round = 0; round < 2; round++) {
        unwind_below(calls);
        EXPECT(!depth || (stack.depth == depth && marker_of(stack) == marker));
    }
}

static void deep(void) {
    expect_stack(0, 0, 0);
    int base = (int)stack.depth, most = EBS_MAX_DEPTH - 1;
    for (int depth = base; depth <= most; depth += depth < most - 40 ? 37 : 1)
        expect_stack(depth - base, depth, 0);
    expect_stack(most + 1 - base, EBS_MAX_DEPTH, EBS_FRAME_CUT);
    expect_stack(10000, EBS_MAX_DEPTH, EBS_FRAME_CUT);
    expect_stack(0, base, 0);
    __asm__ volatile("");
}

static void depth_limit(void) {
    expect_stack(20, 0, 0);
    unsigned whole = stack.depth;
    uint64_t innermost = stack.frames[0];
    for (unsigned limit = whole + 2; limit > 0; limit--) {
        unwinder.max_depth = limit;
        expect_stack(20, limit < whole ? limit + 1 : whole, limit < whole ? EBS_FRAME_LIMITED : 0);
        EXPECT(stack.frames[0] == innermost);
    }
}

static void run_coroutine(void) { unwind_below(5); }

static void expect_cut_on(void *memory) {
    static ucontext_t home, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory, .ss_size = OTHER_STACK_SIZE};
    coroutine.uc_link = &home;
    makecontext(&coroutine, run_coroutine, 0);
    swapcontext(&home, &coroutine);
    EXPECT(marker_of(stack) == EBS_FRAME_CUT && stack.depth >= 8 && stack.depth <= 10);
    unwind_here();
    EXPECT(marker_of(stack) == 0);
}

static APART void try_coroutines(void) {
    _Alignas(16) char within_home[OTHER_STACK_SIZE];
    char *heap = map_anonymous(OTHER_STACK_SIZE);
    expect_cut_on(heap);
    SYS(munmap, heap, OTHER_STACK_SIZE);
    expect_cut_on(within_home);
}

static void *try_in_thread(void *unused) {
    prepare_thread(&unwinder, __builtin_frame_address(0));
    try_coroutines();
    return unused;
}

static void coroutines(void) {
    /* As with "ulimit -s unlimited": the other stacks lie where the first could grow to. */
    unwinder.home = home_stack_at(unwinder.entry_sp, SIZE_MAX, true);
    try_coroutines();
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, try_in_thread, NULL) == 0);
    pthread_join(thread, NULL);
}

/* Calls its argument, with garbage in the frame register. It is position-independent. */
void without_cfi(void (*function)(void));
extern const char without_cfi_end[];
__asm__(".pushsection .text\n.p2align 4\n.globl without_cfi, without_cfi_end\nwithout_cfi:\n"
#ifdef __x86_64__
        "push %rbp\nmov $24, %ebp\ncall *%rdi\npop %rbp\nret\n"
#else
        "stp x29, x30, [sp, -16]!\nmov x29, 24\nblr x0\nldp x29, x30, [sp], 16\nret\n"
#endif
        "without_cfi_end:\n.popsection");

static void expect_cut_in(void (*code)(void (*)(void))) {
    code(unwind_here);
    EXPECT(stack.depth == 3 && stack.frames[1] - (uintptr_t)code < 16 &&
           marker_of(stack) == EBS_FRAME_CUT);
}

static void no_cfi(void) {
    expect_cut_in(without_cfi);
    char *generated = map_anonymous(PAGE);
    struct module module;
    EXPECT(!modules_find((uintptr_t)generated, &module));
    memcpy(generated, (const void *)without_cfi,
           (uintptr_t)without_cfi_end - (uintptr_t)without_cfi);
    EXPECT(mprotect(generated, PAGE, PROT_READ | PROT_EXEC) == 0);
    pause_ns(110 * NS_PER_MS); /* the longest that it is still taken for data */
    __builtin___clear_cache(generated, generated + PAGE);
    expect_cut_in((void (*)(void (*)(void)))generated);
    EXPECT(strstr(map_lines, " [anon]\n"));
}

/* The runtime's frames are left out, and do not count against the limit. */
static void hidden_frames(void) {
    expect_stack(9, 0, 0);
    size_t whole = stack.depth;
    rules_hide((struct byte_range){stack.frames[2], stack.frames[2] + 1});
    modules_after_fork(); /* forgets the rules */
    expect_stack(9, whole - 9, 0);
    unwinder.max_depth = whole - 9;
    expect_stack(9, whole - 9, 0);
    unwinder.max_depth = 0;
    expect_stack(10000, 3, EBS_FRAME_CUT);
    __asm__ volatile("");
}

/* Two libraries, whose function has its call at one offset but frames of different sizes. */
static void reloading(void) {
    size_t depth = 0;
    for (int round = 0; round < 6; round++) {
        void *library = dlopen(arguments[round % 2], RTLD_NOW);
        EXPECT(library);
        ((void (*)(void (*)(void)))dlsym(library, "call_back"))(unwind_here);
        EXPECT(marker_of(stack) == 0 && (!depth || stack.depth == depth));
        depth = stack.depth;
        uint32_t epoch = modules_epoch();
        unloads_under_way++;
        dlclose(library);
        EXPECT(modules_epoch() == epoch + 1);
        unloads_under_way--;
    }
    printf("%s", map_lines);
}

static uint64_t seed = 1;
static struct byte_range places[7];

/* Mostly addresses: in code, on stacks, and at the edges of what can be read. */
static uintptr_t garbage(void) {
    uint64_t bits = next_random(&seed), choice = bits % 16;
    if (choice == 0) return next_random(&seed) >> (bits >> 8 & 63);
    if (choice == 1) return (bits >> 8 & 1023) - 512;
    struct byte_range place = places[(bits >> 4) % COUNT_OF(places)];
    uintptr_t address = choice == 2
                            ? (bits >> 40 & 1 ? place.start : place.end) + (bits >> 41 & 63) - 32
                            : place.start + (bits >> 16) % (place.end - place.start);
    return choice < 6 ? address : address & -(uintptr_t)WORD_SIZE;
}

static struct byte_range code_of(const void *function) {
    struct module module;
    EXPECT(modules_find((uintptr_t)function, &module));
    return module.code;
}

/* Memory whose first third can be read, whose second is forbidden, and whose last is gone. */
static struct byte_range broken_memory(int protection) {
    char *memory = mmap(NULL, 3 * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(memory != MAP_FAILED);
    if (protection & PROT_EXEC) code_of(memory);
    mprotect(memory + PAGE, PAGE, PROT_NONE);
    munmap(memory + 2 * PAGE, PAGE);
    return (struct byte_range){(uintptr_t)memory, (uintptr_t)memory + 3 * PAGE};
}

static void garbage_never_faults(void) {
    uintptr_t on_home[PAGE / WORD_SIZE];
    unwinder.home = home_stack_at(unwinder.entry_sp, SIZE_MAX, true);
    places[0] = places[1] = code_of(dlsym(RTLD_DEFAULT, "qsort"));
    places[2] = code_of(fail);
    places[3] = (struct byte_range){(uintptr_t)on_home, (uintptr_t)on_home + PAGE};
    places[4] = (struct byte_range){places[3].start, unwinder.entry_sp + PAGE};
    places[5] = broken_memory(PROT_READ | PROT_WRITE);
    places[6] = broken_memory(PROT_READ | PROT_EXEC);
    size_t frames = 0, cut = 0, walks = strtoul(arguments[0], NULL, 10);
    for (size_t walk = 0; walk < walks; walk++) {
        for (size_t i = 0; walk % 1000 == 0 && i < COUNT_OF(on_home); i++)
            on_home[i] = garbage(), ((uintptr_t *)places[5].start)[i] = garbage();
        ucontext_t context;
        uintptr_t *registers = (uintptr_t *)&context.uc_mcontext;
        for (size_t i = 0; i < 34; i++) registers[i] = garbage();
        stack = unwind_context(&unwinder, &context);
        EXPECT(stack.depth >= 1 && stack.depth <= EBS_MAX_DEPTH);
        frames += stack.depth - 1;
        cut += marker_of(stack) == EBS_FRAME_CUT;
    }
    EXPECT(frames > walks / 4 && cut > walks - walks / 100);
}

int main(int argc, const char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"deep", deep},
                 {"depth-limit", depth_limit},
                 {"coroutines", coroutines},
                 {"no-cfi", no_cfi},
                 {"hidden-frames", hidden_frames},
                 {"reloading", reloading},
                 {"garbage", garbage_never_faults}};
    prepare_main_thread(&unwinder);
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < COUNT_OF(cases); i++) {
        if (strcmp(argv[1], cases[i].name) != 0) continue;
        cases[i].run();
        return 0;
    }
    fail("the name of a case", __LINE__);
}
