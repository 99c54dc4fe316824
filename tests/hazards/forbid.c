/* forbid perf|fallocate|clone COMMAND...: runs a command under a seccomp filter, as containers do.
 * Without fallocate, traces are written as on a network file system. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/hazards/work.h"

int main(int argc, char **argv) {
    unsigned call = SYS_perf_event_open, error = EPERM;
    CASE("fallocate") call = SYS_fallocate, error = EOPNOTSUPP;
    CASE("clone") call = SYS_clone, error = EAGAIN;
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    CHECK(execvp(argv[2], argv + 2) == 0);
}
