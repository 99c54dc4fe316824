#include "postproc/symbols/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>
#include <string.h>

/* The demangler's stack grows with the name. Its own limit, 1,024 bytes, is too low for template
 * libraries such as Kokkos. */
enum { MAX_MANGLED_LENGTH = 16384 };

bool symbol_is_openmp_body(const char *symbol) {
    static const char *const marks[] = {
        "._omp_fn.", "._omp_cpyfn.", ".omp_outlined", ".omp_task_", ".omp.reduction", ".DIR.OMP.",
    };
    const char *suffix = strchr(symbol, '.');
    for (size_t i = 0; suffix && i < G_N_ELEMENTS(marks); i++)
        if (strstr(suffix, marks[i])) return true;
    return false;
}

size_t symbol_stem_length(const char *symbol) {
    /* Here a dot is part of the name: Go's, and gfortran's between a module and its submodule. */
    static const char *const suffixes[] = {
        "isra",      "constprop",   "part",  "cold",      "lto_priv", "localalias",
        "llvm",      "__uniq",      "_omp_", "omp_",      "omp.",     "DIR.OMP",
        "extracted", "specialized", "clone", "simdclone", "_loopfn",  "resolver",
        "default",   "arch_",       "avx",   "sse",
    };
    size_t length = strcspn(symbol, "@");
    if (symbol_is_mangled(symbol)) return strcspn(symbol, ".@");
    const char *procedure = strstr(symbol, "_MOD_");
    for (const char *dot = procedure ? procedure : symbol;
         (dot = strchr(dot, '.')) && dot < symbol + length; dot++) {
        if (g_ascii_isdigit(dot[1])) return dot - symbol;
        for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
            if (strncmp(dot + 1, suffixes[i], strlen(suffixes[i])) == 0) return dot - symbol;
    }
    return length;
}

static void append_piece(const char *piece, size_t length, void *name) {
    g_string_append_len(name, piece, (gssize)length);
}

static void shorten(GString *name, size_t start) {
    static const char string[] =
        "__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
    for (const char *found; (found = strstr(name->str + start, string));) {
        gssize at = found - name->str;
        bool spaced = g_str_has_prefix(found + strlen(string), " >");
        g_string_insert(g_string_erase(name, at, (gssize)strlen(string) + spaced), at, "string");
    }
    for (const char *tag, *end; (tag = strstr(name->str + start, "[abi:"));) {
        if (!(end = strchr(tag, ']'))) break;
        g_string_erase(name, tag - name->str, end + 1 - tag);
    }
}

static bool demangle_cxx(GString *name, const char *stem) {
    if (!symbol_is_mangled(stem) || strlen(stem) > MAX_MANGLED_LENGTH) return false;
    size_t start = name->len;
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
    if (!cplus_demangle_v3_callback(stem, options, append_piece, name)) {
        g_string_truncate(name, start);
        return false;
    }
    shorten(name, start);
    return true;
}

static bool demangle_module_procedure(GString *name, const char *stem, const char *prefix,
                                      const char *separator, const char *suffix) {
    if (!g_str_has_prefix(stem, prefix) || !g_str_has_suffix(stem, suffix)) return false;
    const char *module = stem + strlen(prefix), *module_end = strstr(module, separator);
    if (!module_end || !g_ascii_islower(*module)) return false;
    const char *procedure = module_end + strlen(separator);
    if (strlen(procedure) <= strlen(suffix)) return false;
    g_string_append_printf(name, "%.*s::%.*s", (int)(module_end - module), module,
                           (int)(strlen(procedure) - strlen(suffix)), procedure);
    return true;
}

void demangle(GString *name, const char *symbol) {
    size_t length = symbol_stem_length(symbol);
    if (length == 0) { /* such as .omp_outlined., which does not name its function */
        g_string_append(name, symbol);
        return;
    }
    g_autofree char *stem = g_strndup(symbol, length);
    if (!demangle_cxx(name, stem) && !demangle_module_procedure(name, stem, "__", "_MOD_", "") &&
        !demangle_module_procedure(name, stem, "", "_mp_", "_"))
        g_string_append(name, stem);
    if (symbol_is_openmp_body(symbol)) g_string_append(name, OPENMP_MARK);
}
