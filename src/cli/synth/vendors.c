/* Writes the files from which vendors' tools package a mounted design. troika made every name in
 * them from letters, digits and _.-, so none needs quoting. */
#include "base/file.h"
#include "cli/synth/synth.h"
#include "hls/mount.h"
#include "hls/registers.h"
#include "hls/tools.h"

#include <string.h>

typedef struct Package {
    Arena *arena;
    const json_t *design;
    const char *name;
    int port_bits;
    Strings verilog, data;
} Package;

static bool is_system_verilog(const Package *p, const char *file)
{
    return tool_has_suffix(file, ".sv") ||
           json_is_true(json_object_get(p->design, "system_verilog"));
}

/* ---- Vivado and Vitis ---- */

/* Vivado finds the buses by the names of the ports. */
static void begin_core(Text *t, const Package *p)
{
    text_line(t, "# Packages %s into the folder ip: vivado -mode batch -source package.tcl",
              p->name);
    text_line(t, "cd [file dirname [file normalize [info script]]]");
    text_line(t, "create_project -force packaging packaging");
    LIST_FOR (file, p->verilog) {
        text_line(t, "add_files -norecurse %s", *file);
        if (is_system_verilog(p, *file))
            text_line(t, "set_property file_type SystemVerilog [get_files %s]", *file);
    }
    LIST_FOR (file, p->data) text_line(t, "add_files -norecurse %s", *file);
    text_line(t, "set_property top %s [current_fileset]", p->name);
    text_line(t, "update_compile_order -fileset sources_1");
    text_line(t, "ipx::package_project -root_dir ip -vendor troika -library user -taxonomy /UserIP "
                 "-import_files -force");
    text_line(t, "set core [ipx::current_core]");
    text_line(t, "ipx::associate_bus_interfaces -busif " HLS_CONTROL_BUS " -clock ap_clk $core");
    text_line(t, "ipx::associate_bus_interfaces -busif " HLS_MEMORY_BUS " -clock ap_clk $core");
    text_line(t, "set_property supported_families { } $core");
    text_line(t, "set_property auto_family_support_level level_2 $core");
}

static void end_core(Text *t)
{
    text_line(t, "ipx::create_xgui_files $core");
    text_line(t, "ipx::update_checksums $core");
    text_line(t, "ipx::save_core $core");
    text_line(t, "close_project -delete");
}

static void print_vivado_script(Text *t, const Package *p)
{
    begin_core(t, p);
    end_core(t);
}

static void print_vitis_script(Text *t, const Package *p)
{
    begin_core(t, p);
    text_line(t, "foreach parameter [ipx::get_user_parameters -of_objects $core] {");
    text_line(t, "    ipx::remove_user_parameter [get_property NAME $parameter] $core");
    text_line(t, "}");
    text_line(t, "set_property sdx_kernel true $core");
    text_line(t, "set_property sdx_kernel_type rtl $core");
    end_core(t);
    text_line(t,
              "package_xo -force -xo_path design.xo -kernel_name %s -ip_directory ip -kernel_xml "
              "kernel.xml",
              p->name);
}

static void print_argument(Text *t, int id, const char *name, long long offset, int size_bytes)
{
    text_line(t,
              "      <arg name=\"%s\" addressQualifier=\"%d\" id=\"%d\" port=\"%s\" size=\"0x%x\" "
              "offset=\"0x%llx\" "
              "type=\"%s\" hostOffset=\"0x0\" hostSize=\"0x%x\"/>",
              name, id == 0, id, id ? HLS_CONTROL_BUS : HLS_MEMORY_BUS, size_bytes, offset,
              id == 0           ? "void*"
              : size_bytes == 8 ? "ulong"
                                : "uint",
              size_bytes);
}

/* The only pointer argument is the aperture. The addresses in the other arguments are offsets into
 * it. */
static void print_kernel_xml(Text *t, const Package *p)
{
    text_line(
        t,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<root versionMajor=\"1\" versionMinor=\"6\">");
    text_line(t,
              "  <kernel name=\"%s\" language=\"ip_c\" vlnv=\"troika:user:%s:1.0\" attributes=\"\" "
              "preferredWorkGroupSizeMultiple=\"0\" workGroupSize=\"1\" interrupt=\"true\" "
              "hwControlProtocol=\"ap_ctrl_hs\">",
              p->name, p->name);
    text_line(t, "    <ports>");
    text_line(t, "      <port name=\"" HLS_CONTROL_BUS
                 "\" mode=\"slave\" range=\"0x1000\" dataWidth=\"32\" portType=\"addressable\" "
                 "base=\"0x0\"/>");
    text_line(t,
              "      <port name=\"" HLS_MEMORY_BUS
              "\" mode=\"master\" range=\"0xFFFFFFFFFFFFFFFF\" dataWidth=\"%d\" "
              "portType=\"addressable\" base=\"0x0\"/>",
              p->port_bits);
    text_line(t, "    </ports>\n    <args>");
    print_argument(t, 0, "troika_window", REG_APERTURE, 8);
    const json_t *args = json_object_get(p->design, "args");
    for (size_t i = 0; i < json_array_size(args); i++) {
        const json_t *arg = json_array_get(args, i);
        print_argument(t, (int)i + 1, synth_text(arg, "name"), synth_number(arg, "offset"),
                       synth_number(arg, "bits") > 32 ? 8 : 4);
    }
    text_line(t, "    </args>\n  </kernel>\n</root>");
}

