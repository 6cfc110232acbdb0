add_python_test(threads/compiling threads_test.py)
