/* Users' cores of each interface style, right and wrong, between the arrays `in` and `out`. */
#include "../unit/unit.h"

#include "base/file.h"
#include "device/core.h"
#include "device/fpga/fpga.h"

#include <stdlib.h>

enum { IN, OUT, KEY, SUM, BUG, VARIABLES };
enum { MOST = 1 << 16, GUARD = 16, OFFSET = 20 /* so that nothing is aligned with a beat */ };

static Device *device;
static DevCore *core;
static CoreRegion region;
static CoreArg args[VARIABLES];
static Cost cost;
static uint32_t data[BUG][MOST + GUARD];
static uint32_t *const in = data[IN], *const out = data[OUT], *const key = data[KEY];

static int start(void **state)
{
    unit_start(state);
    static const CoreVariable variables[VARIABLES] = {{"in", true, true, false, IR_U32, 4},
                                                      {"out", true, false, true, IR_U32, 4},
                                                      {"key", true, true, true, IR_U32, 4, true},
                                                      {"sum", true, true, true, IR_U32, 4, true},
                                                      {"bug", false, true, false, IR_I32, 4}};
    region = (CoreRegion){.place = {"app.c", 9}};
    for (int i = 0; i < VARIABLES; i++) LIST_PUSH(arena, region.variables, variables[i]);
    const char *text = file_read(arena, unit_path("cores/cores.v"), NULL, &err);
    LIST_PUSH(arena, region.files, (HlsSource){"my cores.v", text});
    for (uint32_t i = 0; i < MOST; i++) in[i] = i * 2654435761U;
    args[KEY].size_bytes = args[SUM].size_bytes = 4;
    key[0] = 1;
    setenv("TROIKA_FPGA_SEED", "11", 1);
    setenv("TROIKA_FPGA_WATCHDOG", "5000", 1);
    return text && dev_open("fpga", &device, &err) ? 0 : -1;
}

static int stop(void **state)
{
    device->ops->cores->close(core);
    core = NULL;
    dev_close(device);
    return unit_stop(state);
}

static void add_file(const char *name, const char *text)
{
    LIST_PUSH(arena, region.files, (HlsSource){name, text});
}

static bool open_core(const char *module, const char *description, bool checked)
{
    device->ops->cores->close(core);
    core = NULL;
    region.module = module;
    if (description)
        add_file(arena_printf(arena, "%s.core", module),
                 arena_printf(arena, "troika-core 1\n%s", description));
    return device->ops->cores->compile(device, &region, &core, &(bool){false}, &err) &&
           device->ops->cores->load(core, checked, &err);
}

static bool run_bytes(size_t size_bytes, int bug)
{
    args[IN].size_bytes = args[OUT].size_bytes = size_bytes;
    args[BUG].value.i = bug;
    memset(out, 0xee, sizeof data[OUT]);
    for (int i = 0; i < BUG; i++) {
        assert_ok(dev_fpga.alloc(device, OFFSET + sizeof data[i], &args[i].value.u, &err));
        assert_ok(
            dev_write(&device->queue, args[i].value.u += OFFSET, data[i], sizeof data[i], &err));
    }
    cost = (Cost){0};
    bool ok = device->ops->cores->run(core, args, &cost, &err);
    for (int i = 0; i < BUG; i++) {
        assert_ok(dev_read(&device->queue, data[i], args[i].value.u, sizeof data[i], &err));
        dev_fpga.release(device, args[i].value.u - OFFSET);
    }
    for (size_t i = 0; i < GUARD; i++) assert_int_equal(((uint8_t *)out)[size_bytes + i], 0xee);
    return ok;
}

static bool run(int count, int bug)
{
    return run_bytes(4 * (size_t)count, bug);
}

static void assert_adds(uint32_t addend)
{
    static const int counts[] = {0, 1, 2, 17, 1001};
    for (int c = 0; c < COUNT_OF(counts); c++) {
        assert_ok(run(counts[c], 0));
        for (int i = 0; i < counts[c]; i++) assert_int_equal(out[i], in[i] + addend);
    }
}

static void assert_fails(int bug, const char *message)
{
    assert_false(run(100, bug));
    assert_contains(err.message, "app.c:9: error: ");
    assert_contains(err.message, "cycle ");
    assert_contains(err.message, message);
}

static void feeds_a_stream_a_word_a_cycle(void **state)
{
    assert_ok(open_core("add_one", NULL, false));
    assert_adds(1);
    assert_ok(run(MOST, 0));
    assert_in_range(cost.cycles, MOST, MOST + 200);
}