static void print_vitis_makefile(Text *t, const Package *p)
{
    text_printf(t, "# make PLATFORM=NAME, as `platforminfo -l` lists it.\n"
                   "TARGET ?= hw\n\n"
                   "design.xclbin: design.xo\n"
                   "\tv++ --link --target $(TARGET) --platform $(or $(PLATFORM),$(error set "
                   "PLATFORM)) -o $@ $<\n\n"
                   "design.xo: package.tcl kernel.xml\n"
                   "\tvivado -mode batch -source package.tcl\n");
}

/* ---- Platform Designer ---- */

static void print_bus(Text *t, const Package *p, const char *bus, const char *kind)
{
    text_line(t, "\nadd_interface %s %s", bus, kind);
    text_line(t, "set_interface_property %s associatedClock clock", bus);
    text_line(t, "set_interface_property %s associatedReset reset", bus);
    HlsPorts ports = hls_mounted_ports(p->arena, p->port_bits / 8);
    LIST_FOR (port, ports)
        if (!strncmp(port->name, bus, strlen(bus)))
            text_line(t, "add_interface_port %s %s %s %s %d", bus, port->name,
                      port->name + strlen(bus) + 1, port->is_output ? "Output" : "Input",
                      port->bits);
}

static void print_component(Text *t, const Package *p)
{
    text_line(t, "# Add this folder to Platform Designer's IP search path.\npackage require -exact "
                 "qsys 16.1\n");
    text_line(t, "set_module_property NAME %s\nset_module_property DISPLAY_NAME %s", p->name,
              p->name);
    text_line(t, "set_module_property VERSION 1.0\nset_module_property GROUP troika\n");
    text_line(t, "add_fileset QUARTUS_SYNTH QUARTUS_SYNTH \"\" \"\"");
    text_line(t, "set_fileset_property QUARTUS_SYNTH TOP_LEVEL %s", p->name);
    LIST_FOR (file, p->verilog)
        text_line(t, "add_fileset_file %s %s PATH %s", *file,
                  is_system_verilog(p, *file) ? "SYSTEM_VERILOG" : "VERILOG", *file);
    LIST_FOR (file, p->data) text_line(t, "add_fileset_file %s OTHER PATH %s", *file, *file);
    text_line(t, "\nadd_interface clock clock end\nadd_interface_port clock ap_clk clk Input 1");
    text_line(
        t, "\nadd_interface reset reset end\nset_interface_property reset associatedClock clock");
    text_line(t, "set_interface_property reset synchronousEdges BOTH\nadd_interface_port reset "
                 "ap_rst_n reset_n Input 1");
    text_line(
        t, "\nadd_interface done interrupt end\nset_interface_property done associatedClock clock");
    text_line(t, "add_interface_port done interrupt irq Output 1");
    print_bus(t, p, HLS_CONTROL_BUS, "axi4lite end");
    print_bus(t, p, HLS_MEMORY_BUS, "axi4 start");
    text_line(t, "set_interface_property " HLS_MEMORY_BUS " readIssuingCapability 16");
    text_line(t, "set_interface_property " HLS_MEMORY_BUS " writeIssuingCapability 16");
    text_line(t, "set_interface_property " HLS_MEMORY_BUS " combinedIssuingCapability 32");
}

static const struct {
    BoardFlow flow;
    const char *name;
    void (*print)(Text *t, const Package *p);
} files[] = {
    {FLOW_VITIS, "kernel.xml", print_kernel_xml},
    {FLOW_VITIS, "package.tcl", print_vitis_script},
    {FLOW_VITIS, "Makefile", print_vitis_makefile},
    {FLOW_VIVADO, "package.tcl", print_vivado_script},
    {FLOW_PLATFORM_DESIGNER, "design_hw.tcl", print_component},
};

bool synth_package(Arena *arena, json_t *design, const char *folder, const Board *board, Error *err)
{
    Package p = {arena,
                 design,
                 synth_text(design, "mounted"),
                 (int)synth_number(design, "port_bits"),
                 synth_sources(arena, design, true),
                 synth_sources(arena, design, false)};
    for (int i = 0; i < COUNT_OF(files); i++) {
        if (files[i].flow != board->flow) continue;
        Text text = {.arena = arena};
        files[i].print(&text, &p);
        if (!file_write(arena_printf(arena, "%s/%s", folder, files[i].name), text.bytes,
                        text.length, err))
            return false;
    }
    return true;
}
