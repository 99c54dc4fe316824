/* A library with RUNPATH=$ORIGIN/plugins, which opens a plug-in by its bare name. */
#include "tests/hazards/plugins.h"

void plugin_run(double ms) { run_plugin("libbare.so", ms); }
