add_python_test(structure/layout structure_test.py CASES Layout)

# Sanitisers add statics of their own.
if(NOT sanitizer)
  add_python_test(structure/library structure_test.py CASES Library)
endif()
