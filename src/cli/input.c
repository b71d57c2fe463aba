#include "cli/input.h"

Recording *input_open(const char *path, G_GNUC_UNUSED const Args *args, GError **error)
{
    return recording_open(path, error);
}
