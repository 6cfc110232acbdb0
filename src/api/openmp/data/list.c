/* Constructs whose number of items is known only when they run. */
#include "api/openmp/entry.h"

typedef struct List {
    TroikaList visible;
    Arena *arena;
    const TroikaItem *described;
    LIST(TroikaItem) items;
    LIST(TroikaData) data;
    int last_added; /* the index in `described` of the item that was added last */
} List;

static void append(List *list, int item, TroikaData data)
{
    LIST_PUSH(list->arena, list->items, list->described[item]);
    LIST_PUSH(list->arena, list->data, data);
    list->last_added = item;
    list->visible.construct.item_count = list->items.count;
    list->visible.construct.items = list->items.at;
    list->visible.data = list->data.at;
}

TroikaList *troika_list_new(const TroikaConstruct *construct, const TroikaData *data)
{
    Arena *arena = arena_new();
    List *list = NEW(arena, List);
    *list = (List){{*construct, data}, arena, construct->items, .last_added = -1};
    for (int i = 0; i < construct->item_count; i++) append(list, i, data[i]);
    return &list->visible;
}

/* Neighbouring pieces of one array become one copy. */
void troika_list_add(TroikaList *list, int item, void *base, void *begin, unsigned long size_bytes,
                     void *pointer)
{
    List *own = (List *)list;
    TroikaData *last = item == own->last_added ? &own->data.at[own->data.count - 1] : NULL;
    if (last && last->base == base && last->pointer == pointer &&
        (char *)last->begin + last->size_bytes == begin)
        last->size_bytes += size_bytes;
    else
        append(own, item, (TroikaData){base, begin, size_bytes, pointer});
}

void troika_list_free(TroikaList *list)
{
    arena_free(((List *)list)->arena);
}
