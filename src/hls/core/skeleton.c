/* Generates a skeleton core for its author to fill in, with all the ports that the region implies
 * and working handshakes. The skeleton copies its first input to each output, and runs for any
 * sizes of the variables. */
#include "hls/core/binding.h"
#include "hls/tools.h"

#include <string.h>

/* Verilog's keywords that make likely names in C, and the skeleton's own signals. */
static const char taken_names[] =
    "begin|end|time|edge|event|table|cell|design|library|config|input|output|wire|reg|real|type|"
    "bit|byte|logic|string|small|large|medium|force|release|wait|repeat|task|function|module|buf|"
    "tri|and|or|not|xor|final|local|ref|context|dist|cross|bins|class|new|this|null|var|use|"
    "instance|include|initial|parameter|property|sequence|program|rand|strong|weak|priority|"
    "unique|before|within|inside|expect|matches|join|fork|assign|disable|global|alias|"
    "index|step|more|running|done";

typedef LIST(const CoreVariable *) Variables;

typedef struct Skeleton {
    Arena *arena;
    Text ports, body;
    Variables inputs, outputs; /* arrays */
    Variables results;         /* other outputs, which are read at the end */
} Skeleton;

/* Expands a pattern: '$' becomes the variable's name, and '#' the bit range of its elements. */
static const char *fill(Arena *arena, const char *pattern, const CoreVariable *v)
{
    Text text = {.arena = arena};
    for (; *pattern; pattern++)
        if (*pattern == '$')
            text_printf(&text, "%s", v->name);
        else if (*pattern == '#')
            text_printf(&text, "%-7s", arena_printf(arena, "[%d:0]", 8 * v->element_bytes - 1));
        else
            text_append(&text, pattern, 1);
    return text_string(&text);
}

static void print_each(Text *text, Variables variables, const char *pattern)
{
    LIST_FOR (v, variables) text_printf(text, "%s", fill(text->arena, pattern, *v));
}

static void sort_variables(Skeleton *s, const CoreRegion *region)
{
    bool maps_input = false;
    LIST_FOR (v, region->variables) maps_input |= v->in_memory && v->is_input && !v->is_implicit;
    LIST_FOR (v, region->variables) {
        bool is_optional = v->is_implicit && (!v->in_memory || (maps_input && !v->is_output));
        if (is_optional) continue;
        if (v->is_array && v->is_input) LIST_PUSH(s->arena, s->inputs, v);
        if (v->is_array && v->is_output) LIST_PUSH(s->arena, s->outputs, v);
        if (!v->is_array && v->is_output) LIST_PUSH(s->arena, s->results, v);

        bool is_taken = core_is_one_of(v->name, taken_names) || core_is_control_name(v->name);
        const char *pattern = v->is_array ? "[31:0]  $_size" : is_taken ? "# i_$" : "# $";
        if (v->is_array || v->is_input)
            text_printf(&s->ports, ",\n    input  wire %s", fill(s->arena, pattern, v));
    }
    print_each(&s->ports, s->results, ",\n    output reg  # o_$");
}

static void print_counter(Skeleton *s)
{
    text_printf(&s->body, "    reg [31:0] index;  // of the elements in hand\n\n");
    print_each(&s->body, s->inputs, "    wire $_is_due = index < $_size;\n");
    LIST_FOR (v, s->outputs)
        if (!(*v)->is_input)
            text_printf(&s->body, "%s",
                        fill(s->arena, "    wire $_is_due = index < $_size;\n", *v));
    text_printf(&s->body, "    wire more = 1'b0");
    print_each(&s->body, s->inputs, " || $_is_due");
    print_each(&s->body, s->outputs, " || $_is_due");
    text_printf(&s->body, ";\n\n");
}

/* `element` is the pattern of the signal that holds an input's current element. */
static void print_computation(Skeleton *s, const char *element)
{
    const char *first = s->inputs.count ? fill(s->arena, element, s->inputs.at[0]) : "index";
    text_printf(&s->body, "    // The computation goes here.\n");
    LIST_FOR (v, s->outputs)
        text_printf(&s->body, "%s%s;\n", fill(s->arena, "    wire # $_next = ", *v), first);
    print_each(&s->body, s->results, "    wire # $_next = o_$;\n");
    text_printf(&s->body, "\n");
}

static void print_registers(Skeleton *s, const char *at_step, const char *at_reset)
{
    text_printf(&s->body, "        if (step) begin\n            index <= index + 1;\n%s", at_step);
    print_each(&s->body, s->results, "            o_$ <= $_next;\n");
    text_printf(&s->body, "        end\n        if (rst) begin\n            index <= 0;\n%s",
                at_reset);
    print_each(&s->body, s->results, "            o_$ <= 0;\n");
    text_printf(&s->body, "        end\n    end\n");
}

