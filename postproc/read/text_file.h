/* The lines of a def or map file. */
#ifndef EBS_TEXT_FILE_H
#define EBS_TEXT_FILE_H

#include <stdbool.h>
#include <stdint.h>

/* Takes one line, unescaped, and may change `value`. Returns false if the line is malformed. */
typedef bool (*line_handler)(const char *key, char *value, void *data);

/* Hands over each line after the first, which must hold `magic` and our version. Says what is
 * wrong with the file or its lines, and returns false if it is of no use at all. */
bool text_file_read(const char *path, const char *magic, line_handler handle, void *data);

/* Cuts the next blank-separated word off `*rest`. Gives "" when there is none. */
char *take_word(char **rest);

/* The same for a number. Returns false unless the word is one, of at most `max`. */
bool take_number(char **rest, unsigned base, uint64_t max, uint64_t *number);

#endif
