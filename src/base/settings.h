/* Settings come from the environment. An empty variable counts as unset, and a value that cannot
 * be read is an error, never a silent default. Words and numbers may have blanks around
 * them, and words any case, as OpenMP asks of its variables. */
#ifndef TROIKA_BASE_SETTINGS_H
#define TROIKA_BASE_SETTINGS_H

#include "base/error.h"

#include <stdint.h>

const char *setting_text(const char *name, const char *unset);

/* The index of the word that the variable holds; -1 if it holds another. */
int setting_choice(const char *name, const char *const *words_until_null, int unset);

/* These leave *value, the default, alone when the variable is unset. */
bool setting_flag(const char *name, bool *value, Error *err);
bool setting_integer(const char *name, int64_t least, int64_t most, int64_t *value, Error *err);
bool setting_real(const char *name, double least, double most, double *value, Error *err);

/* Like setting_integer, but takes the first number of a comma-separated list. */
bool setting_first_integer(const char *name, int64_t least, int64_t most, int64_t *value,
                           Error *err);

#endif
