sf_tests(meanfield sf_run)
