/* The input is an environment, a variable a line, and after a form feed a tau.conf. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/settings/launch.h"
#include "runtime/settings/message.h"
#include "runtime/settings/spelling.h"
#include "runtime/trace/format.h"

enum { MAX_VARIABLES = 40 };

static struct settings settings;

static void read_settings(char *const *environment, const uint8_t *file, size_t size) {
    TEXT_BUFFER(problem, MAX_MESSAGE);
    memcpy(settings.file.text, file, size);
    bool valid = config_file_parse(&settings.file, size, &problem) &&
                 settings_read(&settings, environment, &problem);
    assert(valid == (problem.length == 0));
    if (valid && settings.sampling)
        assert(settings.period > 0 && settings.max_depth < EBS_MAX_DEPTH && *settings.source_name);
    if (valid)
        assert(settings_find_misspelt(&settings, environment, &problem) == (problem.length > 0));
}

/* A child must find itself in its parent's run, whatever the launcher's variables hold. */
static void identify(char **environment) {
    static struct launch parent, child;
    const char *directory = environment_value(environment + 1, "PROFILEDIR");
    if (!directory || strlen(directory) > MAX_SETTING_LENGTH) directory = "";
    parent = child = (struct launch){0};
    launch_identify(&parent, environment + 1, directory);
    assert(!strpbrk(parent.run, " /:\n") && *parent.directory == '/');
    TEXT_BUFFER(variable, LAUNCH_TEXT_SIZE);
    launch_export(&parent, environment + 1, &variable);
    environment[0] = variable.bytes;
    launch_identify(&child, environment, directory);
    environment[0] = NULL;
    assert(!strcmp(child.run, parent.run) && !strcmp(child.directory, parent.directory));
    assert(child.leader == parent.leader && child.has_rank == parent.has_rank &&
           child.rank == parent.rank && child.ranks == parent.ranks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > MAX_CONFIG_SIZE) return 0;
    const uint8_t *end = data + size, *file = memchr(data, '\f', size);
    if (!file) file = end;
    /* Each in a block of its own, so that a read past its end is caught. */
    char *environment[MAX_VARIABLES + 2] = {0};
    size_t count = 0;
    for (const uint8_t *line = data, *next; line < file && count < MAX_VARIABLES; line = next + 1) {
        next = memchr(line, '\n', file - line);
        if (!next) next = file;
        environment[++count] = strndup((const char *)line, next - line);
    }
    file += file < end;
    read_settings(environment + 1, file, end - file);
    identify(environment);
    while (count) free(environment[count--]);
    return 0;
}
