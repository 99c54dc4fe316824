#include "runtime/process/environment.h"

#include <string.h>
#include <unistd.h>

#include "runtime/process/process.h"
#include "runtime/process/thread.h"
#include "runtime/system/library.h"

static char launch_variable[LAUNCH_TEXT_SIZE];

static void describe_launch(void *unused) {
    (void)unused;
    TEXT_BUFFER(variable, LAUNCH_TEXT_SIZE);
    launch_export(&process.launch, environ, &variable);
    if (memcmp(launch_variable, variable.bytes, variable.length + 1) != 0)
        memcpy(launch_variable, variable.bytes, variable.length + 1);
}

void environment_update(void) {
    if (process.source) run_on_runtime_stack(current_thread, describe_launch, NULL);
}

/* Like putenv(), of which shells have their own that is not ready before main(). */
void environment_export(const char *prefix, char *variable) {
    size_t count = 0;
    for (; environ && environ[count]; count++) {
        if (!after_prefix(environ[count], prefix)) continue;
        environ[count] = variable;
        return;
    }
    char **longer = map_anonymous((count + 2) * sizeof *longer);
    if (!longer) return;
    if (count) memcpy(longer, environ, count * sizeof *longer);
    longer[count] = variable;
    environ = longer;
}

void environment_export_run(void) {
    static char config_variable[sizeof CONFIG_VARIABLE + PATH_MAX];
    describe_launch(NULL);
    environment_export(LAUNCH_VARIABLE "=", launch_variable);
    if (!*process.settings.file.path) return;
    struct text variable = text_in(config_variable, sizeof config_variable);
    text_add(&variable, CONFIG_VARIABLE "=%s", process.settings.file.path);
    environment_export(CONFIG_VARIABLE "=", config_variable);
}

void environment_offer_nvtx(void) {
    static char variable[] = NVTX_VARIABLE "=" NVTX_LIBRARY;
    bool is_shared = library_symbol(NULL, "InitializeInjectionNvtx2");
    if (is_shared && !environment_value(environ, NVTX_VARIABLE))
        environment_export(NVTX_VARIABLE "=", variable);
}
