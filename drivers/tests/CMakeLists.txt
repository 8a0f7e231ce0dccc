include_directories(${PROJECT_SOURCE_DIR}/engine/tests)
add_compile_definitions(TOY_JOB="${CMAKE_CURRENT_SOURCE_DIR}/job.json")
qcdfr_unit_test(counting drivers)
qcdfr_unit_test(worker drivers)
qcdfr_unit_test(rare drivers)
if(TARGET test_rare)
  target_link_options(test_rare PRIVATE LINKER:--wrap=propose_move)
endif()

add_test(NAME runner_end_to_end
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/end-to-end $<TARGET_FILE:qcdfr-runner> ${CMAKE_CURRENT_SOURCE_DIR}/job.json)

# benchmarks/scaling.py builds and runs this; the test only shows that it still adds up.
add_executable(simulate_queue simulate_queue.c)
target_link_libraries(simulate_queue drivers)
add_test(NAME queue_simulation COMMAND simulate_queue 100 2000)
