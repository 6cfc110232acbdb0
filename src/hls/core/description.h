/* A core's description file: settings, and the steps of its access sequence. docs/cores.md has the
 * syntax. */
#ifndef TROIKA_HLS_CORE_DESCRIPTION_H
#define TROIKA_HLS_CORE_DESCRIPTION_H

#include "hls/design.h"

#define DESCRIPTION_HEADER "troika-core 1"

typedef enum DirectiveKind {
    SETTING_PARAMETER,
    SETTING_DEFINE,
    SETTING_CLOCK,
    SETTING_RESET,
    SETTING_KEEP_STATE,
    SETTING_PORT,
    SETTING_SPLIT,
    SETTING_TIE,
    SETTING_IGNORE,
    SETTING_ORDER,
    SETTING_WORD,
    SETTING_LATENCY,
    SETTING_SKIP,
    SETTING_FLUSH,
    SETTING_PACKET,
    SETTING_PARTIAL,
    SETTING_STRIDE,

    STEP_WRITE,
    STEP_READ,
    STEP_POLL,
    STEP_SET,
    STEP_PULSE,
    STEP_WAIT,
    STEP_DELAY,
    STEP_STREAM,
    STEP_DRAIN,
    STEP_EACH,
    STEP_END,
    DIRECTIVE_COUNT
} DirectiveKind;

typedef enum Round { ROUND_ANY, ROUND_FIRST, ROUND_LATER } Round;

typedef struct Directive {
    DirectiveKind kind;
    Round round;   /* the rounds of the enclosing `each` in which the step runs */
    Strings words; /* after the keyword */
    Place place;
    const char *text;
} Directive;

typedef LIST(Directive) Directives;

typedef struct Description {
    Directives settings, steps;
} Description;

/* Parses the text and appends its directives to the description. `file` is NULL for text that
 * troika generated. */
bool description_parse(Arena *arena, const char *file, const char *text, Description *description,
                       Error *err);

/* The last setting of that kind, or NULL; if `subject` is given it must be the first word. */
const Directive *description_find(const Description *description, DirectiveKind kind,
                                  const char *subject);

bool description_has_step(const Description *description, DirectiveKind kind);

/* A decimal or 0x number. */
bool description_number(const char *word, uint64_t *number);

/* Word `index` of a directive, or `absent` if the directive or the word is missing. */
const char *description_word(const Directive *directive, int index, const char *absent);

#endif
