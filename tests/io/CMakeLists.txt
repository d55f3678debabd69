sf_tests(io sf_io)
