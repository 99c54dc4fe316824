#include "runtime/gpu/cuda/cubins.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/system/files.h"
#include "runtime/system/system.h"

static const uint64_t GRACE_NS = (uint64_t)5 * NS_PER_S;

/* One load. CUPTI lends us the bytes only while it calls. */
static struct cubin {
    struct cubin *next;
    uint64_t digest, unloaded_ns;
    uint32_t module;
    size_t size;
    uint8_t bytes[];
} * cubins;

/* Several times faster than CUPTI's own, and twice as wide. */
void cubin_digest(const void *bytes, size_t size, uint64_t *digest) {
    enum { LANES = 4 };
    uint64_t lanes[LANES] = {size}, words[LANES];
    for (size_t done = 0; done < size; done += sizeof words) {
        if (size - done >= sizeof words)
            memcpy(words, (const char *)bytes + done, sizeof words);
        else
            memcpy(memset(words, 0, sizeof words), (const char *)bytes + done, size - done);
        for (int i = 0; i < LANES; i++) {
            lanes[i] = (lanes[i] ^ words[i]) * 0x9e3779b97f4a7c15U;
            lanes[i] ^= lanes[i] >> 32;
        }
    }
    *digest = 0;
    for (int i = 0; i < LANES; i++) *digest = mix_bits(*digest ^ lanes[i]);
}

void cubins_load(uint32_t module, const void *bytes, size_t size) {
    struct cubin *cubin = bytes ? malloc(sizeof *cubin + size) : NULL;
    if (!cubin) return;
    *cubin = (struct cubin){.module = module, .size = size};
    cubin_digest(memcpy(cubin->bytes, bytes, size), size, &cubin->digest);
    gpu_file_lock();
    cubin->next = cubins;
    cubins = cubin;
    gpu_file_unlock();
}

void cubins_unload(uint32_t module) {
    gpu_file_lock();
    struct cubin *cubin = cubins;
    while (cubin && (cubin->module != module || cubin->unloaded_ns)) cubin = cubin->next;
    if (cubin) cubin->unloaded_ns = monotonic_ns();
    gpu_file_unlock();
}

static void forget(struct cubin **link) {
    struct cubin *cubin = *link;
    *link = cubin->next;
    free(cubin);
}

void cubins_expire(void) {
    gpu_file_lock();
    uint64_t now = monotonic_ns();
    for (struct cubin **link = &cubins; *link;) {
        if ((*link)->unloaded_ns && now - (*link)->unloaded_ns > GRACE_NS)
            forget(link);
        else
            link = &(*link)->next;
    }
    gpu_file_unlock();
}

/* Ranks share the file, so it appears whole or not at all. */
static void write_cubin(const struct cubin *cubin) {
    TEXT_BUFFER(path, PATH_MAX);
    TEXT_BUFFER(partial, PATH_MAX);
    text_add(&path, "%s/" EBS_CUBIN_PREFIX "%lx", host->launch->directory, cubin->digest);
    if (access(path.bytes, F_OK) == 0) return;
    host->path(&partial, "partial", EBS_GPU_THREAD);
    long result = file_open(partial.bytes, O_WRONLY | O_CREAT | O_EXCL);
    if (result >= 0) {
        SYS(close, result);
        result = file_put(partial.bytes, cubin->bytes, cubin->size, 0);
        if (result == 0 && rename(partial.bytes, path.bytes) != 0) result = -errno;
        if (result < 0) unlink(partial.bytes);
    }
    if (result < 0) host->complain(result);
}

void cubins_save(uint64_t digest) {
    for (struct cubin **link = &cubins; *link;) {
        if ((*link)->digest == digest) {
            write_cubin(*link);
            forget(link);
        } else {
            link = &(*link)->next;
        }
    }
}
