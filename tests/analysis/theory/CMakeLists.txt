sf_tests(theory sf_theory)
