sf_tests(examples sf_run)
