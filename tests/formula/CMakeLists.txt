sf_tests(formula sf_formula)
