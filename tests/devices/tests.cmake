# The suite that every device runs. A simulator takes seconds to build, so the FPGA's share in
# `make test` is a handful of the kernels.
add_executable(devices_test ${CMAKE_CURRENT_LIST_DIR}/devices_test.c)
set_target_properties(devices_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(devices_test unit_helpers)

function(add_device_test name label)
  add_test(NAME devices/${name} COMMAND devices_test ${ARGN})
  set_tests_properties(devices/${name} PROPERTIES LABELS "${label}" SKIP_RETURN_CODE 77
                       ENVIRONMENT TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache)
endfunction()

add_device_test(cpu "" cpu)
add_device_test(cuda "" cuda)
add_device_test(cuda-model "" cuda-model)
add_device_test(threads-model "" threads-model)
add_device_test(opencl "" opencl)
add_device_test(fpga hardware fpga saxpy stencil integers control)
add_device_test(fpga-long long fpga)

# Oclgrind checks the calls, the accesses and the barriers. It would take the plain read with which
# a compare-and-swap starts for a race, so it looks for races only where there is no such loop.
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATHS /usr/lib /usr/local/lib PATH_SUFFIXES oclgrind)
add_device_test(oclgrind "" opencl)
add_device_test(oclgrind-races "" opencl matmul stencil reductions barriers geometry spaces)
set_tests_properties(devices/oclgrind devices/oclgrind-races PROPERTIES
                     FAIL_REGULAR_EXPRESSION "Kernel: kernel_;Oclgrind - ;OCLGRIND FATAL")
set_property(TEST devices/oclgrind devices/oclgrind-races APPEND PROPERTY ENVIRONMENT
             OCL_ICD_VENDORS=${OCLGRIND_DRIVER} OCLGRIND_CHECK_API=1)
set_property(TEST devices/oclgrind-races APPEND PROPERTY ENVIRONMENT OCLGRIND_DATA_RACES=1)
test_needs(devices/oclgrind OCLGRIND_DRIVER oclgrind)
test_needs(devices/oclgrind-races OCLGRIND_DRIVER oclgrind)

add_executable(queues_test ${CMAKE_CURRENT_LIST_DIR}/queues_test.c)
set_target_properties(queues_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(queues_test unit_helpers)
foreach(device cpu cuda opencl)
  add_test(NAME devices/queues/${device} COMMAND queues_test ${device})
  set_tests_properties(devices/queues/${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120
                       ENVIRONMENT TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache)
endforeach()
