/* The numbering that an archive's events and global definitions share. Location N is the
 * profile's thread N, region N its function N, and calling context N the tree's node N. */
#ifndef EBS_OTF2_DEFINITIONS_H
#define EBS_OTF2_DEFINITIONS_H

#include "postproc/tree/call_tree.h"
#include "postproc/write/otf2.h"

#include <otf2/otf2.h>

enum { INTERRUPT_GENERATOR = 0 };

struct location_summary {
    uint64_t events, first_us, last_us;
    OTF2_LocationGroupRef group; /* these two are set as a thread is defined */
    OTF2_SystemTreeNodeRef host;
};

struct gpu_location {
    struct location_summary summary;
    uint32_t device, stream, lane;
    bool counts_stalls;
};

struct otf2_layout {
    const struct profile *profile;
    enum otf2_style style;
    struct call_tree tree; /* for OTF2_ENTER_LEAVE, its labels are regions */
    OTF2_RegionRef root_region;
    struct location_summary *locations; /* for the events' writer to fill */
    struct gpu_profile *gpu;            /* or NULL */
    GArray *gpu_locations;
    struct acc_profile *acc; /* or NULL */
    struct acc_layout *acc_layout;

    struct string_table strings;
    struct trie sources;  /* node N + 1 is source location N: a file's string, and a line */
    struct trie contexts; /* a label for each pair of region and node in `sources` */
};

void otf2_layout_init(struct otf2_layout *layout, const struct profile *profile,
                      const struct place_rules *rules, enum otf2_style style);
void otf2_layout_clear(struct otf2_layout *layout);

/* The size of chunk that the largest definition needs. */
uint64_t otf2_definition_chunk(const struct otf2_layout *layout);

struct definitions {
    OTF2_GlobalDefWriter *writer;
    struct otf2_layout *layout;
    uint32_t strings_written;
};

/* Defines the string if it is new, as it must be before any definition that refers to it. */
OTF2_StringRef otf2_string(struct definitions *out, const char *content);

void otf2_write_definitions(OTF2_GlobalDefWriter *writer, struct otf2_layout *layout);

#endif