static void finds_each_bug_of_a_stream(void **state)
{
    assert_ok(open_core("add_one", NULL, true));
    assert_int_equal(device->compiles, 0); /* the check needs no other hardware */
    assert_adds(1);
    assert_in_range(device->ops->cores->written_at(core, args[OUT].value.u + 4000), 1001,
                    cost.cycles);
    assert_int_equal(device->ops->cores->written_at(core, args[OUT].value.u + 4004), -1);
    assert_fails(1, "broke the handshake of 'out': 'm_axis_tvalid' fell before");
    assert_fails(2, "broke the handshake of 'out': 'm_axis_tdata' or its last or keep changed");
    assert_fails(3, "gave too few outputs");
    assert_contains(err.message, "given 99 of the 100 elements of 'out'");
    assert_fails(4, "gave too many outputs: 'out' was already full");
    assert_fails(5, "hangs");
    assert_contains(err.message, "it stopped taking 'in'");
    assert_fails(7, "Verilog $stop");
    assert_false(run(1000, 8));
    assert_contains(err.message, "'m_axis_tvalid' is only ever high while ready is");
    assert_ok(run(100, 6));
    assert_int_not_equal(out[0], in[0] + 1);
    assert_false(run(100, 16));
    assert_contains(err.message, "'bug' is 16, which does not fit the 4 bits of the port 'bug'");
}

static void streams_words_of_any_width(void **state)
{
    static const int sizes[] = {0, 1, 74, 75, 76, 4099};
    region.variables.at[IN].element_bytes = region.variables.at[OUT].element_bytes = 1;
    assert_ok(open_core("wires", "parameter BYTES 75\norder little", true));
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        assert_ok(run_bytes((size_t)sizes[i], 0));
        assert_memory_equal(out, in, (size_t)sizes[i]);
    }
}

static void splits_ports_into_streams_of_their_own_lengths(void **state)
{
    assert_false(open_core("crossed", NULL, true));
    assert_contains(err.message, "'split PREFIX VARIABLE...'");
    args[KEY].size_bytes = args[SUM].size_bytes = 12;
    key[2] = 77;
    assert_ok(open_core("crossed", "split s_axis in key\nsplit m_axis sum out", true));
    assert_adds(0);
    assert_memory_equal(data[SUM], key, 12);
}

static void holds_a_key_and_keeps_state(void **state)
{
    args[KEY].size_bytes = 8;
    assert_ok(open_core("keyed", "keep-state\norder big key", true));
    assert_ok(run(3, 0));
    assert_ok(run(2, 0));
    assert_int_equal(data[SUM][0], 2 * (in[0] + in[1]) + in[2]);
    assert_adds(key[0]);
    args[KEY].size_bytes = 12;
    assert_false(run(3, 0));
    assert_contains(err.message, "'key' has 12 bytes, but the port 'key' holds 8");
}

static void paces_a_core_by_its_clock_enable(void **state)
{
    assert_false(open_core("enabled", NULL, true));
    assert_contains(err.message, "write 'latency N' in enabled.core");
    assert_ok(open_core("enabled", "latency 2", true));
    assert_adds(key[0]);
}

static void starts_a_core_for_each_word(void **state)
{
    assert_ok(open_core("slow_add", NULL, true));
    assert_adds(key[0]);
    assert_fails(1, "'done' never went high");
}

static void follows_an_access_sequence(void **state)
{
    assert_false(open_core("calculator", NULL, true));
    assert_contains(err.message, "it has a register bus");
    assert_ok(
        open_core("calculator", "write 1 7\neach\nwrite 0 in\npoll 3 1\nread 2 out\nend", true));
    assert_adds(7);
    assert_ok(open_core("wishbone_calculator",
                        "each\nif first write 4 5\nwrite 0 in\npoll 0xc 1\nread 8 out\nend", true));
    assert_adds(5);
}

static void serves_reads_and_writes_by_index(void **state)
{
    enum { COUNT = 101 };
    uint32_t seen[8] = {0};
    memset(key, 0, args[KEY].size_bytes = sizeof seen);
    assert_ok(open_core("by_index", NULL, true));
    assert_ok(run(COUNT, 0));
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(out[i], in[COUNT - 1 - i]);
        seen[in[i] % 8]++;
    }
    assert_memory_equal(key, seen, sizeof seen);
    assert_fails(1, "read outside 'in', at index 100");
}

