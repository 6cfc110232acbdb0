# Device code links as host code does.
add_python_test(linking/openmp linking_test.py CASES Openmp)
add_python_test(linking/cuda linking_test.py CASES Cuda)
add_python_test(linking/plugins linking_test.py CASES Plugins)
add_python_test(linking/names linking_test.py CASES Names)
