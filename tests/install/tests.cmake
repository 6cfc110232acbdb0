add_python_test(install/prefix install_test.py CASES Prefix LABELS once)
add_python_test(install/package install_test.py CASES Package LABELS once)
add_python_test(install/clone install_test.py CASES Clone LABELS long)
