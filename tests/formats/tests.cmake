# What earlier releases have stored.
add_python_test(formats/programs formats_test.py CASES Programs)
add_python_test(formats/tuned formats_test.py CASES Tuned)
add_python_test(formats/hardware formats_test.py CASES Hardware)
add_python_test(formats/card formats_test.py CASES Card)
test_needs(formats/card XRT_INCLUDE_DIR libxrt-dev)
