/* The hand-written Verilog under rtl/, which the library carries as text.
 *
 * Each file there holds one module, is named after it, and the name begins with "troika_",
 * except for the models in rtl/vendor. */
#ifndef TROIKA_HLS_RTL_H
#define TROIKA_HLS_RTL_H

#include "hls/design.h"

/* Written by cmake/rtl.cmake; ends with a NULL name. */
extern const HlsSource rtl_files[];

/* The file that holds the module of that name, or NULL. */
const HlsSource *rtl_find(const char *module);

/* Adds the file of each module that the sources mention, directly or through other added files. */
void rtl_add_needed(Arena *arena, HlsSources *sources);

#endif
