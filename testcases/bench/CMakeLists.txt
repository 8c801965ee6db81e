# Benchmarks measure and report. They are built with the tests, and run by hand.
add_executable(bench_accuracy accuracy.c)
target_link_libraries(bench_accuracy PRIVATE ekman m)
add_executable(bench_output output.c measure.c)
target_link_libraries(bench_output PRIVATE ekman)
add_executable(bench_servers servers.c measure.c)
target_link_libraries(bench_servers PRIVATE ekman)
add_executable(bench_coupling coupling.c measure.c)
target_link_libraries(bench_coupling PRIVATE ekman)
