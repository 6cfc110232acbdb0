/* Derives the access sequence of a Vitis RTL kernel from its kernel.xml: write each argument to its
 * register, start, and wait for done. Only the attributes of <kernel> and <arg> are needed, so
 * there is no full XML parser. */
#include "hls/core/binding.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { QUALIFIER_SCALAR = '0', QUALIFIER_STREAM = '4' };

/* The text of the next element of that name outside comments, up to its '>', or NULL. */
static const char *next_element(Arena *arena, const char **at, const char *name)
{
    size_t length = strlen(name);
    while (*at && (*at = strchr(*at, '<'))) {
        const char *tag = ++*at;
        if (strncmp(tag, "!--", 3) == 0) *at = strstr(tag, "-->");
        if (strncmp(tag, name, length) == 0 && isspace((unsigned char)tag[length]))
            return arena_strndup(arena, tag, strcspn(tag, ">"));
    }
    return NULL;
}

static const char *attribute(Arena *arena, const char *element, const char *name)
{
    for (const char *at = element; (at = strstr(at + 1, name));) {
        const char *value = at + strlen(name);
        if (!isspace((unsigned char)at[-1]) || value[0] != '=' || !value[1]) continue;
        return arena_strndup(arena, value + 2, strcspn(value + 2, "\"'"));
    }
    return "";
}

/* The operand to write to an argument's register, or NULL. By default it is the variable of the
 * argument's name; `tie ARGUMENT VALUE` and `port ARGUMENT NAME` override that. */
static const char *operand_for(const Binding *b, const char *name, bool is_pointer)
{
    const Directive *tie = description_find(&b->description, SETTING_TIE, name);
    if (tie) return tie->words.at[1];
    name = description_word(description_find(&b->description, SETTING_PORT, name), 1, name);
    const CoreVariable *variable = core_variable_named(b, name);
    if (is_pointer)
        return variable && variable->in_memory ? arena_printf(b->arena, "&%s", variable->name)
                                               : NULL;
    bool is_size =
        core_variable_with_suffix(b, name, "_size") || core_variable_with_suffix(b, name, "_bytes");
    return variable ? variable->name : is_size ? name : NULL;
}

static bool add_argument(const Binding *b, const char *element, Text *steps, Error *err)
{
    const char *name = attribute(b->arena, element, "name");
    char qualifier = *attribute(b->arena, element, "addressQualifier");
    if (qualifier == QUALIFIER_STREAM) return true;
    uint64_t offset, size_bytes;
    if (!description_number(attribute(b->arena, element, "offset"), &offset) ||
        !description_number(attribute(b->arena, element, "size"), &size_bytes) || size_bytes > 4096)
        return error_set(err, "%s: argument '%.60s' needs an offset and a size",
                         b->kernel_xml->name, name);
    const char *operand = operand_for(b, name, qualifier != QUALIFIER_SCALAR);
    if (!operand)
        return core_refuse(b, err,
                           "the argument '%s' of %s names no variable; rename one of the two, or "
                           "write 'port %s VARIABLE' or 'tie %s VALUE' in %s.core",
                           name, b->kernel_xml->name, name, name, b->region->module);
    text_line(steps, "write %" PRIu64 " %s %" PRIu64, offset, operand, (size_bytes + 3) / 4);
    return true;
}

bool core_add_vitis_steps(Binding *b, Error *err)
{
    const char *at = b->kernel_xml->text;
    const char *kernel = next_element(b->arena, &at, "kernel");
    if (!kernel) return error_set(err, "%s describes no kernel", b->kernel_xml->name);
    const char *protocol = attribute(b->arena, kernel, "hwControlProtocol");
    if (*protocol && !core_is_one_of(protocol, "ap_ctrl_hs|ap_ctrl_chain"))
        return core_refuse(b, err,
                           "%s asks for the protocol '%.60s', which does not say how to start it; "
                           "write its access sequence in %s.core",
                           b->kernel_xml->name, protocol, b->region->module);

    Text steps = {.arena = b->arena};
    for (const char *element; (element = next_element(b->arena, &at, "arg"));)
        if (!add_argument(b, element, &steps, err)) return false;
    text_printf(&steps, "write 0 1\nstream\npoll 0 2\n");
    if (strcmp(protocol, "ap_ctrl_chain") == 0) text_line(&steps, "write 0 0x10");
    return description_parse(b->arena, NULL, text_string(&steps), &b->description, err);
}
