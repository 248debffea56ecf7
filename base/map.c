#include "base/map.h"

#include "base/memory.h"

static void map_grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = memory_zeroed(map->capacity, sizeof *map->slots);
    MAP_EACH (slot, &old)
        *map_probe(map, slot->key[0], slot->key[1]) = *slot;
    free(old.slots);
}

void map_put(struct map *map, uint64_t first, uint64_t second, void *value)
{
    if (map->count * 2 >= map->capacity)
        map_grow(map);
    struct map_slot *slot = map_probe(map, first, second);
    map->count += !slot->value;
    *slot = (struct map_slot){{first, second}, value};
}

void *map_take(struct map *map, uint64_t first, uint64_t second)
{
    if (!map->count)
        return NULL;
    struct map_slot *found = map_probe(map, first, second);
    void *value = found->value;
    if (!value)
        return NULL;

    /* Later slots of the cluster move back, so that no probe stops at the hole. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(found - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        size_t home = map_home(map, map->slots[at].key[0], map->slots[at].key[1]);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

void *map_ensure(struct map *map, uint64_t first, uint64_t second, size_t size)
{
    void *value = map_get(map, first, second);
    if (!value) {
        value = memory_zeroed(1, size);
        map_put(map, first, second, value);
    }
    return value;
}

void map_free(struct map *map, void (*release)(void *))
{
    if (release) {
        MAP_EACH (slot, map)
            release(slot->value);
    }
    free(map->slots);
    *map = (struct map){0};
}
