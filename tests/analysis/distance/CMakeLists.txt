sf_tests(distance sf_distance sf_base)