static void runs_a_vitis_kernel(void **state)
{
    add_file("kernel.xml",
             "<root><kernel name='vitis_add' hwControlProtocol='ap_ctrl_hs'><args>\n"
             "<arg name='in' addressQualifier='1' offset='0x10' size='0x8'/>\n"
             "<arg name='c' addressQualifier='1' offset='0x18' size='0x8'/>\n"
             "<!-- <arg name='old' addressQualifier='0' offset='0x20' size='0x4'/> -->\n"
             "<arg name='key' addressQualifier='0' offset='0x20' size='0x4'/>\n"
             "<arg name='length' addressQualifier='0' offset='0x24' size='0x4'/>\n"
             "</args></kernel></root>\n");
    assert_false(open_core("vitis_add", NULL, true));
    assert_contains(err.message, "the argument 'c' of kernel.xml names no variable");
    assert_ok(
        open_core("vitis_add", "parameter ADDRESS_BITS 24\nport c out\ntie length in_size", true));
    assert_adds(key[0]);
    assert_true(device->ops->cores->written_at(core, args[OUT].value.u + 4000) > 1001);
    assert_fails(1, "wrote outside 'out': byte 400");
    assert_fails(2, "WLAST does not mark the last word");
}

static void reads_system_verilog_with_all_that_it_names(void **state)
{
    add_file("table.sv", "`include \"../common/width.svh\"\n"
                         "module looked_up import words::*; #(parameter FILE = \"\") (\n"
                         "    input word_t in, output logic [`WIDTH-1:0] out);\n"
                         "  word_t rom [2];\n  initial $readmemh(FILE, rom);\n"
                         "  always_comb out = in + rom[`WHICH];\nendmodule\n");
    add_file("words.sv", "package words; typedef logic [sizes::BITS-1:0] word_t; endpackage\n");
    add_file("sizes.sv", "package sizes; parameter BITS = 32; endpackage // of words\n");
    add_file("unrelated.v", "module unrelated; this would not compile endmodule\n");
    add_file("width.svh", "`define WIDTH 32\n");
    add_file("rom one.hex", "11\n2a\n");
    assert_ok(open_core("looked_up", "define WHICH 1\nparameter FILE \"data/rom one.hex\"", true));
    assert_adds(0x2a);
}

static void reads_vhdl(void **state)
{
    add_file("plus.vhd",
             "library ieee; use ieee.std_logic_1164.all, ieee.numeric_std.all;\n"
             "entity Plus is generic (ADDEND : natural := 1); port (\n"
             "  Clk, Rst, In_Valid : in std_logic; In_Data : in unsigned(31 downto 0);\n"
             "  Out_Valid : out std_logic; Out_Data : out unsigned(31 downto 0));\nend;\n"
             "architecture rtl of Plus is begin process (Clk) begin if rising_edge(Clk) then\n"
             "  Out_Valid <= In_Valid and not Rst; Out_Data <= In_Data + ADDEND;\n"
             "end if; end process; end;\n");
    assert_ok(open_core("plus", "parameter ADDEND 9", true));
    assert_adds(9);
}

static void refuses_what_cannot_be_bound(void **state)
{
    static const struct {
        const char *module, *description, *message;
    } cases[] = {
        {"absent", NULL, "the program holds no module 'absent'"},
        {"two_clocks", NULL, "'strobe' is a second clock beside 'clk'"},
        {"primitive_user", NULL, "uses the module 'DSP48E1'"},
        {"misnamed", NULL, "write 'port s_axis_pixels_tdata NAME'"},
        {"misnamed", NULL, "the region's variables: in (to), out (from)"},
        {"add_one", "tie nothing 0", "add_one.core:2 says 'tie nothing 0', but there is no such"},
        {"add_one", "tie bug nothing", "add_one.core:2: 'nothing' is no number"},
        {"add_one", "order big nothing", "there is no variable 'nothing'"},
        {"add_one", "\nreset rst_n",
         "add_one.core:3: error: cannot read 'reset rst_n'; write: reset"},
        {"add_one", "parameter A 1);x", "cannot read"},
        {"add_one", "lateny 3", "there is no directive 'lateny'"},
        {"add_one", "each", "'each' has no 'end'"},
        {"add_one", "write 0 1", "needs a register bus"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        region.files.count = 1;
        assert_false(open_core(cases[i].module, cases[i].description, false));
        assert_contains(err.message, cases[i].message);
    }
    add_file("wires.core", "troika-core 2\n");
    assert_false(open_core("wires", NULL, false));
    assert_contains(err.message, "not version 2");
}

#define CORE(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CORE(feeds_a_stream_a_word_a_cycle),
        CORE(finds_each_bug_of_a_stream),
        CORE(streams_words_of_any_width),
        CORE(splits_ports_into_streams_of_their_own_lengths),
        CORE(holds_a_key_and_keeps_state),
        CORE(paces_a_core_by_its_clock_enable),
        CORE(starts_a_core_for_each_word),
        CORE(follows_an_access_sequence),
        CORE(serves_reads_and_writes_by_index),
        CORE(runs_a_vitis_kernel),
        CORE(reads_system_verilog_with_all_that_it_names),
        CORE(reads_vhdl),
        CORE(refuses_what_cannot_be_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
