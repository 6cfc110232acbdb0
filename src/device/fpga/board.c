/* Builds the description of the board: first the defaults, then the board file, then the settings
 * in the environment. Each overrides the one before. */
#include "device/fpga/board.h"

#include "base/file.h"
#include "base/host.h"
#include "base/settings.h"
#include "hls/design.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <stddef.h>
#include <string.h>

extern const HlsSource board_files[]; /* the files of boards/, embedded by cmake/rtl.cmake */

enum { FORMAT_VERSION = 1, MOST_SERIAL_BYTES = 1 << 24, LEAST_BIT_CYCLES = 4 };

typedef struct Field {
    const char *setting, *key; /* `key` is NULL for fields that board files cannot set */
    size_t offset;
    int64_t unset, least, most; /* the default and the bounds of a number; all 0 for a string */
    bool is_for_open_flow;
} Field;

#define AT(field) offsetof(Board, field)

static const Field fields[] = {
    {"TROIKA_FPGA_MULTIPLIERS", "multipliers", AT(multipliers), 64, 1, 1 << 16},
    {"TROIKA_FPGA_RAM_BYTES", "ram_bytes", AT(ram_bytes), 512 << 10, 1024, 1 << 30},
    {"TROIKA_FPGA_LANES", "lanes", AT(lanes), 4096, 1, 4096},
    {"TROIKA_FPGA_PORT_BITS", "port_bits", AT(port_bits), 512, 32, 512},
    {"TROIKA_FPGA_ADDRESS_BITS", "address_bits", AT(address_bits), 64, 22, 64},
    {"TROIKA_FPGA_LATENCY", "latency", AT(latency_cycles), 64, 1, 10000},
    {"TROIKA_FPGA_MEMORY_BYTES", "memory_bytes", AT(memory_bytes), 0, 0, INT64_C(1) << 40},
    {"TROIKA_FPGA_ANY_SIZE", "any_size", AT(any_size), 0, 0, 1},
    {NULL, "flow", AT(flow_name)},
    {NULL, "link", AT(link)},
    {NULL, "part", AT(part), .is_for_open_flow = true},
    {NULL, "chip", AT(chip), .is_for_open_flow = true},
    {NULL, "package", AT(package), .is_for_open_flow = true},
    {NULL, "loader", AT(loader), .is_for_open_flow = true},
    {NULL, "clock_hz", AT(clock_hz), 0, 100000, 1000000000, true},
    {NULL, "baud", AT(baud), 0, 9600, 4000000, true},
    {NULL, "clock_pin", AT(clock_pin), .is_for_open_flow = true},
    {NULL, "rx_pin", AT(rx_pin), .is_for_open_flow = true},
    {NULL, "tx_pin", AT(tx_pin), .is_for_open_flow = true},
    {NULL, "pull_up_pins", AT(pull_up_pins)},
    {"TROIKA_FPGA_WATCHDOG", NULL, AT(watchdog_cycles), 1000000, 0, UINT32_MAX},
    {"TROIKA_FPGA_MAX_CYCLES", NULL, AT(max_cycles), 0, 0, INT64_MAX},
    {"TROIKA_FPGA_SEED", NULL, AT(seed), 0, 1, INT32_MAX},
};

static const char *const flow_names[FLOW_COUNT] = {"", "open", "vitis", "vivado",
                                                   "platform-designer"};

static int64_t *number_in(const Board *board, const Field *field)
{
    return (int64_t *)((char *)board + field->offset);
}

static char *word_in(const Board *board, const Field *field)
{
    return (char *)board + field->offset;
}

static bool is_set(const Board *board, const Field *field)
{
    return field->most ? *number_in(board, field) != 0 : *word_in(board, field) != '\0';
}

/* ---- Board files ---- */

static bool parse_word(char *word, const char *key, const json_t *entry, Error *err)
{
    const char *text = json_string_value(entry);
    bool is_plain = text && *text && *text != '-' && strlen(text) < BOARD_WORD_BYTES;
    for (const char *c = text; is_plain && *c; c++)
        is_plain = isalnum((unsigned char)*c) || strchr("_-./,", *c);
    if (is_plain) memcpy(word, text, strlen(text) + 1);
    return is_plain ||
           error_set(err, "\"%s\" must be a string of fewer than %d letters, digits and _-./,", key,
                     BOARD_WORD_BYTES);
}

static bool parse_entry(Board *board, const char *key, const json_t *entry, Error *err)
{
    if (!strcmp(key, "version") || !strcmp(key, "description")) return true;
    char keys[512] = "version, description";
    for (const Field *field = fields; field->key; field++) {
        size_t used = strlen(keys);
        snprintf(keys + used, sizeof keys - used, ", %s", field->key);
        if (strcmp(key, field->key) != 0) continue;
        if (!field->most) return parse_word(word_in(board, field), key, entry, err);
        int64_t value = *number_in(board, field) = json_integer_value(entry);
        return (json_is_integer(entry) && value >= field->least && value <= field->most) ||
               error_set(err, "\"%s\" must be a whole number from %" PRId64 " to %" PRId64, key,
                         field->least, field->most);
    }
    return error_set(err, "\"%s\" means nothing in a board file; the keys are %s", key, keys);
}

static bool check_open_flow(const Board *board, Error *err)
{
    for (const Field *field = fields; field->key; field++)
        if (field->is_for_open_flow && !is_set(board, field))
            return error_set(err, "the open flow needs \"%s\"; add it", field->key);
    int64_t bit_cycles = board_bit_cycles(board);
    int64_t drift_hz = imaxabs(bit_cycles * board->baud - board->clock_hz);
    return (bit_cycles >= LEAST_BIT_CYCLES && 50 * drift_hz <= board->clock_hz) ||
           error_set(
               err,
               "\"baud\" must be within 2%% of \"clock_hz\" divided by a whole number from %d up",
               LEAST_BIT_CYCLES);
}

