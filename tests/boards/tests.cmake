# Real boards, as far as they can be tested without one.
set(here ${CMAKE_CURRENT_LIST_DIR})

function(add_double name source)
  add_library(${name} SHARED ${here}/${source} ${here}/card.c)
  target_link_libraries(${name} PRIVATE troika_core)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/doubles)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_double(uio_double uio_double.c)
endif()
if(XRT_INCLUDE_DIR)
  add_double(xrt_coreutil xrt_double.c)
  target_include_directories(xrt_coreutil SYSTEM PRIVATE ${XRT_INCLUDE_DIR})
  set_target_properties(xrt_coreutil PROPERTIES SOVERSION 2)
endif()

add_python_test(boards/vitis vendors_test.py CASES Vitis)
test_needs(boards/vitis XRT_INCLUDE_DIR libxrt-dev)
add_python_test(boards/one-chip vendors_test.py CASES OneChip)
add_python_test(boards/device-tree vendors_test.py CASES DeviceTree)
add_python_test(boards/ice40 serial_test.py CASES Ice40 LABELS once)
add_python_test(boards/ulx3s serial_test.py CASES Ulx3s LABELS long)
