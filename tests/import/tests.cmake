add_python_test(import/expected import_test.py)
