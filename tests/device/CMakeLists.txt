sf_tests(device sf_simulation)
