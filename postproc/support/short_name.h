/* Shorter forms of a function's name. */
#ifndef EBS_SHORT_NAME_H
#define EBS_SHORT_NAME_H

#include <glib.h>

/* Each leaves out what the one before does. */
enum name_form {
    NAME_WHOLE,         /* ns::Grid<double, 3>::relax(int) const */
    NAME_NO_TEMPLATES,  /* ns::Grid<>::relax(int) const */
    NAME_NO_PARAMETERS, /* ns::Grid<>::relax */
    NAME_NO_NAMESPACES, /* Grid<>::relax */
    NAME_ALONE,         /* relax */
};

/* A name whose brackets do not pair, as in another language, is appended whole. */
void append_name_form(GString *out, const char *name, enum name_form form);

#endif
