#include "report/disassembly.h"

#include "base/files.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>

static const char section_heading[] = "Disassembly of section piece";

static void instruction_clear(void *instruction)
{
    g_free(((ListedInstruction *)instruction)->text);
}

void code_piece_clear(void *pointer)
{
    CodePiece *piece = pointer;
    g_byte_array_unref(piece->bytes);
    g_clear_pointer(&piece->instructions, g_array_unref);
}

static void add_section(GByteArray *file, GArray *sections, Elf64_Shdr section, const void *bytes)
{
    section.sh_offset = file->len;
    g_byte_array_append(file, bytes, (guint)section.sh_size);
    g_array_append_val(sections, section);
}

// An object file with a section for each piece, so that one run of objdump does them all.
static GByteArray *object_file(uint16_t machine, const GArray *pieces)
{
    GByteArray *file = g_byte_array_set_size(g_byte_array_new(), sizeof(Elf64_Ehdr));
    g_autoptr(GArray) sections = g_array_set_size(g_array_new(false, true, sizeof(Elf64_Shdr)), 1);
    g_autoptr(GString) names = g_string_append_c(g_string_new(NULL), '\0');
    for (guint i = 0; i < MIN(pieces->len, SHN_LORESERVE - 3); i++) {
        const CodePiece *piece = &g_array_index(pieces, CodePiece, i);
        Elf64_Shdr section = { (uint32_t)names->len, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, piece->address,
                               .sh_size = piece->bytes->len };
        add_section(file, sections, section, piece->bytes->data);
        g_string_append_printf(names, "piece%u", i);
        g_string_append_c(names, '\0');
    }
    add_section(file, sections, (Elf64_Shdr){ .sh_type = SHT_STRTAB, .sh_size = names->len }, names->str);
    g_byte_array_append(file, (const uint8_t[8]){ 0 }, -file->len % 8);

    Elf64_Ehdr header = {
        .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
        .e_type = ET_REL,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_shoff = file->len,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)sections->len,
        .e_shstrndx = (uint16_t)(sections->len - 1),
    };
    memcpy(file->data, &header, sizeof header);
    return g_byte_array_append(file, (const uint8_t *)sections->data, sections->len * sizeof(Elf64_Shdr));
}

// As in "  401136:\tmov    %rsp,%rbp".
static void add_instruction(CodePiece *piece, char *line)
{
    char *text;
    ListedInstruction instruction = { strtoull(line, &text, 16) };
    if (text == line || !g_str_has_prefix(text, ":\t"))
        return;
    text = g_strstrip(text + 1);
    int mnemonic = (int)strcspn(text, " \t");
    const char *operands = text + mnemonic + strspn(text + mnemonic, " \t");
    instruction.text =
        g_strchomp(g_strdelimit(g_strdup_printf("%-7.*s %s", mnemonic, text, operands), "\t", ' '));
    g_array_append_val(piece->instructions, instruction);
}

static void parse_listing(char *listing, GArray *pieces)
{
    ARRAY_FOR_EACH(CodePiece, piece, pieces) {
        piece->instructions = g_array_new(false, false, sizeof(ListedInstruction));
        g_array_set_clear_func(piece->instructions, instruction_clear);
    }
    uint64_t index = UINT64_MAX;
    for (char *line; (line = strsep(&listing, "\n"));) {
        if (g_str_has_prefix(line, section_heading))
            index = strtoull(line + strlen(section_heading), NULL, 10);
        else if (index < pieces->len)
            add_instruction(&g_array_index(pieces, CodePiece, index), line);
    }
}

bool disassemble(const char *architecture, GArray *pieces, GError **error)
{
    bool is_arm = g_strcmp0(architecture, "aarch64") == 0;
    if (!is_arm && g_strcmp0(architecture, "x86_64") != 0)
        return fail(error, "only x86-64 and AArch64 code can be listed");
    g_autoptr(GByteArray) object = object_file(is_arm ? EM_AARCH64 : EM_X86_64, pieces);
    auto_close int fd = memfd_create("code", 0);
    if (fd < 0 || !write_all(fd, object->data, object->len))
        return fail_errno(error, "cannot hand the code to objdump");

    struct utsname host;
    bool is_native = uname(&host) == 0 && g_str_equal(host.machine, architecture);
    g_autofree char *program =
        is_native ? g_strdup("objdump") : g_strconcat(architecture, "-linux-gnu-objdump", NULL);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    char *command[] = { program, "--disassemble", "--disassemble-zeroes", "--no-show-raw-insn", path, NULL };
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    g_autofree char *listing = NULL;
    int status;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_STDERR_TO_DEV_NULL;
    if (!g_spawn_sync(NULL, command, environment, flags, NULL, NULL, &listing, NULL, &status, NULL) ||
        status != 0)
        return fail(error, "%s, from binutils, is missing or failed", program);
    parse_listing(listing, pieces);
    return true;
}
