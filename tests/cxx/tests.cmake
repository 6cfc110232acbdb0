foreach(name language templates classes library half instances spellings)
  add_program_test(cxx/${name} SOURCES ${name}.cpp FLAGS -std=c++17 DEVICES interp cpu cuda opencl)
endforeach()
add_refusal_test(cxx/refused SOURCES refused.cpp EXPECT refused.txt)
