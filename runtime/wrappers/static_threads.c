/* Once a static program has pthread_key_create, as we give it, GCC's libraries take it to be
 * threaded, and call these through weak references, which link nothing in. */
#include <pthread.h>

static void *const NEEDED_BY_GCC[] __attribute__((used)) = {
    pthread_cancel,
    pthread_cond_broadcast,
    pthread_cond_destroy,
    pthread_cond_init,
    pthread_cond_signal,
    pthread_detach,
    pthread_getspecific,
    pthread_key_delete,
    pthread_mutex_destroy,
    pthread_mutex_init,
    pthread_mutex_trylock,
    pthread_mutex_unlock,
    pthread_mutexattr_destroy,
    pthread_mutexattr_init,
    pthread_mutexattr_settype,
    pthread_once,
    pthread_rwlock_destroy,
    pthread_rwlock_init,
    pthread_rwlock_tryrdlock,
    pthread_rwlock_trywrlock,
    pthread_rwlock_unlock,
    pthread_self,
};
