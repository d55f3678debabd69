sf_tests(run sf_run)
