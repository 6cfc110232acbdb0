# Kernels that talk through the FPGA SDK's channels.
add_program_test(channels/flow SOURCES flow.c FLAGS -lOpenCL ${opencl_loader})
add_program_test(channels/starved BUILT_BY channels/flow ${opencl_loader} DEVICES cpu ARGS starved STATUS 1
                 SAYS "deadlock" "'collect' waits at line 31 to read from the empty channel 'lanes[0]'")
