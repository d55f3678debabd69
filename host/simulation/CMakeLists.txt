sf_module(simulation sf_engine sf_meanfield)
