/* call_on_stack(). Its CFI lets a debugger follow the call back to the first stack. */
#include "runtime/system/system.h"

#define FUNCTION(name, body)                                                                       \
    __asm__(".pushsection .text\n.p2align 4\n.globl " name "\n.hidden " name "\n.type " name       \
            ", %function\n" name ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " name            \
            ", .-" name "\n.popsection")

#ifdef __x86_64__
FUNCTION("call_on_stack", "push %rbp\n"
                          ".cfi_def_cfa_offset 16\n"
                          ".cfi_offset %rbp, -16\n"
                          "mov %rsp, %rbp\n"
                          ".cfi_def_cfa_register %rbp\n"
                          "mov %rdx, %rsp\n"
                          "call *%rsi\n"
                          "leave\n"
                          ".cfi_def_cfa %rsp, 8\n"
                          "ret\n");
#else
FUNCTION("call_on_stack", "stp x29, x30, [sp, -16]!\n"
                          ".cfi_def_cfa_offset 16\n"
                          ".cfi_offset x29, -16\n"
                          ".cfi_offset x30, -8\n"
                          "mov x29, sp\n"
                          ".cfi_def_cfa_register x29\n"
                          "mov sp, x2\n"
                          "blr x1\n"
                          "mov sp, x29\n"
                          "ldp x29, x30, [sp], 16\n"
                          ".cfi_def_cfa sp, 0\n"
                          ".cfi_restore x29\n"
                          ".cfi_restore x30\n"
                          "ret\n");
#endif
