# The device library's locks, and calls through pointers in C. Its other parts are tested in cxx,
# heap and numerics.
add_program_test(library/locks SOURCES locks.c)
add_program_test(library/function-pointers SOURCES function_pointers.c)