static bool parse_entries(Board *board, json_t *file, Error *err)
{
    json_int_t version = json_integer_value(json_object_get(file, "version"));
    if (version < 1)
        return error_set(err, "it has no version; add \"version\": %d", FORMAT_VERSION);
    if (version > FORMAT_VERSION)
        return error_set(err, "it has version %lld, and this troika reads %d; get a newer troika",
                         (long long)version, FORMAT_VERSION);
    for (void *at = json_object_iter(file); at; at = json_object_iter_next(file, at))
        if (!parse_entry(board, json_object_iter_key(at), json_object_iter_value(at), err))
            return false;
    while (strcmp(flow_names[board->flow], board->flow_name) != 0)
        if (++board->flow == FLOW_COUNT)
            return error_set(err, "\"flow\" must be open, vitis, vivado or platform-designer");
    return board->flow != FLOW_OPEN || check_open_flow(board, err);
}

static void set_defaults(Board *board)
{
    *board = (Board){.stalls = true};
    for (const Field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (field->most) *number_in(board, field) = field->unset;
}

bool board_parse(Board *board, const char *path, const char *text, Error *err)
{
    set_defaults(board);
    json_error_t syntax;
    json_t *file = json_loads(text, JSON_REJECT_DUPLICATES, &syntax);
    if (!file)
        return error_at(err, (Place){path, syntax.line, syntax.column},
                        "%s; a board file is one JSON object", syntax.text);
    Error cause;
    bool ok = parse_entries(board, file, &cause);
    json_decref(file);
    return ok || error_set(err, "in the board file %s: %s", path, error_cause(&cause));
}

bool board_save(const Board *board, const char *path, Error *err)
{
    json_t *file = json_pack("{si}", "version", FORMAT_VERSION);
    for (const Field *field = fields; field->key; field++)
        if (is_set(board, field))
            json_object_set_new(file, field->key,
                                field->most ? json_integer(*number_in(board, field))
                                            : json_string(word_in(board, field)));
    bool ok = json_dump_file(file, path, JSON_INDENT(2)) == 0;
    json_decref(file);
    return ok || error_set(err, "cannot write %s; choose another folder", path);
}

/* ---- Choosing a board ---- */

const char *board_real_names(Arena *arena)
{
    Text names = {.arena = arena};
    for (const HlsSource *file = board_files; file->name; file++)
        if (strstr(file->text, "\"flow\""))
            text_printf(&names, "%s%.*s", names.length ? ", " : "", (int)strcspn(file->name, "."),
                        file->name);
    return text_string(&names);
}

static bool read_named(Arena *arena, Board *board, const char *name, Error *err)
{
    for (const HlsSource *file = board_files; file->name; file++)
        if (!strcmp(file->name, arena_printf(arena, "%s.json", name)))
            return board_parse(board, file->name, file->text, err);
    const char *text = file_read_text(arena, name, err);
    return text ? board_parse(board, name, text, err)
                : error_note(err, "a board is a file, or one of %s", board_real_names(arena));
}

static bool read_chosen(Arena *arena, Board *board, Error *err)
{
    const char *hardware = setting_text(BOARD_HARDWARE_SETTING, NULL);
    const char *name = setting_text(BOARD_SETTING, NULL);
    set_defaults(board);
    if (!hardware) return !name || read_named(arena, board, name, err);

    const char *path = arena_printf(arena, "%s/" BOARD_FILE, hardware);
    const char *text = file_read_text(arena, path, err);
    if (!text)
        return error_note(err, "set " BOARD_HARDWARE_SETTING
                               " to a folder that `troika synth --board` wrote");
    if (!board_parse(board, path, text, err)) return false;
    board->hardware = hardware;
    return board->flow ||
           error_set(err, "%s has no \"flow\"; run `troika synth --board` again", path);
}

static bool check_memory(const Board *board, Error *err)
{
    int64_t most = board->flow == FLOW_OPEN ? MOST_SERIAL_BYTES : INT64_MAX;
    if (board->address_bits < 63 && most >> board->address_bits)
        most = INT64_C(1) << board->address_bits;
    if (board->port_bits & (board->port_bits - 1))
        return error_set(err,
                         "the FPGA's memory port cannot have %" PRId64
                         " bits; choose 32, 64, 128, 256 or 512",
                         board->port_bits);
    if (board->memory_bytes % BOARD_PAGE_BYTES || board->memory_bytes > most ||
        (board->flow && !board->memory_bytes))
        return error_set(err,
                         "this board's \"memory_bytes\" must be a multiple of %d, up to %" PRId64,
                         BOARD_PAGE_BYTES, most);
    return true;
}

bool board_read(Board *board, Error *err)
{
    Arena *arena = arena_new();
    bool ok = read_chosen(arena, board, err);
    arena_free(arena);
    for (const Field *f = fields; ok && f < fields + COUNT_OF(fields); f++)
        ok =
            !f->setting || setting_integer(f->setting, f->least, f->most, number_in(board, f), err);
    if (HOST_IS_NARROW && board->address_bits > 32) board->address_bits = 32;
    return ok && check_memory(board, err) &&
           setting_flag("TROIKA_FPGA_STRESS", &board->stress, err) &&
           setting_flag("TROIKA_FPGA_STALLS", &board->stalls, err);
}
