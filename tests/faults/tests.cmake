add_python_test(faults/cache faults_test.py CASES Cache)
add_python_test(faults/tools faults_test.py CASES Tools)
add_python_test(faults/devices faults_test.py CASES Devices)
add_python_test(faults/gpu faults_test.py CASES Gpu)
add_python_test(faults/sizes faults_test.py CASES Sizes LABELS once)
add_python_test(faults/limits limits_test.py LABELS once)

add_program_test(faults/long-run SOURCES long_run.c FLAGS -pthread DEVICES cpu cpu+cpu cuda ARGS 3000
                 ENVIRONMENT TROIKA_CHECK=0)
add_program_test(faults/longer-run BUILT_BY faults/long-run DEVICES cpu cuda ARGS 50000
                 ENVIRONMENT TROIKA_CHECK=0 LABELS long)
