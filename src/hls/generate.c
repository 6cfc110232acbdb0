/* From a kernel to a design: check it, plan a machine, print that, and wrap it in the shell. */
#include "base/settings.h"
#include "hls/machine.h"
#include "ir/tree.h"

#include <stdio.h>
#include <string.h>

bool hls_generate(Arena *arena, const IrModule *module, const IrLimits *limits, HlsDesign *design,
                  Error *err)
{
    IrModule *copy = ir_module_clone(arena, module);
    copy->as_written = module->as_written;
    HwMachine machine;
    if (!hw_check(copy, err) || !hw_plan(&machine, copy, limits, err)) return false;
    const char *folder = setting_text(HLS_EXPORT_SETTING, NULL);
    hw_print(&machine, folder || limits->has_fixed_designs, design);
    if (strstr(setting_text("TROIKA_DUMP", ""), "verilog")) fputs(design->sources.at->text, stderr);
    return hls_wrap(arena, design, err) && (!folder || hw_export(&machine, design, folder, err));
}
