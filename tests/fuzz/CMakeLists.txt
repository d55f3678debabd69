# Every target is a plain function of bytes. The tests replay their seeds through them, and
# tests/fuzz/run links them with libFuzzer.
sf_tests(fuzz sf_io sf_formula)
