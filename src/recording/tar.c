#include "recording/tar.h"

#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { BLOCK_BYTES = 512, MEMBERS_MAX = 100000, PATH_BYTES_MAX = 4096 };

#define EXTENSION_BYTES_MAX MIB
#define COPY_BYTES MIB

// POSIX.1, pax, "ustar Interchange Format".
typedef struct {
    char name[100], mode[8], uid[8], gid[8], size[12], time[12], checksum[8], type, link[100];
    char magic[6], version[2], user[32], group[32], major[8], minor[8], prefix[155], padding[12];
} Header;

G_STATIC_ASSERT(sizeof(Header) == BLOCK_BYTES);

enum {
    TYPE_FILE = '0',
    TYPE_FOLDER = '5',
    TYPE_PAX = 'x',
    TYPE_PAX_GLOBAL = 'g',
    TYPE_GNU_NAME = 'L',
    TYPE_GNU_LINK = 'K',
};

// GNU's mark of a number that is too large for octal digits, and follows in base 256.
#define BINARY_NUMBER 0x80

static const char zeros[2 * BLOCK_BYTES];

static uint64_t padding_after(uint64_t size)
{
    return -size % BLOCK_BYTES;
}

// UINT64_MAX if it is no number.
static uint64_t read_number(const char *field, size_t size)
{
    uint64_t value = 0;
    if ((uint8_t)*field == BINARY_NUMBER) {
        for (size_t i = 1; i < size; i++)
            value = value >> 55 ? UINT64_MAX : value << 8 | (uint8_t)field[i];
        return value;
    }
    g_autofree char *digits = g_strstrip(g_strndup(field, size));
    return !*digits || g_ascii_string_to_unsigned(digits, 8, 0, INT64_MAX, &value, NULL) ? value : UINT64_MAX;
}

static unsigned checksum_of(Header header)
{
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const uint8_t *)&header)[i];
    return sum;
}

static bool is_intact(const Header *header)
{
    return read_number(header->checksum, sizeof header->checksum) == checksum_of(*header);
}

bool tar_is_archive(const char *path)
{
    Header header;
    auto_close int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return pread(fd, &header, sizeof header, 0) == sizeof header && is_intact(&header);
}

typedef struct {
    const char *name;
    FileSpan rest;
    GArray *members;
    // What earlier headers said of the next member.
    char *path;
    bool has_size;
    uint64_t size;
} Reader;

// Each record is "LENGTH KEY=VALUE\n", where the length counts all of it.
static bool read_pax_records(Reader *reader, char *text, uint64_t size)
{
    for (char *end = text + size, *key; text < end;) {
        uint64_t length = g_ascii_strtoull(text, &key, 10);
        if (*key++ != ' ' || length > (uint64_t)(end - text) || text + length <= key)
            return false;
        text += length;
        text[-1] = '\0';
        if (g_str_has_prefix(key, "path=")) {
            g_free(reader->path);
            reader->path = g_strdup(key + strlen("path="));
        } else if (g_str_has_prefix(key, "size=")) {
            reader->size = g_ascii_strtoull(key + strlen("size="), NULL, 10);
            reader->has_size = true;
        }
    }
    return true;
}

static bool read_extension(Reader *reader, char type, FileSpan span)
{
    if (type != TYPE_PAX && type != TYPE_GNU_NAME)
        return true;
    g_autofree char *text = span.size <= EXTENSION_BYTES_MAX ? g_malloc0(span.size + 1) : NULL;
    if (!text || pread(span.fd, text, span.size, (off_t)span.offset) != (ssize_t)span.size)
        return false;
    if (type == TYPE_PAX)
        return read_pax_records(reader, text, span.size);
    g_free(reader->path);
    reader->path = g_steal_pointer(&text);
    return true;
}

static char *path_in(const Header *header)
{
    // GNU's form has another magic, and other things in place of the prefix.
    bool has_prefix = memcmp(header->magic, "ustar", sizeof header->magic) == 0 && *header->prefix;
    return g_strdup_printf("%.*s%s%.*s", has_prefix ? (int)sizeof header->prefix : 0, header->prefix,
                           has_prefix ? "/" : "", (int)sizeof header->name, header->name);
}

static bool add_member(Reader *reader, const Header *header, FileSpan span, GError **error)
{
    g_autofree char *path = reader->path ? g_steal_pointer(&reader->path) : path_in(header);
    reader->has_size = false;
    if (strlen(path) > PATH_BYTES_MAX || reader->members->len == MEMBERS_MAX)
        return fail(error, "%s has over %d members, or a path of over %d bytes", reader->name, MEMBERS_MAX,
                    PATH_BYTES_MAX);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    if (*path == '/' || g_strv_contains((const char *const *)parts, ".."))
        return fail(error, "%s is refused: the path of its member '%s' leaves the folder", reader->name,
                    path);
    if (header->type == TYPE_FILE || !header->type) {
        g_autofree char *rooted = g_canonicalize_filename(path, "/");
        g_array_append_vals(reader->members, &(TarMember){ g_strdup(rooted + strspn(rooted, "/")), span }, 1);
    }
    return true;
}

