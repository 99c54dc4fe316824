/* Linkers differ in the order and size of stubs, so each is decoded to see which slot of the global
 * offset table it jumps through. The slot's relocation names the target. */
#include "postproc/symbols/plt.h"

#include "postproc/symbols/elf_file.h"
#include "postproc/symbols/ranges.h"

struct plt {
    struct ranges stubs; /* values index `targets` */
    GArray *targets;
};

static bool skip_opcode(struct cursor *code, unsigned size, uint64_t opcode) {
    struct cursor rest = *code;
    if (cursor_fixed(&rest, size) != opcode) return false;
    *code = rest;
    return true;
}

/* These return the slot of a stub that starts at `address`, or 0, and pass over what they read. */
static uint64_t decode_x86_64(struct cursor *code, uint64_t address) {
    struct cursor stub = *code;
    skip_opcode(&stub, 4, 0xfa1e0ff3);                        /* endbr64 */
    if (skip_opcode(&stub, 2, 0xbb41)) cursor_take(&stub, 4); /* mov $index, %r11d */
    skip_opcode(&stub, 1, 0xf2);                              /* bnd */
    uint64_t slot = 0;
    if (skip_opcode(&stub, 2, 0x25ff)) { /* jmp *slot(%rip) */
        int32_t distance = (int32_t)cursor_fixed(&stub, 4);
        slot = address + (stub.at - code->at) + distance;
    }
    cursor_take(code, 8);
    return slot;
}

static uint64_t decode_aarch64(struct cursor *code, uint64_t address) {
    if (skip_opcode(code, 4, 0xd503245f)) address += 4; /* bti c */
    uint64_t adrp = cursor_fixed(code, 4);
    if ((adrp & 0x9f00001f) != 0x90000010) return 0; /* adrp x16, page */
    uint64_t load = cursor_fixed(code, 4);
    if ((load & 0xffc003ff) != 0xf9400211) return 0; /* ldr x17, [x16, offset] */
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    pages = (pages ^ 0x100000) - 0x100000;
    return (address & ~UINT64_C(0xfff)) + (pages << 12) + (load >> 10 & 0xfff) * 8;
}

static void read_relocations(struct plt *plt, Elf *elf, const struct section *section,
                             struct ranges *slots) {
    Elf_Data *relocations = elf_getdata(section->handle, NULL);
    Elf_Scn *table = elf_getscn(elf, section->header.sh_link);
    Elf_Data *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header;
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        struct plt_target target = {0};
        GElf_Sym symbol;
        switch (GELF_R_TYPE(relocation.r_info)) {
        case R_X86_64_IRELATIVE:
        case R_AARCH64_IRELATIVE:
            target.resolver = relocation.r_addend;
            break;
        case R_X86_64_JUMP_SLOT:
        case R_X86_64_GLOB_DAT:
        case R_AARCH64_JUMP_SLOT:
            if (gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
                gelf_getshdr(table, &table_header))
                target.symbol = elf_strptr(elf, table_header.sh_link, symbol.st_name);
            break;
        default:
            continue;
        }
        ranges_add(slots, relocation.r_offset, relocation.r_offset + 1, plt->targets->len);
        g_array_append_val(plt->targets, target);
    }
}

static void read_stubs(struct plt *plt, const struct section *section, bool is_arm,
                       const struct ranges *slots) {
    struct cursor code = section_bytes(section);
    const uint8_t *first = code.at;
    uint64_t end = section->header.sh_addr + section->header.sh_size;
    while (!cursor_done(&code)) {
        uint64_t address = section->header.sh_addr + (code.at - first);
        uint64_t slot = is_arm ? decode_aarch64(&code, address) : decode_x86_64(&code, address);
        const struct range *relocated = slot ? ranges_find(slots, slot) : NULL;
        uint64_t longest_stub = is_arm ? 24 : 16;
        if (relocated)
            ranges_add(&plt->stubs, address, MIN(address + longest_stub, end), relocated->value);
    }
}

struct plt *plt_read(Elf *elf) {
    struct plt *plt = g_new0(struct plt, 1);
    plt->targets = g_array_new(false, false, sizeof(struct plt_target));
    struct ranges slots = {0};
    for (struct section section = {0}; section_next(elf, &section);)
        if (section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC))
            read_relocations(plt, elf, &section, &slots);
    ranges_sort(&slots);

    GElf_Ehdr header;
    bool is_arm = gelf_getehdr(elf, &header) && header.e_machine == EM_AARCH64;
    for (struct section section = {0}; section_next(elf, &section);)
        if (g_str_has_prefix(section.name, ".plt") || g_str_equal(section.name, ".iplt"))
            read_stubs(plt, &section, is_arm, &slots);
    ranges_sort(&plt->stubs);
    ranges_clear(&slots);
    return plt;
}

void plt_free(struct plt *plt) {
    if (!plt) return;
    ranges_clear(&plt->stubs);
    g_array_unref(plt->targets);
    g_free(plt);
}

const struct plt_target *plt_find(const struct plt *plt, uint64_t address) {
    const struct range *stub = ranges_find(&plt->stubs, address);
    return stub ? &g_array_index(plt->targets, struct plt_target, stub->value) : NULL;
}
