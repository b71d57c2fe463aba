#include "inject/translator/cache.h"
#include "inject/translator/image.h"
#include "inject/translator/syscalls.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

// What is mapped later is learnt from the system calls.
static int add_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size, (void)context;
    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        uint64_t start = module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_flags & PF_X)
            mappings_add(start, start + part->p_memsz,
                         PROT_EXEC | (part->p_flags & PF_R ? PROT_READ : 0) |
                             (part->p_flags & PF_W ? PROT_WRITE : 0),
                         false);
    }
    return 0;
}

// This runs before the C library has set `environ`, and before any other library's constructor.
Thread *translator_start(int count, char **arguments, char **environment)
{
    (void)count, (void)arguments;
    if (!library_open(environ ? environ : environment) || !image_begin())
        return NULL;
    bool is_fit = backend_start();
    Thread *thread = is_fit ? image_add_thread() : NULL;
    if (!thread) {
        image_note(is_fit ? LAPSE_NO_MEMORY : LAPSE_INSTRUCTION);
        return NULL;
    }
    thread->tally.tid = (uint32_t)RAW(gettid);
    dl_iterate_phdr(add_module, NULL);
    signals_begin(thread);
    return thread;
}

__attribute__((used, section(".init_array"))) static void (*const constructor)(int, char **,
                                                                               char **) = backend_take_over;
