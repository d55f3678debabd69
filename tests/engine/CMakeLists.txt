sf_tests(engine sf_simulation sf_emulator)
