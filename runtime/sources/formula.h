/* The formulas of PAPI's derived events. */
#ifndef EBS_FORMULA_H
#define EBS_FORMULA_H

#include <stdbool.h>

/* Finds the factor of each of `count` terms. `kind` is as "DERIVED_ADD", and `postfix` as
 * "N0|N1|4|*|+|". Fails unless the formula is such a sum. */
bool formula_factors(const char *kind, const char *postfix, unsigned count, double *factors);

#endif
