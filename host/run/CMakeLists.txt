sf_module(run sf_io sf_cluster)
foreach(module simulation diagnostics distance meanfield theory report)
  target_link_libraries(sf_run PUBLIC $<TARGET_NAME_IF_EXISTS:sf_${module}>)
endforeach()
