sf_module(report sf_draw sf_io sf_theory)
