/* The notation of the library's text. A row for floating types is written out once for each, with
 * REAL as that type, MOST and LEAST as its largest and its least normal number, $ as the suffix of
 * its functions, and @name as its version of a function of libm. */
#ifndef TROIKA_FRONT_LOWER_LIBRARY_H
#define TROIKA_FRONT_LOWER_LIBRARY_H

#define SOURCE(...) #__VA_ARGS__ "\n"

extern const char *const library_complex_functions[]; /* ends with NULL */

#endif
