/* load ROUNDS MILLISECONDS LIBRARY...: runs each library in turn. */
#include "tests/hazards/plugins.h"

int main(int argc, char **argv) {
    void *first = NULL;
    int elsewhere = 0;
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        for (int i = 3; i < argc; i++) {
            void *address = run_plugin(argv[i], strtod(argv[2], NULL));
            if (!first) first = address;
            elsewhere += address != first;
        }
    }
    fprintf(stderr, elsewhere ? "at several addresses\n" : "");
    puts("done");
}
