#include "postproc/symbols/line_table.h"

#include <dwarf.h>

#include "postproc/symbols/ranges.h"

/* A directory or a file. */
struct entry {
    const char *name;
    uint64_t directory;
    const char *path; /* made when first asked for */
};

struct row {
    uint64_t address;
    uint32_t file, line;
};

struct line_table {
    const struct dwarf_file *source;
    struct source_paths *paths;
    GArray *directories, *files;

    unsigned offset_size;
    uint8_t instruction_size, line_range, opcode_base;
    int line_base;
    const uint8_t *operand_counts;
    struct cursor program; /* the part that has not run yet */

    struct row *rows;
    uint32_t row_count, row_capacity;
    struct ranges sequences; /* a value is the first row << 32 | the row past the last */
};

static const char *string_at(struct cursor section, uint64_t offset) {
    cursor_take(&section, offset);
    return cursor_string(&section);
}

static void read_field(const struct line_table *table, struct cursor *header, uint64_t content,
                       uint64_t form, struct entry *entry) {
    const char *text = "";
    uint64_t number = 0;
    switch (form) {
    case DW_FORM_string:
        text = cursor_string(header);
        break;
    case DW_FORM_line_strp:
        text = string_at(table->source->line_strings, cursor_fixed(header, table->offset_size));
        break;
    case DW_FORM_strp:
        text = string_at(table->source->strings, cursor_fixed(header, table->offset_size));
        break;
    case DW_FORM_udata:
        number = cursor_leb(header, false);
        break;
    case DW_FORM_data1:
        number = cursor_byte(header);
        break;
    case DW_FORM_data2:
        number = cursor_fixed(header, 2);
        break;
    case DW_FORM_data4:
        cursor_take(header, 4);
        break;
    case DW_FORM_data8:
        cursor_take(header, 8);
        break;
    case DW_FORM_data16:
        cursor_take(header, 16);
        break;
    case DW_FORM_block:
        cursor_take(header, cursor_leb(header, false));
        break;
    default:
        cursor_fail(header);
    }
    if (content == DW_LNCT_path) entry->name = text;
    if (content == DW_LNCT_directory_index) entry->directory = number;
}

static void read_entries(const struct line_table *table, struct cursor *header, GArray *entries) {
    uint64_t contents[UINT8_MAX], forms[UINT8_MAX];
    uint8_t field_count = cursor_byte(header);
    for (int i = 0; i < field_count; i++) {
        contents[i] = cursor_leb(header, false);
        forms[i] = cursor_leb(header, false);
    }
    for (uint64_t left = cursor_leb(header, false); left && field_count && !header->failed;
         left--) {
        struct entry entry = {.name = ""};
        for (int i = 0; i < field_count; i++)
            read_field(table, header, contents[i], forms[i], &entry);
        g_array_append_val(entries, entry);
    }
}

/* Before DWARF 5, entry 0 is left out: the unit's directory, and no file. */
static void read_old_entries(struct line_table *table, struct cursor *header,
                             const char *directory) {
    struct entry entry = {.name = directory ? directory : ""};
    do g_array_append_val(table->directories, entry);
    while (*(entry.name = cursor_string(header)));
    g_array_append_val(table->files, entry);
    while (*(entry.name = cursor_string(header))) {
        entry.directory = cursor_leb(header, false);
        cursor_leb(header, false); /* time */
        cursor_leb(header, false); /* size */
        g_array_append_val(table->files, entry);
    }
}

static bool read_header(struct line_table *table, uint64_t offset, const char *directory) {
    struct cursor section = table->source->lines;
    cursor_take(&section, offset);
    uint64_t length = cursor_fixed(&section, 4);
    table->offset_size = length == UINT32_MAX ? 8 : 4;
    if (table->offset_size == 8) length = cursor_fixed(&section, 8);
    struct cursor unit = cursor_take(&section, length);
    uint64_t version = cursor_fixed(&unit, 2);
    if (version < 2 || version > 5) return false;
    if (version == 5) cursor_take(&unit, 2); /* sizes of an address and a segment */

    struct cursor header = cursor_take(&unit, cursor_fixed(&unit, table->offset_size));
    table->instruction_size = cursor_byte(&header);
    cursor_take(&header, version >= 4 ? 2 : 1); /* operations in an instruction; default is_stmt */
    table->line_base = (cursor_byte(&header) ^ 0x80) - 0x80;
    table->line_range = cursor_byte(&header);
    table->opcode_base = cursor_byte(&header);
    table->operand_counts = cursor_take(&header, table->opcode_base - UINT64_C(1)).at;
    if (version == 5) {
        read_entries(table, &header, table->directories);
        read_entries(table, &header, table->files);
    } else {
        read_old_entries(table, &header, directory);
    }
    if (header.failed || !table->line_range) return false;
    table->program = unit;
    return true;
}

