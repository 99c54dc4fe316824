#include "runtime/settings/config_file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/system/files.h"
#include "runtime/system/system.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static char *skip_blanks(char *at) {
    for (;;) {
        const char *rest = after_prefix(at, NO_BREAK_SPACE);
        if (!rest) rest = after_prefix(at, BYTE_ORDER_MARK);
        if (!rest && *at != ' ' && *at != '\t') return at;
        at += rest ? rest - at : 1;
    }
}

static bool is_end_of_line(char *at) { return !*(at = skip_blanks(at)) || *at == '#'; }

/* Ends the value with a NUL. Returns its start, or NULL if its quotes are wrong. */
static char *cut_value(char *at) {
    static const char *const quotes[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        if (!after_prefix(at, quotes[i][0])) continue;
        at += strlen(quotes[i][0]);
        char *end = strstr(at, quotes[i][1]);
        if (!end || !is_end_of_line(end + strlen(quotes[i][1]))) return NULL;
        *end = 0;
        return at;
    }
    char *end = at;
    while (*end && !((end == at || skip_blanks(end) != end) && is_end_of_line(end)))
        end = skip_blanks(end) + 1;
    *end = 0;
    return at;
}

/* Rewrites the line as "KEY=value". Returns its start, or NULL if it is nothing of the kind. */
static char *make_entry(char *key) {
    if (after_prefix(key, "export ")) key = skip_blanks(key + strlen("export "));
    char *end = key;
    for (; *end == '_' || (*end >= '0' && *end <= '9') ||
           ((*end | ' ') >= 'a' && (*end | ' ') <= 'z');
         end++)
        if (*end >= 'a') *end -= 'a' - 'A';
    char *sign = skip_blanks(end);
    char *value = end > key && *sign == '=' ? cut_value(skip_blanks(sign + 1)) : NULL;
    if (!value) return NULL;
    *end = '=';
    memmove(end + 1, value, strlen(value) + 1);
    return key;
}

static const char *fault_of(const char *entry) {
    if (!entry)
        return "expected KEY=VALUE, with any quotes closed, or a comment that starts with #";
    const char *path = after_prefix(entry, "PROFILEDIR=");
    return path && (strchr(path, '$') || after_prefix(path, "~/"))
               ? "$ and ~ are not expanded here; write the path out, or set PROFILEDIR in the shell"
               : NULL;
}

/* Windows tools write UTF-16. */
static size_t convert_to_utf8(char *text, size_t size) {
    static char wide[MAX_CONFIG_SIZE];
    if (!after_prefix(text, "\xff\xfe") && !after_prefix(text, "\xfe\xff")) return size;
    char *from = memcpy(wide, text, size), *to = text;
    size_t left = size, room = MAX_CONFIG_SIZE;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1) return size;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (left && room) *to++ = 0; /* what could not be converted is no text */
    return to - text;
}

bool config_file_parse(struct config_file *file, size_t size, struct text *problem) {
    file->text[size] = 0;
    size = convert_to_utf8(file->text, size);
    file->text[size] = 0;
    file->entries[0] = NULL;
    if (strlen(file->text) < size) {
        text_add(problem, "%s is not a text file", file->path);
        return false;
    }
    unsigned number = 0, count = 0;
    for (char *line = file->text, *next; *line; line = next) {
        char *end = line + strcspn(line, "\r\n\x1a");
        next = end + (after_prefix(end, "\r\n") ? 2 : *end != 0);
        *end = 0;
        number++;
        if (is_end_of_line(line)) continue;
        char *entry = count < MAX_CONFIG_ENTRIES ? make_entry(skip_blanks(line)) : NULL;
        const char *fault =
            count < MAX_CONFIG_ENTRIES ? fault_of(entry) : "there are too many settings";
        if (fault) {
            text_add(problem, "%s, line %u: %s", file->path, number, fault);
            file->entries[0] = NULL;
            return false;
        }
        memmove(file->entries + 1, file->entries, ++count * sizeof entry);
        file->entries[0] = entry;
    }
    return true;
}

static long read_whole(struct config_file *file, const char *path) {
    long descriptor = file_open(path, O_RDONLY | O_NONBLOCK), size = 0, got = 0;
    if (descriptor < 0) return descriptor;
    while ((got = SYS(read, descriptor, file->text + size, sizeof file->text - size)) > 0)
        size += got;
    SYS(close, descriptor);
    return got < 0 ? got : size;
}

bool config_file_read(struct config_file *file, const char *named, const char *executable,
                      struct text *problem) {
    bool is_named = named && *named;
    TEXT_BUFFER(path, PATH_MAX);
    text_add(&path, "%s", is_named ? named : "tau.conf");
    long size = read_whole(file, path.bytes);
    if (!is_named && size < 0 && executable && strrchr(executable, '/')) {
        path = text_in(path.bytes, path.capacity);
        text_add(&path, "%s", executable);
        path.length = min_u64(path.length, strrchr(executable, '/') - executable);
        text_add(&path, "/tau.conf");
        size = read_whole(file, path.bytes);
    }
    if (!is_named && size < 0) return true;
    if (size < 0 || !realpath(path.bytes, file->path)) {
        text_add(problem, "cannot read " CONFIG_VARIABLE "=%s: %s", path.bytes,
                 error_text(size < 0 ? size : -errno));
        return false;
    }
    if (size <= MAX_CONFIG_SIZE) return config_file_parse(file, size, problem);
    text_add(problem, "%s is larger than %u bytes", file->path, MAX_CONFIG_SIZE);
    return false;
}
