#include "postproc/read/text_file.h"

#include "postproc/read/input.h"
#include "postproc/support/arrays.h"
#include "postproc/support/messages.h"
#include "runtime/trace/format.h"

#include <string.h>
#include <unistd.h>

enum { MAX_TEXT_BYTES = 64 << 20, MAX_LINE_BYTES = 64 << 10 };

char *take_word(char **rest) {
    char *word = *rest;
    *rest = strchrnul(word, ' ');
    if (**rest) *(*rest)++ = '\0';
    return word;
}

bool take_number(char **rest, unsigned base, uint64_t max, uint64_t *number) {
    return g_ascii_string_to_unsigned(take_word(rest), base, 0, max, number, NULL);
}

static void unescape(char *text) {
    char *out = text = strchrnul(text, '\\');
    for (; *text; text++) {
        bool escaped = *text == '\\' && (text[1] == 'n' || text[1] == '\\');
        text += escaped;
        *out++ = escaped && *text == 'n' ? '\n' : *text;
    }
    *out = '\0';
}

static bool check_first_line(const char *path, char *line, const char *magic) {
    uint64_t version;
    if (strcmp(take_word(&line), magic) != 0 || !take_number(&line, 10, UINT32_MAX, &version)) {
        say("%s: damaged, or not a trace: it does not start with \"%s\"", path, magic);
        return false;
    }
    if (version != EBS_FORMAT_VERSION)
        say("%s: format version %u is not known to this release", path, (unsigned)version);
    return version == EBS_FORMAT_VERSION;
}

static bool handle_line(char *line, size_t length, line_handler handle, void *data) {
    if (length > MAX_LINE_BYTES || strlen(line) != length) return false;
    const char *key = take_word(&line);
    unescape(line);
    return handle(key, line, data);
}

bool text_file_read(const char *path, const char *magic, line_handler handle, void *data) {
    uint64_t size;
    int fd = input_open(path, MAX_TEXT_BYTES, &size);
    if (fd < 0) return false;
    g_autofree char *text = NEW_ARRAY(char, size);
    const char *end = text + input_read(fd, path, text, size, 0);
    close(fd);

    size_t number = 0, first_bad = 0;
    bool crlf = false; /* the file has passed through a tool that converts line ends */
    char *line = text;
    for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
        bool has_cr = newline > line && newline[-1] == '\r';
        if (++number == 1) crlf = has_cr;
        size_t length = newline - line - (crlf && has_cr);
        line[length] = '\0';
        if (number == 1 && !check_first_line(path, line, magic)) return false;
        if (number > 1 && !handle_line(line, length, handle, data) && !first_bad)
            first_bad = number;
    }
    if (first_bad) say("%s: damaged at line %zu; such lines were skipped", path, first_bad);
    if (line < end) say("%s: the file is cut short in line %zu", path, number + 1);
    return number > 0;
}
