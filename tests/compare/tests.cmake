# `make compare-code` builds this program from each of the two commits that it compares.
add_executable(explain_ir ${CMAKE_CURRENT_LIST_DIR}/explain_ir.c)
set_target_properties(explain_ir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(explain_ir troika_core)

add_python_test(compare/script compare_test.py)
