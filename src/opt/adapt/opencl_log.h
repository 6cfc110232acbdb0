/* The log in which OpenCL kernels record their prints and traps for the host to read. OpenCL's own
 * printf takes only literal strings and can lose output silently, and a kernel has no way to fail.
 *
 * The log is an array of u64 words. After the header comes a record for each print: its position
 * among the module's messages, and a word for each argument. */
#ifndef TROIKA_OPT_ADAPT_OPENCL_LOG_H
#define TROIKA_OPT_ADAPT_OPENCL_LOG_H

#include "ir/build.h"

enum {
    LOG_WORD_USED,     /* a u32: the words that prints have asked for, whether or not they fitted */
    LOG_WORD_TRAP,     /* 1 + the position of a trap among the messages, or 0 */
    LOG_WORD_CAPACITY, /* a u32: the words that there is room for after the header */
    LOG_HEADER_WORDS
};

/* Replaces prints and traps by writes to `log`, and appends the originals to `messages`. */
void opencl_lower_messages(IrBuilder *b, IrNode *body, const IrNode *log, IrNodes *messages);

#endif