static bool take(FileSpan *rest, uint64_t size, FileSpan *taken)
{
    if (size > rest->size || size + padding_after(size) > rest->size)
        return false;
    *taken = (FileSpan){ rest->fd, rest->offset, size };
    rest->offset += size + padding_after(size);
    rest->size -= size + padding_after(size);
    return true;
}

static bool fail_torn(const Reader *reader, GError **error)
{
    return fail(error, "%s ends too early: it may not have been copied whole", reader->name);
}

static bool read_members(Reader *reader, GError **error)
{
    static const char extensions[] = { TYPE_PAX, TYPE_PAX_GLOBAL, TYPE_GNU_NAME, TYPE_GNU_LINK };
    for (;;) {
        Header header;
        FileSpan block, span = { 0 };
        if (!take(&reader->rest, sizeof header, &block))
            return fail_torn(reader, error);
        if (pread(block.fd, &header, sizeof header, (off_t)block.offset) != sizeof header)
            return fail_errno(error, "cannot read %s", reader->name);
        if (memcmp(&header, zeros, sizeof header) == 0)
            return true;

        bool extends = memchr(extensions, header.type, sizeof extensions);
        uint64_t size =
            reader->has_size && !extends ? reader->size : read_number(header.size, sizeof header.size);
        if (is_intact(&header) && !take(&reader->rest, size, &span))
            return fail_torn(reader, error);
        if (!is_intact(&header) || (extends && !read_extension(reader, header.type, span)))
            return fail(error, "%s is damaged at byte %" PRIu64, reader->name, block.offset);
        if (!extends && !add_member(reader, &header, span, error))
            return false;
    }
}

static void member_clear(void *member)
{
    g_free(((TarMember *)member)->path);
}

GArray *tar_list(int fd, const char *name, GError **error)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        fail_errno(error, "cannot read %s", name);
        return NULL;
    }
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(TarMember));
    g_array_set_clear_func(members, member_clear);
    Reader reader = { name, { fd, 0, (uint64_t)status.st_size }, members };
    bool is_read = read_members(&reader, error);
    g_free(reader.path);
    return is_read ? g_steal_pointer(&members) : NULL;
}

static void write_number(char *field, size_t size, uint64_t value)
{
    if ((size_t)g_snprintf(field, size, "%0*" PRIo64, (int)size - 1, value) < size)
        return;
    for (size_t i = size - 1; i > 0; i--, value >>= 8)
        field[i] = (char)value;
    *field = (char)BINARY_NUMBER;
}

static bool write_header(const TarWriter *writer, const char *name, uint64_t size)
{
    Header header = { .type = name ? TYPE_FILE : TYPE_FOLDER, .magic = "ustar", .version = { '0', '0' } };
    g_strlcpy(header.name, name ? name : writer->folder, sizeof header.name);
    g_strlcpy(header.prefix, name ? writer->folder : "", sizeof header.prefix);
    write_number(header.mode, sizeof header.mode, name ? 0600 : 0700);
    write_number(header.uid, sizeof header.uid, 0);
    write_number(header.gid, sizeof header.gid, 0);
    write_number(header.size, sizeof header.size, size);
    write_number(header.time, sizeof header.time, writer->time_s);
    write_number(header.checksum, sizeof header.checksum, checksum_of(header));
    return write_all(writer->fd, &header, sizeof header);
}

bool tar_begin(const TarWriter *writer)
{
    return write_header(writer, NULL, 0);
}

bool tar_add_text(const TarWriter *writer, const char *name, const char *text)
{
    size_t size = strlen(text);
    return write_header(writer, name, size) && write_all(writer->fd, text, size) &&
           write_all(writer->fd, zeros, padding_after(size));
}

bool span_copy(FileSpan span, int to)
{
    g_autofree char *buffer = g_malloc(COPY_BYTES);
    for (uint64_t done = 0; done < span.size;) {
        errno = ENODATA;
        ssize_t got = pread(span.fd, buffer, MIN(span.size - done, COPY_BYTES), (off_t)(span.offset + done));
        if (got <= 0 || !write_all(to, buffer, (size_t)got))
            return false;
        done += (uint64_t)got;
    }
    return true;
}

bool tar_add_span(const TarWriter *writer, const char *name, FileSpan span)
{
    return write_header(writer, name, span.size) && span_copy(span, writer->fd) &&
           write_all(writer->fd, zeros, padding_after(span.size));
}

bool tar_end(const TarWriter *writer)
{
    return write_all(writer->fd, zeros, sizeof zeros);
}
