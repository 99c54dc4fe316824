#include "runtime/sources/formula.h"

#include <string.h>

#include "runtime/sources/papi.h"
#include "runtime/system/text.h"

/* A constant, or else a sum of terms. */
struct operand {
    double constant, factors[MAX_EVENT_TERMS];
    bool is_constant;
};

static bool combine(struct operand *left, struct operand right, char operation) {
    if (operation == '+' || operation == '-') {
        double sign = operation == '+' ? 1 : -1;
        left->constant += sign * right.constant;
        for (unsigned i = 0; i < MAX_EVENT_TERMS; i++) left->factors[i] += sign * right.factors[i];
        return left->is_constant == right.is_constant;
    }
    if (operation == '*' && left->is_constant) {
        struct operand constant = *left;
        *left = right;
        right = constant;
    }
    if (!right.is_constant || (operation == '/' && right.constant == 0)) return false;
    double scale = operation == '*' ? right.constant : 1 / right.constant;
    left->constant *= scale;
    for (unsigned i = 0; i < MAX_EVENT_TERMS; i++) left->factors[i] *= scale;
    return true;
}

static bool evaluate(const char *at, unsigned count, double *factors) {
    struct operand stack[2 * MAX_EVENT_TERMS];
    size_t depth = 0;
    while (*(at += strspn(at, "| "))) {
        if (strchr("+-*/", *at)) {
            if (depth < 2 || !combine(&stack[depth - 2], stack[depth - 1], *at++)) return false;
            depth--;
            continue;
        }
        bool is_term = *at == 'N';
        uint64_t number = 0;
        at += is_term;
        if (depth == COUNT_OF(stack) || !parse_number(&at, 10, &number) ||
            (is_term && number >= count))
            return false;
        stack[depth] =
            (struct operand){.constant = is_term ? 0 : (double)number, .is_constant = !is_term};
        if (is_term) stack[depth].factors[number] = 1;
        depth++;
    }
    if (depth != 1) return false;
    memcpy(factors, stack->factors, count * sizeof *factors);
    return true;
}

bool formula_factors(const char *kind, const char *postfix, unsigned count, double *factors) {
    if (!strcmp(kind, "DERIVED_POSTFIX") || !strcmp(kind, "DERIVED_INFIX"))
        return evaluate(postfix, count, factors);
    bool adds = !strcmp(kind, "DERIVED_ADD"), subtracts = !strcmp(kind, "DERIVED_SUB");
    for (unsigned i = 0; i < count; i++) factors[i] = i && subtracts ? -1 : 1;
    return adds || subtracts || count == 1;
}
