sf_tests(plan sf_simulation)
