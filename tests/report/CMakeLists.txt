sf_tests(report sf_report)
