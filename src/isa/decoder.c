#include "isa/instruction.h"

#include "isa/aarch64.h"
#include "isa/zydis.h"

#include <dlfcn.h>

#if HAVE_ZYDIS
#include "isa/x86_64.h"

#include <Zydis/Zydis.h>

_Static_assert(sizeof(ZydisDecoder) <= sizeof((Decoder){ 0 }.zydis_settings), "Zydis's settings must fit");

// Linking Zydis would add its relocations to every start of Sonde.
static const char *open_x86_64(Decoder *decoder)
{
    char file[] = "libZydis.so.M.N";
    file[sizeof file - 4] = '0' + ZYDIS_VERSION_MAJOR(ZYDIS_VERSION);
    file[sizeof file - 2] = '0' + ZYDIS_VERSION_MINOR(ZYDIS_VERSION);
    void *library = dlopen(file, RTLD_NOW);
    __typeof__(ZydisDecoderInit) *init = library ? dlsym(library, "ZydisDecoderInit") : NULL;
    decoder->zydis_decode = init ? dlsym(library, "ZydisDecoderDecodeFull") : NULL;
    decoder->zydis_decode_bare = init ? dlsym(library, "ZydisDecoderDecodeInstruction") : NULL;
    if (!decoder->zydis_decode || !decoder->zydis_decode_bare)
        return "the library Zydis, which decodes x86-64 instructions, must be installed (Debian: "
               "libzydis4.0)";
    init((ZydisDecoder *)decoder->zydis_settings, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return NULL;
}

static bool decode_x86_64(const Decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
                          Instruction *instruction)
{
    __typeof__(ZydisDecoderDecodeFull) *decode = decoder->zydis_decode;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(decode((const ZydisDecoder *)decoder->zydis_settings, bytes, size, &decoded, operands)))
        return false;
    x86_64_describe(&decoded, operands, address, instruction);
    return true;
}

static bool outline_x86_64(const Decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
                           Outline *outline)
{
    __typeof__(ZydisDecoderDecodeInstruction) *decode = decoder->zydis_decode_bare;
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(decode((const ZydisDecoder *)decoder->zydis_settings, NULL, bytes, size, &decoded)))
        return false;
    *outline = x86_64_outline(&decoded, address);
    return true;
}
#endif

const char *decoder_open(Isa isa, unsigned sve_bytes, Decoder *decoder)
{
    *decoder = (Decoder){ .isa = isa, .sve_bytes = sve_bytes ? sve_bytes : 16 };
    if (isa == ISA_AARCH64)
        return NULL;
#if HAVE_ZYDIS
    return open_x86_64(decoder);
#else
    return "this Sonde was built without the library Zydis 4, which decodes x86-64 instructions";
#endif
}

const char *decoder_library(void)
{
    Decoder decoder;
    Dl_info library;
    bool is_loaded = !decoder_open(ISA_NATIVE, 0, &decoder) && decoder.zydis_decode;
    return is_loaded && dladdr(decoder.zydis_decode, &library) ? library.dli_fname : NULL;
}

bool decoder_decode(const Decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
                    Instruction *instruction)
{
#if HAVE_ZYDIS
    if (decoder->isa == ISA_X86_64)
        return decode_x86_64(decoder, bytes, size, address, instruction);
#endif
    uint32_t word;
    if (size < sizeof word)
        return false;
    __builtin_memcpy(&word, bytes, sizeof word);
    return aarch64_describe(word, address, decoder->sve_bytes, instruction);
}

bool decoder_outline(const Decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
                     Outline *outline)
{
#if HAVE_ZYDIS
    if (decoder->isa == ISA_X86_64)
        return outline_x86_64(decoder, bytes, size, address, outline);
#endif
    Instruction whole;
    if (!decoder_decode(decoder, bytes, size, address, &whole))
        return false;
    *outline = (Outline){ whole.target, whole.length, whole.flow };
    return true;
}
