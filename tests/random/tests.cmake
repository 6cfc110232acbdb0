# Seeded random programs. The words after the label are the first seed, the count and the devices.
function(add_random_test name label)
  add_test(NAME random/${name} COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/random_c_test.py
                                       $<TARGET_FILE:troika> ${ARGN})
  set_tests_properties(random/${name} PROPERTIES LABELS "${label}" TIMEOUT 30000
                       ENVIRONMENT TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache)
endfunction()

add_random_test(cpu "" 1 64 cpu)
add_random_test(opencl "" 101 16 opencl)
add_random_test(registers hardware 1241 8 fpga --plain) # a private array whose first access moves
add_random_test(cxx "" 1 8 cpu --cxx)
add_random_test(cxx-long long 1 1000 cpu interp --cxx)
add_random_test(software-long long 1 4000 cpu opencl)
add_random_test(fpga-long long 1 2000 fpga)
