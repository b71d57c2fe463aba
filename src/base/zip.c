#include "base/zip.h"

#include "base/library.h"

#include <fcntl.h>
#include <minizip/zip.h>
#include <sys/stat.h>

#define MINIZIP_FUNCTIONS(X) \
    X(zipOpen64) X(zipOpenNewFileInZip4_64) X(zipWriteInFileInZip) X(zipCloseFileInZip) X(zipClose)

typedef struct {
    MINIZIP_FUNCTIONS(LIBRARY_FUNCTION)
} Minizip;

enum { MADE_ON_UNIX = 3 << 8, NAME_IS_UTF8 = 1 << 11, BLOCK_BYTES = 1 << 16 };

static bool start_member(const Minizip *library, zipFile zip, const char *name, off_t size)
{
    struct tm now;
    localtime_r(&(time_t){ time(NULL) }, &now);
    zip_fileinfo details = {
        .tmz_date = { now.tm_sec, now.tm_min, now.tm_hour, now.tm_mday, now.tm_mon, now.tm_year },
        .external_fa = (uLong)(S_IFREG | 0600) << 16,
    };
    return library->zipOpenNewFileInZip4_64(zip, name, &details, NULL, 0, NULL, 0, NULL, Z_DEFLATED,
                                            Z_BEST_SPEED, false, -MAX_WBITS, DEF_MEM_LEVEL,
                                            Z_DEFAULT_STRATEGY, NULL, 0, MADE_ON_UNIX, NAME_IS_UTF8,
                                            size > INT32_MAX) == ZIP_OK;
}

static bool add_member(const Minizip *library, zipFile zip, const char *path, const ZipMember *member,
                       GError **error)
{
    g_autoptr(FILE) file =
        member->path ? fopen(member->path, "re") : fmemopen((char *)member->text, strlen(member->text), "r");
    struct stat status = { 0 };
    if (!file || (member->path && fstat(fileno(file), &status) != 0))
        return fail_errno(error, "cannot read %s", member->path ? member->path : member->name);
    bool is_well = start_member(library, zip, member->name, status.st_size);
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    for (size_t size; is_well && (size = fread(block, 1, BLOCK_BYTES, file));)
        is_well = library->zipWriteInFileInZip(zip, block, (unsigned)size) == ZIP_OK;
    if (ferror(file))
        return fail_errno(error, "cannot read %s", member->path ? member->path : member->name);
    return (is_well && library->zipCloseFileInZip(zip) == ZIP_OK) ||
           fail_errno(error, "cannot write %s", path);
}

bool zip_write(const char *path, const ZipMember *members, size_t count, GError **error)
{
    Minizip library;
    if (!library_load("libminizip.so.1", (const char *const[]){ MINIZIP_FUNCTIONS(LIBRARY_NAME) NULL },
                      &library, error))
        return false;
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", path);
    g_autofree char *opened = g_strdup_printf("/proc/self/fd/%d", fd);
    zipFile zip = library.zipOpen64(opened, APPEND_STATUS_CREATE);
    bool is_well = zip || fail_errno(error, "cannot write %s", path);
    for (size_t i = 0; is_well && i < count; i++)
        is_well = add_member(&library, zip, path, &members[i], error);
    if (zip && library.zipClose(zip, NULL) != ZIP_OK && is_well)
        is_well = fail_errno(error, "cannot write %s", path);
    if (!is_well)
        unlink(path);
    return is_well;
}
