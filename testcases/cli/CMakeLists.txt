ekman_add_python_tests(cli)
