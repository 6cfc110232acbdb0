/* Parses a core's description. Each line is a directive: a keyword and some words. Only the words'
 * syntax is checked here. Whether the ports and variables exist is checked when the core is
 * bound. */
#include "hls/core/description.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIRECTIVES = 4096 };

/* A form has one character for each word: 'n' a name; '!' a name that may be negated; '#' a number;
 * 'v' a name, an address or a number; 'p' a parameter's value; 'l' high or low; 'o' big or little.
 * Words after a '?' may be missing, and the one before a '*' may be repeated. */
static const struct {
    const char *keyword, *form, *usage;
} syntax[DIRECTIVE_COUNT] = {
    [SETTING_PARAMETER] = {"parameter", "np", "NAME VALUE"},
    [SETTING_DEFINE] = {"define", "n?p", "NAME [VALUE]"},
    [SETTING_CLOCK] = {"clock", "n*", "PORT..."},
    [SETTING_RESET] = {"reset", "nl?#", "PORT high|low [CYCLES]"},
    [SETTING_KEEP_STATE] = {"keep-state", "", ""},
    [SETTING_PORT] = {"port", "n!", "PORT [!]NAME"},
    [SETTING_SPLIT] = {"split", "nnn*", "PREFIX VARIABLE VARIABLE..."},
    [SETTING_TIE] = {"tie", "nv", "PORT VALUE"},
    [SETTING_IGNORE] = {"ignore", "n*", "PORT..."},
    [SETTING_ORDER] = {"order", "o?n*", "big|little [VARIABLE...]"},
    [SETTING_WORD] = {"word", "n#", "VARIABLE BYTES"},
    [SETTING_LATENCY] = {"latency", "#", "CYCLES"},
    [SETTING_SKIP] = {"skip", "v", "WORDS"},
    [SETTING_FLUSH] = {"flush", "v", "WORDS"},
    [SETTING_PACKET] = {"packet", "v", "WORDS"},
    [SETTING_PARTIAL] = {"partial", "n", "VARIABLE"},
    [SETTING_STRIDE] = {"stride", "#", "STEP"},
    [STEP_WRITE] = {"write", "vv?v", "ADDRESS VALUE|VARIABLE [WORDS]"},
    [STEP_READ] = {"read", "vn?v", "ADDRESS VARIABLE [WORDS]"},
    [STEP_POLL] = {"poll", "vv?v", "ADDRESS MASK [VALUE]"},
    [STEP_SET] = {"set", "nv", "PORT VALUE"},
    [STEP_PULSE] = {"pulse", "n", "PORT"},
    [STEP_WAIT] = {"wait", "!", "[!]PORT"},
    [STEP_DELAY] = {"delay", "v", "CYCLES"},
    [STEP_STREAM] = {"stream", "", ""},
    [STEP_DRAIN] = {"drain", "", ""},
    [STEP_EACH] = {"each", "", ""},
    [STEP_END] = {"end", "", ""},
};

