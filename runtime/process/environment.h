/* What the runtime adds to the program's environment. */
#ifndef EBS_ENVIRONMENT_H
#define EBS_ENVIRONMENT_H

/* The loader knows us by this name; in a child without us, NVTX finds none and does nothing. */
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"
#define NVTX_LIBRARY "libebs.so.0"

/* Puts `variable`, which must last, into the environment. `prefix` is its "NAME=". */
void environment_export(const char *prefix, char *variable);

/* Makes children belong to our run, and read our tau.conf wherever they start. */
void environment_export_run(void);

/* Call before starting another program, as MPI_Init may have changed the environment. */
void environment_update(void);

/* Has NVTX load the runtime, unless the user has named another library for it. */
void environment_offer_nvtx(void);

#endif
