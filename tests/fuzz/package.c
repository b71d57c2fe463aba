#include "fuzz.h"

#include "recording/package.h"
#include "recording/parts.h"

#include <fcntl.h>

enum { BLOCK_BYTES = 512, CHECKSUM_AT = 148, CHECKSUM_BYTES = 8, MAGIC_AT = 257 };

// Mutations would otherwise end at a header's checksum.
static void mend_checksums(uint8_t *bytes, size_t size)
{
    for (uint8_t *block = bytes; block + BLOCK_BYTES <= bytes + size; block += BLOCK_BYTES) {
        if (block[MAGIC_AT] != 'u')
            continue;
        memset(block + CHECKSUM_AT, ' ', CHECKSUM_BYTES);
        unsigned sum = 0;
        for (size_t i = 0; i < BLOCK_BYTES; i++)
            sum += block[i];
        g_snprintf((char *)block + CHECKSUM_AT, CHECKSUM_BYTES, "%06o", sum);
    }
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(GByteArray) mended = g_byte_array_append(g_byte_array_sized_new(1), bytes, (guint)size);
    mend_checksums(mended->data, size);
    const char *path = fuzz_file(mended->data, size);

    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GArray) members = tar_list(fd, path, NULL);
    for (guint i = 0; members && i < members->len; i++) {
        const TarMember *member = &g_array_index(members, TarMember, i);
        g_assert_true(member->bytes.offset <= size && member->bytes.size <= size - member->bytes.offset);
        g_autofree char *enclosed = g_strconcat("/", member->path, "/", NULL);
        g_assert_true(*member->path != '/' && !strstr(enclosed, "/../"));
    }

    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = tar_is_archive(path) ? recording_open(path, &error) : NULL;
    g_assert_true(!tar_is_archive(path) || !recording != !error);
    enum { OPENED_MAX = 8 };
    for (guint i = 0; recording && i < MIN(recording_part_count(recording), OPENED_MAX); i++) {
        g_autoptr(Recording) part = recording_open_part(recording, i, NULL);
        fuzz_use_text(recording_part(recording, i)->problem);
    }
}

void fuzz_make_seeds(void)
{
    fuzz_seed_script(
        "long=$(printf 'folder%.0s' {1..20}); mkdir $long\n"
        "echo '{\"sonde_format\": 1, \"version\": \"1\", \"task\": \"hotspot\", \"target\": \"app\","
        " \"events\": [{\"name\": \"cycles\"}]}' >$long/run.ses\n"
        "printf 'SONDE\\r\\n\\032' >$long/records; ln -s $long/records $long/link\n"
        "for form in gnu pax; do tar -b1 -H $form -cf $form.tar $long; done\n"
        "tar -b1 -H ustar -cf ustar.tar $long/{run.ses,records}\n"
        "mkdir job; cp -r $long job/rank-1; sed 's/^{/{\"parts\": {\"ranks\": 2},/' $long/run.ses "
        ">job/job.ses\n"
        "tar -b1 -cf job.tar job; rm -r job\n"
        "tar -b1 -H v7 -cf v7.tar -C $long run.ses records; rm -r $long");
}
