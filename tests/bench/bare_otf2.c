/* bare_otf2 OUT EVENTS samples|enter-leave: the floor for ebs2otf. It only writes events. */
#include <otf2/otf2.h>
#include <stdlib.h>
#include <string.h>

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final) {
    (void)data, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

int main(int argc, char **argv) {
    static const OTF2_FlushCallbacks FLUSHING = {.otf2_pre_flush = always_flush};
    if (argc != 4) return EXIT_FAILURE;
    OTF2_Archive *archive = OTF2_Archive_Open(
        argv[1], "bare", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
        OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &FLUSHING, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    bool samples = strcmp(argv[3], "samples") == 0;
    for (uint64_t i = 0, count = strtoull(argv[2], NULL, 10); i < count; i++) {
        if (samples)
            OTF2_EvtWriter_CallingContextSample(writer, NULL, 1000 * i, i % 1024, 10, 0);
        else if (i % 2)
            OTF2_EvtWriter_Enter(writer, NULL, 1000 * (i / 2), i % 1024);
        else
            OTF2_EvtWriter_Leave(writer, NULL, 1000 * (i / 2), i % 1024);
    }
    OTF2_Archive_CloseEvtWriter(archive, writer);
    OTF2_Archive_CloseEvtFiles(archive);
    return OTF2_Archive_Close(archive) == OTF2_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
