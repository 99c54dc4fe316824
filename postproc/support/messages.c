#include "postproc/support/messages.h"

#include "postproc/support/text.h"

#include <stdio.h>
#include <unistd.h>

enum { MAX_ALIKE = 20, LEADER_FIRST_US = 3000000 };

static GRecMutex lock;
static void (*failure_hook)(void *data);
static void *failure_data;
static void (*end_others)(void);
static bool follows, on_own_share, status_shown;

void show_status(const char *text) {
    g_rec_mutex_lock(&lock);
    if (text || status_shown) fprintf(stderr, "\r%s\033[K", text ? text : "");
    status_shown = text;
    g_rec_mutex_unlock(&lock);
}

void messages_join(bool leads, void (*end_all)(void)) {
    follows = !leads;
    end_others = end_all;
}

void messages_are_own(bool own) { on_own_share = own; }

static void print(const char *message) {
    g_autoptr(GString) line = g_string_new(NULL);
    append_text(line, message, "");
    show_status(NULL);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), line->str);
}

void say(const char *format, ...) {
    static GHashTable *said, *count_of_format;
    if (follows && !on_own_share) return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_rec_mutex_lock(&lock);
    if (!said) {
        said = g_hash_table_new(g_str_hash, g_str_equal);
        count_of_format = g_hash_table_new(NULL, NULL);
    }
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(count_of_format, format));
    if (count <= MAX_ALIKE && !g_hash_table_contains(said, message)) {
        print(count < MAX_ALIKE ? message : "further messages of this kind are left out");
        g_hash_table_add(said, g_steal_pointer(&message));
        g_hash_table_insert(count_of_format, (char *)format, GUINT_TO_POINTER(count + 1));
    }
    g_rec_mutex_unlock(&lock);
}

void fail(const char *format, ...) {
    g_rec_mutex_lock(&lock); /* never released: the first failure is the only one told */
    char message[8192];      /* the cause may be a lack of memory */
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* If the leader has the same failure, it ends this process meanwhile. */
    if (follows && !on_own_share) g_usleep(LEADER_FIRST_US);
    print(message);

    void (*hook)(void *data) = failure_hook;
    failure_hook = NULL;
    if (hook) hook(failure_data);
    if (end_others) end_others();
    _exit(1); /* other threads may be using what exit handlers would free */
}

void on_failure(void (*clean_up)(void *data), void *data) {
    failure_hook = clean_up;
    failure_data = data;
}
