/* Outlines a target region, and declares its variables anew from the kernel's parameters.
 *
 * clang makes a function of the block after its pragma, one for each instance of a template. That
 * is meant as an aid for testing clang, but it is the only way to do so in C. */
#include "front/openmp/mark/marker.h"

int region_parameter(const Offload *region, const void *key)
{
    int number = 0;
    LIST_FOR (item, region->items) {
        if (!(item->fixed.flags & TROIKA_PARAMETER)) continue;
        if (item->variable.key == key) return number;
        number++;
    }
    return -1;
}

static void declare_parameter(Marker *m, const Item *item, int number)
{
    Variable variable = item->variable;
    const char *type = marker_new_name(m);
    marker_put(m, "typedef %s %s;", marker_type(m, variable), type);
    const char *value =
        item->passing == BY_ADDRESS
            ? arena_printf(m->arena, "(*(%s*)__troika_address(%d))", type, number)
            : arena_printf(m->arena, "((%s(*)(int))__troika_parameter)(%d)", type, number);
    if (item->passing == BY_ADDRESS && !m->unit->is_cxx) {
        marker_put(m, "%s*%s$=&%s;", type, variable.name, value);
        LIST_PUSH(m->arena, m->spellings,
                  {marker_id(m, variable), arena_printf(m->arena, "(*%s$)", variable.name)});
        return;
    }
    marker_put(m, "%s%s%s=%s;", type, item->passing == BY_ADDRESS ? "&" : " ",
               marker_redeclare(m, variable, item->passing == BY_VALUE), value);
    if (!variable.decl || (variable.decl->is_static && item->passing == BY_ADDRESS))
        m->spellings.at[m->spellings.count - 1].in_lambda = value;
}

void region_open(Marker *m)
{
    const Directive *d = m->site->directive;
    marker_put(m, "\n" UNIT_REGION_MARK);
    marker_go_to_line(m, d->place.line);
    marker_put(m, "{__troika_region(%d);", d->number);
    m->site->open_braces++;
    LIST_FOR (type, m->region->typedefs)
        marker_put(m, "typedef %s %s;", marker_type(m, *type), type->name);
    int number = 0;
    LIST_FOR (item, m->region->items) {
        if (!(item->fixed.flags & TROIKA_PARAMETER)) continue;
        if (item->is_variable) declare_parameter(m, item, number);
        number++;
    }
}
