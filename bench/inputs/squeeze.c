// Compresses the start of a file as xz does: squeeze FILE BYTES. Linked with liblzma's archive, its functions
// keep their names.
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    FILE *file = count == 3 ? fopen(words[1], "r") : NULL;
    if (!file)
        return 1;
    size_t size = strtoul(words[2], NULL, 10), room = lzma_stream_buffer_bound(size), used = 0;
    uint8_t *bytes = malloc(size + room);
    size = fread(bytes, 1, size, file);
    lzma_ret result = lzma_easy_buffer_encode(LZMA_PRESET_DEFAULT, LZMA_CHECK_CRC64, NULL, bytes, size,
                                              bytes + size, &used, room);
    free(bytes);
    return fclose(file) || result != LZMA_OK;
}
