/* Reads and validates environment variables. */
#include "base/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

const char *setting_text(const char *name, const char *unset)
{
    const char *text = getenv(name);
    return text && *text ? text : unset;
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n\f\v");
}

/* The variable's value without leading blanks, or NULL if nothing else is left. */
static const char *value_of(const char *name)
{
    const char *text = after_blanks(setting_text(name, ""));
    return *text ? text : NULL;
}

int setting_choice(const char *name, const char *const *words_until_null, int unset)
{
    const char *text = value_of(name);
    if (!text) return unset;
    for (int i = 0; words_until_null[i]; i++) {
        size_t length = strlen(words_until_null[i]);
        if (!strncasecmp(text, words_until_null[i], length) && !*after_blanks(text + length))
            return i;
    }
    return -1;
}

bool setting_flag(const char *name, bool *value, Error *err)
{
    static const char *const off_and_on[] = {"0",  "1",     "no",   "yes", "off",
                                             "on", "false", "true", NULL};
    int choice = setting_choice(name, off_and_on, *value);
    if (choice < 0) return error_set(err, "%s is '%s'; set it to 0 or 1", name, value_of(name));
    *value = choice % 2;
    return true;
}

static bool read_integer(const char *name, bool may_be_list, int64_t least, int64_t most,
                         int64_t *value, Error *err)
{
    const char *text = value_of(name);
    if (!text) return true;
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    char next = *after_blanks(end);
    if (end == text || (next && !(may_be_list && next == ',')) || errno || number < least ||
        number > most)
        return error_set(err, "%s is '%s'; set it to a whole number from %" PRId64 " to %" PRId64,
                         name, text, least, most);
    *value = number;
    return true;
}

bool setting_integer(const char *name, int64_t least, int64_t most, int64_t *value, Error *err)
{
    return read_integer(name, false, least, most, value, err);
}

bool setting_first_integer(const char *name, int64_t least, int64_t most, int64_t *value,
                           Error *err)
{
    return read_integer(name, true, least, most, value, err);
}

bool setting_real(const char *name, double least, double most, double *value, Error *err)
{
    const char *text = value_of(name);
    if (!text) return true;
    char *end;
    /* The program's locale may use a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double number = strtod_l(text, &end, plain);
    freelocale(plain);
    if (*after_blanks(end) || !(number >= least && number <= most))
        return error_set(err, "%s is '%s'; set it to a number from %g to %g", name, text, least,
                         most);
    *value = number;
    return true;
}