bool description_number(const char *word, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(word, &end, strncmp(word, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*word) && !*end && errno == 0;
}

static bool is_made_of(const char *word, const char *others)
{
    for (const char *c = word; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(others, *c)) return false;
    return *word != '\0';
}

static bool is_name(const char *word)
{
    return is_made_of(word, "_$") && !isdigit((unsigned char)*word);
}

static bool is_string(const char *word)
{
    return *word == '"' && strcmp(word + 1 + strcspn(word + 1, "\"\\`"), "\"") == 0;
}

static bool has_form(const char *word, char form)
{
    uint64_t number;
    switch (form) {
    case 'n': return is_name(word);
    case '!': return is_name(word + (*word == '!'));
    case '#': return description_number(word, &number) && number <= UINT32_MAX;
    case 'v': return is_name(word + (*word == '&')) || description_number(word, &number);
    case 'p': return is_made_of(word, "_'.+-") || is_string(word);
    case 'l': return strcmp(word, "high") == 0 || strcmp(word, "low") == 0;
    case 'o': return strcmp(word, "big") == 0 || strcmp(word, "little") == 0;
    default: return false;
    }
}

static bool words_fit(Strings words, const char *form)
{
    bool may_end = false;
    LIST_FOR (word, words) {
        may_end |= *form == '?';
        form += *form == '?';
        form -= *form == '*';
        if (!has_form(*word, *form++)) return false;
    }
    return may_end || !*form || *form == '?' || *form == '*';
}

static Strings split_line(Arena *arena, const char *line)
{
    Strings words = {0};
    while (*(line += strspn(line, " \t\r")) && *line != '#') {
        const char *close = *line == '"' ? strchr(line + 1, '"') : NULL;
        size_t length = close ? (size_t)(close + 1 - line) : strcspn(line, " \t\r#");
        LIST_PUSH(arena, words, arena_strndup(arena, line, length));
        line += length;
    }
    return words;
}

static const char *shift(Strings *words)
{
    if (!words->count) return "";
    words->count--;
    return *words->at++;
}

static const char *join(Arena *arena, Strings words)
{
    Text text = {.arena = arena};
    LIST_FOR (word, words) text_printf(&text, "%s%s", text.length ? " " : "", *word);
    return text_string(&text);
}

static bool unknown_keyword(Arena *arena, Place place, const char *keyword, Error *err)
{
    Strings keywords = {0};
    for (int i = 0; i < DIRECTIVE_COUNT; i++) LIST_PUSH(arena, keywords, syntax[i].keyword);
    return error_at(err, place, "there is no directive '%.60s'; choose one of: %s", keyword,
                    join(arena, keywords));
}

static bool parse_directive(Arena *arena, Directive *d, Error *err)
{
    const char *keyword = shift(&d->words);
    if (strcmp(keyword, "if") == 0) {
        const char *round = shift(&d->words);
        d->round = strcmp(round, "first") == 0 ? ROUND_FIRST : ROUND_LATER;
        if (d->round == ROUND_LATER && strcmp(round, "later") != 0)
            return error_at(err, d->place, "write 'if first STEP' or 'if later STEP'");
        keyword = shift(&d->words);
    }
    while (d->kind < DIRECTIVE_COUNT && strcmp(syntax[d->kind].keyword, keyword) != 0) d->kind++;
    if (d->kind == DIRECTIVE_COUNT) return unknown_keyword(arena, d->place, keyword, err);
    if (words_fit(d->words, syntax[d->kind].form)) return true;
    return error_at(err, d->place, "cannot read '%.200s'; write: %s %s", d->text, keyword,
                    syntax[d->kind].usage);
}

/* `loop` is the place of the `each` that is open; its line is 0 if there is none. */
static bool check_nesting(const Directive *d, Place *loop, Error *err)
{
    if (d->round != ROUND_ANY && (!loop->line || d->kind < STEP_WRITE || d->kind >= STEP_EACH))
        return error_at(err, d->place, "'if' goes before a step between 'each' and 'end'");
    if (d->kind == STEP_EACH && loop->line)
        return error_at(err, d->place, "one 'each' cannot stand inside another; 'end' the first");
    if (d->kind == STEP_END && !loop->line) return error_at(err, d->place, "'end' has no 'each'");
    if (d->kind == STEP_EACH) *loop = d->place;
    if (d->kind == STEP_END) loop->line = 0;
    return true;
}

static bool check_header(const Directive *d, Error *err)
{
    if (strcmp(d->text, DESCRIPTION_HEADER) == 0) return true;
    if (d->words.count == 2 && strcmp(d->words.at[0], "troika-core") == 0)
        return error_at(err, d->place, "this troika reads '%s', not version %.20s; update troika",
                        DESCRIPTION_HEADER, d->words.at[1]);
    return error_at(err, d->place, "a core's description begins with the line '%s'",
                    DESCRIPTION_HEADER);
}

bool description_parse(Arena *arena, const char *file, const char *text, Description *description,
                       Error *err)
{
    bool wants_header = file != NULL;
    Place place = {file}, loop = {0};
    char *rest = arena_strdup(arena, text + text_mark_bytes(text));
    for (const char *line; (line = strsep(&rest, "\n"));) {
        place.line++;
        Directive d = {.words = split_line(arena, line), .place = place};
        if (!d.words.count) continue;
        d.text = join(arena, d.words);
        if (wants_header) {
            if (!check_header(&d, err)) return false;
            wants_header = false;
            continue;
        }
        if (description->settings.count + description->steps.count == MAX_DIRECTIVES)
            return error_at(err, place, "a description may have %d directives", MAX_DIRECTIVES);
        if (!parse_directive(arena, &d, err) || !check_nesting(&d, &loop, err)) return false;
        Directives *list = d.kind < STEP_WRITE ? &description->settings : &description->steps;
        LIST_PUSH(arena, *list, d);
    }
    return !loop.line || error_at(err, loop, "'each' has no 'end'");
}

const Directive *description_find(const Description *description, DirectiveKind kind,
                                  const char *subject)
{
    const Directive *found = NULL;
    LIST_FOR (d, description->settings)
        if (d->kind == kind && (!subject || strcmp(d->words.at[0], subject) == 0)) found = d;
    return found;
}

bool description_has_step(const Description *description, DirectiveKind kind)
{
    LIST_FOR (step, description->steps)
        if (step->kind == kind) return true;
    return false;
}

const char *description_word(const Directive *directive, int index, const char *absent)
{
    return directive && index < directive->words.count ? directive->words.at[index] : absent;
}
