/* Looks up ports and variables by name, and lists them when a binding fails. */
#include "hls/core/binding.h"
#include "hls/tools.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

bool core_is_one_of(const char *word, const char *choices)
{
    for (size_t length; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        if (strlen(word) == length && strncasecmp(word, choices, length) == 0) return true;
    }
    return false;
}

const char *core_port_key(Arena *arena, const char *alias)
{
    char *key = arena_strdup(arena, alias);
    for (char *c = key; *c; c++) *c = (char)tolower((unsigned char)*c);
    if (strncmp(key, "i_", 2) == 0 || strncmp(key, "o_", 2) == 0) return key + 2;
    if (tool_has_suffix(key, "_i") || tool_has_suffix(key, "_o")) key[strlen(key) - 2] = '\0';
    return key;
}

CorePort *core_port_named(const Binding *b, const char *name)
{
    LIST_FOR (port, b->ports)
        if ((b->is_vhdl ? strcasecmp : strcmp)(port->name, name) == 0) return port;
    LIST_FOR (port, b->ports)
        if (strcmp(port->alias, name) == 0) return port;
    return NULL;
}

CorePort *core_unbound_port(const Binding *b, const char *prefix, const char *names, bool is_output)
{
    size_t length = strlen(prefix);
    LIST_FOR (port, b->ports)
        if (port->use == PORT_UNBOUND && port->is_output == is_output &&
            strncasecmp(port->key, prefix, length) == 0 &&
            core_is_one_of(port->key + length, names))
            return port;
    return NULL;
}

const CoreVariable *core_variable_named(const Binding *b, const char *name)
{
    const CoreVariable *alike = NULL;
    int count = 0;
    LIST_FOR (variable, b->region->variables) {
        if (strcmp(variable->name, name) == 0) return variable;
        if (strcasecmp(variable->name, name) == 0 && ++count) alike = variable;
    }
    return count == 1 ? alike : NULL;
}

const CoreVariable *core_variable_with_suffix(const Binding *b, const char *name,
                                              const char *suffix)
{
    if (!tool_has_suffix(name, suffix)) return NULL;
    const CoreVariable *variable =
        core_variable_named(b, arena_strndup(b->arena, name, strlen(name) - strlen(suffix)));
    return variable && variable->in_memory ? variable : NULL;
}

bool core_has_flow(const Binding *b, FlowKind kind)
{
    LIST_FOR (flow, b->flows)
        if (flow->kind == kind) return true;
    return false;
}

const Flow *core_flow_of(const Binding *b, const CoreVariable *variable, bool is_output)
{
    LIST_FOR (flow, b->flows)
        if (flow->variable == variable && flow->is_output == is_output) return flow;
    return NULL;
}

static const char *list_ports(const Binding *b, bool outputs)
{
    Text text = {.arena = b->arena};
    LIST_FOR (port, b->ports) {
        if (port->is_output != outputs) continue;
        text_printf(&text, "%s%s", text.length ? ", " : "", port->name);
        if (port->bits > 1) text_printf(&text, "[%d:0]", port->bits - 1);
    }
    return text.length ? text_string(&text) : "none";
}

static const char *list_variables(const Binding *b)
{
    static const char *const directions[2][2] = {{"alloc", "from"}, {"to", "tofrom"}};
    Text text = {.arena = b->arena};
    LIST_FOR (v, b->region->variables)
        text_printf(&text, "%s%s (%s)", text.length ? ", " : "", v->name,
                    v->in_memory ? directions[v->is_input][v->is_output] : "scalar");
    return text.length ? text_string(&text) : "none";
}

bool core_refuse(const Binding *b, Error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *cause = arena_vprintf(b->arena, format, args);
    va_end(args);
    error_at(err, b->region->place, "core '%s': %s", b->region->module, cause);
    error_note(err, "its inputs: %.1000s", list_ports(b, false));
    error_note(err, "its outputs: %.1000s", list_ports(b, true));
    return error_note(err, "the region's variables: %.1000s", list_variables(b));
}
