#include "postproc/report/formats/formats.h"
#include "postproc/support/arrays.h"
#include "postproc/tree/call_tree.h"

#include <inttypes.h>

static void name_frame(GString *text, const struct frame *frame G_GNUC_UNUSED,
                       const struct function *function, const void *data G_GNUC_UNUSED) {
    if (function->mark != MARK_LIMITED) append_text(text, function->name, ";");
}

void write_folded(FILE *out, const struct profile *profile) {
    struct call_tree tree;
    call_tree_by_text(&tree, profile, &(struct tree_naming){.name = name_frame});
    g_autofree uint64_t *weights = call_tree_self_weights(&tree, profile);
    g_autofree size_t *path_lengths = NEW_ARRAY(size_t, tree.count);
    g_autoptr(GString) path = g_string_new(NULL);
    for (uint32_t i = 1; i < tree.count; i++) {
        g_string_truncate(path, path_lengths[tree.nodes[i].parent]);
        if (path->len) g_string_append_c(path, ';');
        path_lengths[i] = g_string_append(path, call_tree_text(&tree, i))->len;
        uint64_t weight = profile_units(profile, weights[i]);
        if (weight) fprintf(out, "%s %" PRIu64 "\n", path->str, weight);
    }
    call_tree_clear(&tree);
}
