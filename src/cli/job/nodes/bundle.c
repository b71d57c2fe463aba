#include "cli/job/nodes/bundle.h"

#include "base/resource.h"
#include "base/text.h"
#include "isa/instruction.h"
#include "recording/tar.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define SELF "/proc/self/exe"

void bundle_clear(Bundle *bundle)
{
    g_clear_pointer(&bundle->program, g_bytes_unref);
    g_clear_pointer(&bundle->libraries, g_bytes_unref);
}

typedef struct {
    const char *loader;
    GChecksum *notes; // which hold the build ID
} Identity;

// The program comes first.
static int identify(struct dl_phdr_info *object, G_GNUC_UNUSED size_t size, void *pointer)
{
    Identity *identity = pointer;
    for (const ElfW(Phdr) *header = object->dlpi_phdr; header < object->dlpi_phdr + object->dlpi_phnum;
         header++) {
        const void *bytes = (const void *)(object->dlpi_addr + header->p_vaddr);
        if (header->p_type == PT_INTERP)
            identity->loader = bytes;
        if (header->p_type == PT_NOTE)
            g_checksum_update(identity->notes, bytes, (gssize)header->p_memsz);
    }
    return 1;
}

static void set_variable(GString *script, const char *name, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(script, "%s=%s\n", name, quoted);
}

GBytes *bundle_script(uint64_t patience_ns)
{
    g_autoptr(GChecksum) notes = g_checksum_new(G_CHECKSUM_SHA256);
    Identity identity = { "", notes };
    dl_iterate_phdr(identify, &identity);
    // For a linker that was told to leave the build ID out.
    struct stat file = { 0 };
    stat(SELF, &file);
    g_checksum_update(notes, (const guchar *)&file.st_size, sizeof file.st_size);
    struct utsname system;
    uname(&system);

    g_autofree char *build = g_strdup_printf(SONDE_VERSION "-%s-%.12s", system.machine,
                                             g_checksum_get_string(notes)),
                    *patience = g_strdup_printf("%" G_GUINT64_FORMAT, patience_ns);
    GString *script = g_string_new(NULL);
    set_variable(script, "version", BUNDLE_VERSION);
    set_variable(script, "build", build);
    set_variable(script, "architecture", system.machine);
    set_variable(script, "loader", identity.loader);
    set_variable(script, "patience_ns", patience);
    return g_string_free_to_bytes(g_string_append(script, resource_find("nodes/start.sh")->text));
}

static bool add_file(const TarWriter *tar, const char *name, const char *path)
{
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 &&
           tar_add_span(tar, name, (FileSpan){ fd, 0, (uint64_t)status.st_size });
}

// A node can start Sonde and still lack the decoder, which is loaded on demand. So that comes at once.
static bool add_program(TarWriter *tar)
{
    const char *decoder = decoder_library();
    g_autofree char *member = decoder ? g_build_filename("lib", text_basename(decoder), NULL) : NULL;
    return add_file(tar, "sonde", SELF) && (!decoder || add_file(tar, member, decoder));
}

// The parts of the C library go only with one another.
static int add_library(struct dl_phdr_info *object, G_GNUC_UNUSED size_t size, void *tar)
{
    const char *name = text_basename(object->dlpi_name);
    if (*object->dlpi_name != '/')
        return 0;
    bool is_of_libc = g_regex_match_simple("^(ld-|lib(c|m|dl|rt|pthread|resolv|util)\\.so)", name, 0, 0);
    g_autofree char *member = g_build_filename(is_of_libc ? "libc" : "lib", name, NULL);
    return !add_file(tar, member, object->dlpi_name);
}

static bool add_libraries(TarWriter *tar)
{
    return dl_iterate_phdr(add_library, tar) == 0;
}

static GBytes *pack(bool (*add)(TarWriter *), GError **error)
{
    enum { SIZE_DIGITS = 15 };
    auto_close int fd = memfd_create("bundle", MFD_CLOEXEC);
    TarWriter tar = { fd, "copy" };
    if (fd < 0 || lseek(fd, SIZE_DIGITS + 1, SEEK_SET) < 0 || !add(&tar) || !tar_end(&tar)) {
        fail_errno(error, "cannot pack Sonde to copy it");
        return NULL;
    }
    intmax_t size = lseek(fd, 0, SEEK_CUR) - SIZE_DIGITS - 1;
    lseek(fd, 0, SEEK_SET);
    dprintf(fd, "%*jd\n", SIZE_DIGITS, size);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, false, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

GBytes *bundle_program(Bundle *bundle, GError **error)
{
    return bundle->program ? bundle->program : (bundle->program = pack(add_program, error));
}

GBytes *bundle_libraries(Bundle *bundle, GError **error)
{
    return bundle->libraries ? bundle->libraries : (bundle->libraries = pack(add_libraries, error));
}
