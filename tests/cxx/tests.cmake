foreach(name language templates classes library half instances objects spellings)
  add_program_test(cxx/${name} SOURCES ${name}.cpp FLAGS -std=c++17 DEVICES interp cpu cuda opencl)
endforeach()
add_program_test(cxx/cxx98 SOURCES cxx98.cpp FLAGS -std=c++98 DEVICES interp)

add_program_test(cxx/captures SOURCES captures.cpp FLAGS -std=c++20 DEVICES interp cpu)
# Without -O, gcc defines some intrinsics as macros.
add_program_test(cxx/sse SOURCES sse.cpp FLAGS -O1 DEVICES interp cpu cuda opencl)
add_program_test(cxx/sse-macros SOURCES sse.cpp DEVICES interp)
add_refusal_test(cxx/refused SOURCES refused.cpp EXPECT refused.txt)
add_program_test(cxx/indirect SOURCES indirect.cpp FLAGS -std=c++17)

# The check would compare the device's vptr with the host's.
add_program_test(cxx/indirect-across BUILT_BY cxx/indirect ARGS across ENVIRONMENT TROIKA_CHECK=0)
add_program_test(cxx/containers SOURCES containers.cpp FLAGS -std=c++17)

add_program_test(cxx/traps SOURCES traps.cpp)
function(add_trap_test way message)
  add_program_test(cxx/traps-${way} BUILT_BY cxx/traps DEVICES cpu cuda ARGS ${way} STATUS 1
                   ENVIRONMENT TROIKA_CHECK=0 SAYS "traps.cpp:${message}")
endfunction()
add_trap_test(1 "29:...an exception was thrown...bad way")
add_trap_test(2 "30:...an exception was thrown...array::at")
add_trap_test(3 "31:...stderr was written to...way %d is closed")
add_trap_test(4 "32:...std::cerr was written to")
add_trap_test(5 "33:...exit was called")
add_trap_test(6 "34:...std::terminate was called")
add_trap_test(7 "35:...quick_exit was called")
add_trap_test(8 "36:...a call through a pointer leads to no function")
add_trap_test(9 "37:...assertion failed: way != 9")
add_trap_test(10 "...'run' cannot run on a device...inline assembly")
add_trap_test(11 "47:...stderr was written to...the region is closed")
add_trap_test(12 "48:...std::cerr was written to")
