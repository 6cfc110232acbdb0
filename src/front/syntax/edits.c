/* Sorts a list of replacements and applies it to a text. */
#include "front/syntax/edits.h"

#include "base/text.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void edits_replace(Edits *edits, int begin, int end, const char *text)
{
    LIST_PUSH(edits->arena, edits->list, {begin, end, text, edits->list.count});
}

void edits_insert(Edits *edits, int at, const char *text)
{
    edits_replace(edits, at, at, text);
}

static int by_position(const void *left, const void *right)
{
    const Edit *a = left, *b = right;
    if (a->begin != b->begin) return a->begin - b->begin;
    return a->end != b->end ? a->end - b->end : a->order - b->order;
}

const char *edits_apply(Edits *edits)
{
    if (!edits->list.count) return edits->source;
    qsort(edits->list.at, (size_t)edits->list.count, sizeof(Edit), by_position);
    Text result = {.arena = edits->arena};
    int done = 0;
    LIST_FOR (edit, edits->list) {
        assert(edit->begin >= done);
        text_append(&result, edits->source + done, (size_t)(edit->begin - done));
        text_append(&result, edit->text, strlen(edit->text));
        edit->result_end = (int)result.length;
        done = edit->end;
    }
    text_append(&result, edits->source + done, strlen(edits->source + done));
    return text_string(&result);
}

int edits_source_offset(const Edits *applied, int offset)
{
    int low = 0, high = applied->list.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (applied->list.at[middle].result_end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low) return offset;
    const Edit *before = &applied->list.at[low - 1];
    return before->end + offset - before->result_end;
}
