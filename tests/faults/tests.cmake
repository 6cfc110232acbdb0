add_python_test(faults/cache faults_test.py CASES Cache)
add_python_test(faults/tools faults_test.py CASES Tools)
add_python_test(faults/devices faults_test.py CASES Devices)
add_python_test(faults/sizes faults_test.py CASES Sizes LABELS once)
