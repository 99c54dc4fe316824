#include "postproc/command.h"
#include "postproc/write/dump.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    command_parse(&argc, &argv, "FILE...", "Prints ebstrace.raw, def and map files as text.", NULL);
    if (argc < 2) command_refuse("no file was given");
    bool readable = true;
    for (int i = 1; i < argc; i++) readable &= write_dump(stdout, argv[i]);
    int status = command_finish();
    return readable ? status : EXIT_FAILURE;
}
