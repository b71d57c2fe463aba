// All the images of a run, and the file of pieces that they live in.
//
// Their journals are read as they grow. What they name can be looked up only when the kernel's records, which
// lag behind, have reached the same time.
#pragma once

#include "collect/translator/image.h"

typedef struct {
    Directory *directory;
    int fd;
    uint32_t piece_count;
    Processes *processes; // for the caller to set before any process runs
    GPtrArray *all;       // of Image, in the order of their numbers
    GHashTable *by_pid;   // as of `caught_up_ns`
    GArray *awaited;
    bool is_closed; // no more images are looked for
    bool is_taken[PIECES_MAX];
    uint64_t read_ns, caught_up_ns, held_ns;
} Images;

// Fills in the directory. The file stays open for as long as Sonde runs.
Images *images_new(Directory *directory, GError **error);
void images_free(Images *images);

// Finds new images and threads, and reads the journals.
void images_read(Images *images);

// Call this before the converter takes each record, and with none when time passes.
void images_catch_up(Images *images, uint64_t time_ns, const PerfRecord *record);

// The process as the converter knows it; NULL if it is not recorded.
Process *images_process(Images *images, uint32_t pid);

// Whether it has ended, and so long ago that no record or child can still need it.
bool images_is_over(const Images *images, Image *image);
// Frees it and its pieces.
void images_remove(Images *images, Image *image);
