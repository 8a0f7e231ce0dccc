include_directories(${PROJECT_SOURCE_DIR}/engine/tests)
add_compile_definitions(TOY_JOB="${CMAKE_CURRENT_SOURCE_DIR}/job.json")
qcdfr_unit_test(counting drivers)
qcdfr_unit_test(worker drivers)
qcdfr_unit_test(rare_moves drivers)
qcdfr_unit_test(rare_replicas drivers)
if(TARGET test_rare_replicas)
  set_tests_properties(rare_replicas PROPERTIES LABELS long)
  target_link_options(test_rare_replicas PRIVATE
    LINKER:--wrap=open_partition,--wrap=any_error_position,--wrap=share_of_copy)
endif()

add_test(NAME runner_end_to_end
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/end-to-end $<TARGET_FILE:qcdfr-runner> ${CMAKE_CURRENT_SOURCE_DIR}/job.json)

# benchmarks/scaling.py builds and runs this; the test only shows that it still adds up.
add_executable(simulate_queue simulate_queue.c)
target_link_libraries(simulate_queue drivers)
add_test(NAME queue_simulation COMMAND simulate_queue 100 2000)
