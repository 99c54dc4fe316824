/* Small helpers for libdw's debugging information entries. */
#ifndef EBS_SYMBOLS_DIE_H
#define EBS_SYMBOLS_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/* Bounds every walk, since damaged entries can nest without end or refer to themselves. */
enum { MAX_DIE_DEPTH = 200 };

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (bool more = dwarf_child(parent, child) == 0; more;                                        \
         more = dwarf_siblingof(child, child) == 0)

/* Whether a walk that last saw `*last` has moved on. Damaged entries can claim their siblings as
 * children, and a walk that saw those again would take exponential time. */
static inline bool die_is_new(const Dwarf_Die *die, const void **last) {
    if (*last && die->addr <= *last) return false;
    *last = die->addr;
    return true;
}

/* These look also at the entry's origin and declaration. A missing attribute gives NULL or 0. */
static inline const char *die_string(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static inline Dwarf_Word die_number(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

/* Replaces `die` with the entry that its own attribute refers to, if it has that attribute. */
static inline bool die_follow(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, name, &attribute), &target)) return false;
    *die = target;
    return true;
}

#endif
