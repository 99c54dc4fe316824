#include "postproc/team/team.h"

#include "postproc/support/messages.h"
#include "postproc/team/launcher.h"
#include "postproc/team/transport.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

static const struct transport *transport;
static int member, size = 1, whole_size;

unsigned team_size(void) { return size; }

unsigned team_member(void) { return member; }

/* Returns why it cannot, or NULL. */
static const char *load_transport(void) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "/");
    g_autofree char *path = g_build_filename(folder, MPI_PLUGIN_FROM_BINDIR, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) return "ebs was built without MPI";
    void *plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL); /* MPI's own plug-ins need its names */
    transport = plugin ? dlsym(plugin, TRANSPORT_SYMBOL) : NULL;
    return transport ? NULL : dlerror();
}

static const char *start_transport(void) {
    sigset_t all, before; /* MPI's threads must leave interruptions to ours */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    transport->start(&member, &size);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (size > 1) return NULL;
    transport->finish();
    return "the launcher does not belong to the MPI that ebs was built with";
}

void team_join(void) {
    static bool tried;
    struct launched_task task = launched_task();
    if (tried || task.count == 1) return;
    tried = true;
    const char *obstacle = task.has_mpi ? load_transport() : "they were started without MPI";
    if (transport) obstacle = start_transport();
    if (transport && !obstacle) {
        messages_join(team_leads(), transport->abort);
        return;
    }
    if (task.number) exit(EXIT_SUCCESS);
    if (task.count) say("the first of %u tasks does all the work: %s", task.count, obstacle);
}

void team_dissolve(void) {
    if (size == 1) return;
    team_wait();
    messages_join(true, NULL);
    if (!team_leads()) on_failure(NULL, NULL);
    transport->finish();
    if (!team_leads()) _Exit(EXIT_SUCCESS);
    size = 1;
}

void team_step_aside(void) {
    whole_size = size;
    size = 1;
}

void team_step_back(void) { size = whole_size; }

void team_sum(void *words, size_t bytes) {
    g_assert(bytes % sizeof(uint64_t) == 0);
    if (size > 1) transport->sum(words, bytes / sizeof(uint64_t));
}

void team_wait(void) { team_sum(&(uint64_t){0}, sizeof(uint64_t)); }

static size_t bytes_in(GArray *array) {
    return (size_t)array->len * g_array_get_element_size(array);
}

void team_broadcast(GArray *array, unsigned from) {
    if (size == 1) return;
    unsigned length = array->len;
    transport->broadcast(&length, sizeof length, (int)from);
    g_array_set_size(array, length);
    transport->broadcast(array->data, bytes_in(array), (int)from);
}

void team_pass(GArray *array, unsigned from, unsigned to) {
    unsigned length = array->len;
    if (from == to) return;
    if (team_member() == from) {
        transport->send(&length, sizeof length, (int)to);
        transport->send(array->data, bytes_in(array), (int)to);
    } else if (team_member() == to) {
        transport->receive(&length, sizeof length, (int)from);
        g_array_set_size(array, length);
        transport->receive(array->data, bytes_in(array), (int)from);
    }
}

bool team_agrees(const char *text) {
    g_autoptr(GArray) leaders = g_array_new(TRUE, FALSE, 1);
    team_broadcast(g_array_append_vals(leaders, text, strlen(text)), 0);
    return strcmp(leaders->data, text) == 0;
}

static GArray *copy_nodes(GArray *nodes, const struct trie *trie) {
    return g_array_append_vals(g_array_set_size(nodes, 0), trie->nodes, trie->count);
}

static void add_nodes(struct trie *trie, const GArray *nodes) {
    g_free(trie_add_all(trie, (const struct trie_node *)nodes->data, nodes->len));
}

/* Up a binomial tree, so that no member merges more than a logarithm of them. */
void team_unite(struct trie *trie) {
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(struct trie_node));
    for (int step = 1; step < size; step *= 2) {
        if (member & step) {
            team_pass(copy_nodes(nodes, trie), member, member - step);
            break;
        }
        if (member + step >= size) continue;
        team_pass(nodes, member + step, member);
        add_nodes(trie, nodes);
    }
    team_broadcast(copy_nodes(nodes, trie), 0);
    if (team_leads()) return;
    trie_clear(trie);
    trie_init(trie);
    add_nodes(trie, nodes);
}

void team_share_archive(void *archive) { transport->share_archive(archive); }
