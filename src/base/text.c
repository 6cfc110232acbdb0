/* A doubling buffer that always has a NUL after its last byte. */
#include "base/text.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static char *room_for(Text *text, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 64;
        char *grown = arena_alloc(text->arena, text->capacity);
        text->bytes = text->length ? memcpy(grown, text->bytes, text->length) : grown;
    }
    return text->bytes + text->length;
}

void text_append(Text *text, const char *bytes, size_t length)
{
    char *end = room_for(text, length);
    if (length) memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

void text_vprintf(Text *text, const char *format, va_list args)
{
    va_list measuring;
    va_copy(measuring, args);
    size_t length = (size_t)vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    vsnprintf(room_for(text, length), length + 1, format, args);
    text->length += length;
}

void text_printf(Text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_vprintf(text, format, args);
    va_end(args);
}

void text_indent(Text *text)
{
    text_printf(text, "%*s", 4 * text->depth, "");
}

void text_line(Text *text, const char *format, ...)
{
    text_indent(text);
    va_list args;
    va_start(args, format);
    text_vprintf(text, format, args);
    va_end(args);
    text_append(text, "\n", 1);
}

void text_quote(Text *text, const char *bytes, size_t length)
{
    text_append(text, "\"", 1);
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)bytes[i];
        bool starts_trigraph = c == '?' && i + 1 < length && bytes[i + 1] == '?';
        if (c == '"' || c == '\\')
            text_printf(text, "\\%c", c);
        else if (c == '\n')
            text_append(text, "\\n", 2);
        else if (c < ' ' || c > '~' || starts_trigraph)
            text_printf(text, "\\%03o", c);
        else
            text_append(text, &bytes[i], 1);
    }
    text_append(text, "\"", 1);
}

const char *text_string(const Text *text)
{
    return text->bytes ? text->bytes : "";
}

size_t text_mark_bytes(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

Strings text_words(Arena *arena, const char *text)
{
    Strings words = {0};
    while (*(text += strspn(text, " \t\r\n\f\v"))) {
        Text word = {.arena = arena};
        for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && text[1])
                text_append(&word, ++text, 1);
            else if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                text_append(&word, text, 1);
        }
        LIST_PUSH(arena, words, text_string(&word));
    }
    return words;
}

static const char hex_digits[] = "0123456789abcdef";

const char *text_to_hex(Arena *arena, const void *bytes, size_t size_bytes)
{
    char *hex = arena_alloc(arena, 2 * size_bytes + 1);
    for (size_t i = 0; i < size_bytes; i++) {
        unsigned char byte = ((const unsigned char *)bytes)[i];
        hex[2 * i] = hex_digits[byte / 16];
        hex[2 * i + 1] = hex_digits[byte % 16];
    }
    return hex;
}

char *text_from_hex(Arena *arena, const char *hex, size_t *size_bytes)
{
    size_t length = strspn(hex, hex_digits);
    if (hex[length] || length % 2) return NULL;
    *size_bytes = length / 2;
    char *bytes = arena_alloc(arena, *size_bytes + 1);
    for (size_t i = 0; i < *size_bytes; i++)
        bytes[i] = (char)(16 * (strchr(hex_digits, hex[2 * i]) - hex_digits) +
                          (strchr(hex_digits, hex[2 * i + 1]) - hex_digits));
    return bytes;
}
