/* Works out, for each variable, whether it goes into the core or comes out of it. */
#include "runtime/launch/core_region.h"

#include "opt/analysis/summary.h"
#include "runtime/memory/layout.h"
#include "troika/abi.h"

/* An explicit map clause with only one direction decides. Otherwise the twin's accesses do, if they
 * are known. */
static Access direction_of(const TroikaItem *item, Access in_twin)
{
    bool to = item->flags & TROIKA_TO, from = item->flags & TROIKA_FROM;
    if (item->kind == TROIKA_VALUE || item->kind == TROIKA_COPY) return (Access){.reads = true};
    if (to != from && !(item->flags & TROIKA_IMPLICIT)) return (Access){to, from};
    if (in_twin.reads || in_twin.writes) return in_twin;
    return (Access){to || !from, from || !to};
}

static CoreVariable variable_of(Arena *arena, const TroikaItem *item, Access in_twin)
{
    const Layout *layout = layout_parse(arena, item->layout), *element = layout_innermost(layout);
    Access direction = direction_of(item, in_twin);
    return (CoreVariable){.name = item->name,
                          .in_memory = item->kind != TROIKA_VALUE,
                          .is_input = direction.reads,
                          .is_output = direction.writes,
                          .element = element->scalar,
                          .element_bytes = (int)element->size_bytes,
                          .is_implicit = item->flags & TROIKA_IMPLICIT,
                          .is_array = layout->element != NULL};
}

CoreRegion core_region_of(Arena *arena, const TroikaRegion *region, const IrModule *twin)
{
    const TroikaConstruct *construct = &region->construct;
    const Access *in_twin = twin ? summarise_kernel(arena, twin).params : NULL;
    CoreRegion core = {region->hardware,
                       {arena_strdup(arena, construct->file), construct->line, construct->column}};
    for (int i = 0; i < construct->item_count; i++) {
        if (!(construct->items[i].flags & TROIKA_PARAMETER)) continue;
        Access access = in_twin ? in_twin[core.variables.count] : (Access){0};
        LIST_PUSH(arena, core.variables, variable_of(arena, &construct->items[i], access));
    }
    return core;
}