struct line_table *line_table_new(const struct dwarf_file *file, uint64_t offset,
                                  const char *directory, struct source_paths *paths) {
    struct line_table *table = g_new0(struct line_table, 1);
    table->source = file;
    table->paths = paths;
    table->directories = g_array_new(false, false, sizeof(struct entry));
    table->files = g_array_new(false, false, sizeof(struct entry));
    if (!read_header(table, offset, directory)) g_array_set_size(table->files, 0);
    return table;
}

void line_table_free(struct line_table *table) {
    if (!table) return;
    g_array_unref(table->directories);
    g_array_unref(table->files);
    g_free(table->rows);
    ranges_clear(&table->sequences);
    g_free(table);
}

const char *line_table_file(struct line_table *table, uint64_t number) {
    if (number >= table->files->len) return NULL;
    struct entry *file = &g_array_index(table->files, struct entry, number);
    if (!file->path && *file->name && file->directory < table->directories->len) {
        const struct entry *directories = &g_array_index(table->directories, struct entry, 0);
        const char *directory = file->directory ? directories[file->directory].name : "";
        file->path = source_paths_join(table->paths, directories[0].name, directory, file->name);
    }
    return file->path;
}

/* Of several rows at one address, the last holds. */
static inline void add_row(struct line_table *table, uint32_t first, struct row row) {
    if (table->row_count > first) {
        struct row *last = &table->rows[table->row_count - 1];
        if (last->line == row.line && last->file == row.file) return;
        if (last->address == row.address) {
            *last = row;
            return;
        }
    }
    if (table->row_count == table->row_capacity) {
        table->row_capacity = MAX(64, 2 * table->row_capacity);
        table->rows = g_renew(struct row, table->rows, table->row_capacity);
    }
    table->rows[table->row_count++] = row;
}

/* Returns the sequence's end, or 0 if it has none. */
static uint64_t run_sequence(struct line_table *table) {
    struct cursor code = table->program;
    struct row row = {.file = 1, .line = 1};
    uint64_t end = 0, step = table->instruction_size;
    uint32_t first = table->row_count;
    for (bool ended = false; !ended && !cursor_done(&code);) {
        uint8_t opcode = cursor_byte(&code);
        if (opcode >= table->opcode_base) {
            uint8_t advance = opcode - table->opcode_base;
            row.address += advance / table->line_range * step;
            row.line += table->line_base + advance % table->line_range;
            add_row(table, first, row);
            continue;
        }
        switch (opcode) {
        case 0: {
            struct cursor extended = cursor_take(&code, cursor_leb(&code, false));
            opcode = cursor_byte(&extended);
            if (opcode == DW_LNE_set_address) row.address = cursor_fixed(&extended, 8);
            if ((ended = opcode == DW_LNE_end_sequence)) end = row.address;
            break;
        }
        case DW_LNS_copy:
            add_row(table, first, row);
            break;
        case DW_LNS_advance_pc:
            row.address += cursor_leb(&code, false) * step;
            break;
        case DW_LNS_advance_line:
            row.line += cursor_leb(&code, true);
            break;
        case DW_LNS_set_file:
            row.file = cursor_leb(&code, false);
            break;
        case DW_LNS_const_add_pc:
            row.address += (UINT8_MAX - table->opcode_base) / table->line_range * step;
            break;
        case DW_LNS_fixed_advance_pc:
            row.address += cursor_fixed(&code, 2);
            break;
        default:
            for (int i = 0; i < table->operand_counts[opcode - 1]; i++) cursor_leb(&code, false);
        }
    }
    table->program = code;
    return end;
}

static void run_program(struct line_table *table, uint64_t code_start) {
    while (!cursor_done(&table->program)) {
        uint32_t first = table->row_count;
        uint64_t end = run_sequence(table);
        if (table->row_count > first && table->rows[first].address >= code_start)
            ranges_add(&table->sequences, table->rows[first].address, end,
                       (uint64_t)first << 32 | table->row_count);
        else
            table->row_count = first;
    }
    ranges_sort(&table->sequences);
}

void line_table_find(struct line_table *table, uint64_t code_start, uint64_t address,
                     const char **file, uint32_t *line) {
    if (!cursor_done(&table->program)) run_program(table, code_start);
    const struct range *sequence = ranges_find(&table->sequences, address);
    if (!sequence) return;
    uint32_t low = sequence->value >> 32, high = (uint32_t)sequence->value;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (table->rows[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    *file = line_table_file(table, table->rows[low].file);
    *line = *file ? table->rows[low].line : 0;
}
