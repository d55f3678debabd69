sf_tests(cluster sf_cluster)