static void print_streams(Skeleton *s)
{
    print_each(&s->ports, s->inputs,
               ",\n\n    input  wire # s_axis_$_tdata,\n    input  wire         s_axis_$_tvalid,\n"
               "    output wire         s_axis_$_tready,\n    input  wire         s_axis_$_tlast");
    print_each(&s->ports, s->outputs,
               ",\n\n    output reg  # m_axis_$_tdata,\n    output reg          m_axis_$_tvalid,\n"
               "    input  wire         m_axis_$_tready,\n    output reg          m_axis_$_tlast");
    Text *body = &s->body, at_step = {.arena = s->arena}, at_reset = at_step;
    text_printf(body,
                "    // Each input has come, and each output has room.\n    wire step = more");
    print_each(body, s->inputs, "\n             && (!$_is_due || s_axis_$_tvalid)");
    print_each(body, s->outputs, "\n             && (!m_axis_$_tvalid || m_axis_$_tready)");
    text_printf(body, ";\n\n");
    print_each(body, s->inputs, "    assign s_axis_$_tready = step;\n");
    text_printf(body, "\n");
    print_computation(s, "s_axis_$_tdata");
    text_printf(body, "    always @(posedge clk) begin\n");
    print_each(body, s->outputs, "        if (m_axis_$_tready) m_axis_$_tvalid <= 0;\n");
    print_each(&at_step, s->outputs,
               "            m_axis_$_tdata <= $_next;\n            m_axis_$_tvalid <= $_is_due;\n"
               "            m_axis_$_tlast <= index + 1 == $_size;\n");
    print_each(&at_reset, s->outputs, "            m_axis_$_tvalid <= 0;\n");
    print_registers(s, text_string(&at_step), text_string(&at_reset));
}

static void print_buffer_ports(Skeleton *s)
{
    text_printf(&s->ports, ",\n    input  wire         start,\n    output wire         done");
    print_each(&s->ports, s->inputs,
               ",\n\n    output wire         $_rd_en,\n    output wire [31:0]  $_rd_index,\n"
               "    input  wire         $_rd_ready,\n    input  wire         $_rd_valid,\n"
               "    input  wire # $_rd_data");
    print_each(&s->ports, s->outputs,
               ",\n\n    output wire         $_wr_en,\n    output wire [31:0]  $_wr_index,\n"
               "    output wire # $_wr_data,\n    input  wire         $_wr_ready");
}

static void print_buffers(Skeleton *s)
{
    Text *body = &s->body, clear_flags = {.arena = s->arena};
    print_buffer_ports(s);
    text_printf(body, "    reg         running;\n");
    print_each(body, s->inputs, "    reg         $_asked, $_came;\n    reg # $_value;\n");
    print_each(body, s->outputs, "    reg         $_written;\n");
    text_printf(body, "\n");
    print_computation(s, "$_value");
    text_printf(body, "    wire all_came = running");
    print_each(body, s->inputs, " && (!$_is_due || $_came)");
    text_printf(body, ";\n    wire step = more && all_came");
    print_each(body, s->outputs, " && (!$_is_due || $_written)");
    text_printf(body, ";\n\n    assign done = running && !more;\n");
    print_each(body, s->inputs,
               "    assign $_rd_en = running && $_is_due && !$_asked;\n"
               "    assign $_rd_index = index;\n");
    print_each(body, s->outputs,
               "    assign $_wr_en = all_came && $_is_due && !$_written;\n"
               "    assign $_wr_index = index;\n    assign $_wr_data = $_next;\n");
    text_printf(body, "\n    always @(posedge clk) begin\n"
                      "        running <= !rst && (start || (running && more));\n");
    print_each(body, s->inputs,
               "        if ($_rd_en && $_rd_ready) $_asked <= 1;\n"
               "        if ($_rd_valid) {$_came, $_value} <= {1'b1, $_rd_data};\n");
    print_each(body, s->outputs, "        if ($_wr_en && $_wr_ready) $_written <= 1;\n");
    print_each(&clear_flags, s->inputs, "            {$_asked, $_came} <= 0;\n");
    print_each(&clear_flags, s->outputs, "            $_written <= 0;\n");
    print_registers(s, text_string(&clear_flags), text_string(&clear_flags));
}

const char *core_skeleton(Arena *arena, const CoreRegion *region, CoreStyle style)
{
    Skeleton s = {arena, {.arena = arena}, {.arena = arena}};
    sort_variables(&s, region);
    print_counter(&s);
    bool has_arrays = s.inputs.count || s.outputs.count;
    (style == CORE_STREAMS && has_arrays ? print_streams : print_buffers)(&s);
    return arena_printf(arena,
                        "// The core for the region at %s:%d.\n\nmodule %s (\n"
                        "    input  wire         clk,\n    input  wire         rst%s\n);\n"
                        "%sendmodule\n",
                        tool_plain_name(arena, basename(region->place.file)), region->place.line,
                        region->module, text_string(&s.ports), text_string(&s.body));
}
