/* A hash table with open addressing, which is never more than half full. */
#include "front/syntax/map.h"

#include <stdint.h>

typedef struct MapSlot {
    const void *key;
    void *value;
} MapSlot;

static MapSlot *slot_for(const Map *map, const void *key)
{
    size_t at = (size_t)(((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
    for (;; at++) {
        MapSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key || slot->key == key) return slot;
    }
}

void *map_get(const Map *map, const void *key)
{
    return map->capacity ? slot_for(map, key)->value : NULL;
}

static void grow(Arena *arena, Map *map)
{
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = NEW_ARRAY(arena, MapSlot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key) *slot_for(map, old.slots[i].key) = old.slots[i];
}

void map_put(Arena *arena, Map *map, const void *key, void *value)
{
    if (2 * map->used >= map->capacity) grow(arena, map);
    MapSlot *slot = slot_for(map, key);
    map->used += !slot->key;
    *slot = (MapSlot){key, value};
}
