#include "tests/unwind/support.h"

#include <sys/auxv.h>

#include "runtime/system/system.h"
#include "runtime/trace/process_files.h"

enum { STACK_SIZE = 8 << 20 };

extern void *__libc_stack_end;

char map_lines[1 << 16];
static struct text map = {map_lines, 0, sizeof map_lines};

/* Takes the place of the runtime's, which writes files. */
bool process_files_append(const char *kind, const struct text *lines) {
    (void)kind;
    text_add(&map, "%s", lines->bytes);
    return true;
}

void prepare_main_thread(struct unwinder *unwinder) {
    system_page_size = getauxval(AT_PAGESZ);
    unwinder->entry_sp = (uintptr_t)__libc_stack_end;
    unwinder->home = home_stack_at(unwinder->entry_sp, STACK_SIZE, true);
}

void prepare_thread(struct unwinder *unwinder, void *frame_address) {
    unwinder->entry_sp = 0;
    unwinder->home = home_stack_at((uintptr_t)frame_address, STACK_SIZE, false);
}
