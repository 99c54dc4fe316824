#include "postproc/report/output.h"

#include "postproc/support/messages.h"
#include "postproc/support/text.h"
#include "postproc/team/team.h"
#include "postproc/write/results.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void fail_to_write(const struct output *output) {
    fail("cannot write %s: %s", output->path, g_strerror(errno));
}

static void discard(void *partial) { unlink(partial); }

/* `earlier` is NULL for a new file. */
static FILE *open_aside(struct output *output, const struct stat *earlier) {
    if (earlier && access(output->path, W_OK) != 0) return NULL;
    catch_interruptions();
    output->partial = g_strconcat(output->path, ".partial-XXXXXX", NULL);
    int fd = g_mkstemp_full(output->partial, O_WRONLY | O_CLOEXEC,
                            earlier ? earlier->st_mode & 0777 : 0666);
    if (fd < 0) return NULL;
    on_failure(discard, output->partial);
    return fdopen(fd, "w");
}

void output_open(struct output *output, const char *path) {
    *output = (struct output){.file = stdout};
    if (!team_leads()) path = "/dev/null";
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) return;
    struct stat status;
    bool exists = stat(path, &status) == 0, special = exists && !S_ISREG(status.st_mode);
    g_autofree char *target = special ? NULL : realpath(path, NULL); /* a link stays one */
    output->path = g_strdup(target ? target : path);
    if (g_regex_match_simple("^ebstrace\\.(raw|def|map)\\.", base_name(output->path), G_REGEX_RAW,
                             0))
        fail("cannot write %s: it is the name of a trace file", path);
    output->file = special ? fopen(path, "we") : open_aside(output, exists ? &status : NULL);
    if (!output->file) fail_to_write(output);
}

void output_close(struct output *output) {
    if (!output->path) return;
    if (fflush(output->file) != 0 || ferror(output->file) || fclose(output->file) != 0 ||
        (output->partial && rename(output->partial, output->path) != 0))
        fail_to_write(output);
    on_failure(NULL, NULL);
    g_free(output->path);
    g_free(output->partial);
}
