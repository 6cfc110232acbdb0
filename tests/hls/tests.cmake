# The hardware generator. A simulator takes seconds to build, so most runs have the label `long`.
add_library(hls_helpers STATIC ${CMAKE_CURRENT_LIST_DIR}/designs.c
                               ${CMAKE_CURRENT_LIST_DIR}/random_kernel.c)
target_link_libraries(hls_helpers PUBLIC unit_helpers)
file(GLOB hls_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*_test.c)
foreach(source ${hls_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(hls_${name} ${source})
  set_target_properties(hls_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  target_link_libraries(hls_${name} hls_helpers)
endforeach()

function(add_hls_test name label stress)
  add_test(NAME hls/${name} COMMAND ${ARGN})
  set(environment TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache TROIKA_FPGA_STRESS=${stress}
                  TROIKA_FPGA_SEED=1)
  set_tests_properties(hls/${name} PROPERTIES LABELS "${label}" TIMEOUT 30000
                                              ENVIRONMENT "${environment}")
endfunction()

add_hls_test(design hardware 0 hls_design_test)
add_hls_test(streams hardware 1 hls_stream_test)
add_hls_test(icarus hardware 0 hls_icarus_test)
add_hls_test(icarus-netlist long 0 hls_icarus_test netlist)
add_hls_test(speed hardware 0 hls_speed_test sobel matmul-int saxpy)
add_hls_test(speed-long long 0 hls_speed_test)
add_hls_test(random hardware 1 hls_random_test simulate 1 2)
add_hls_test(random-lint hardware 0 hls_random_test lint 100 6)
add_hls_test(random-long long 1 hls_random_test simulate 1 2000)
