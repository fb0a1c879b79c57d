add_executable(library_bench library_bench.cpp)
target_link_libraries(library_bench PRIVATE yoke::jobs fmt::fmt)

add_executable(keyed_survey keyed_survey.cpp)
target_link_libraries(keyed_survey PRIVATE yoke::yoke fmt::fmt)
add_dependencies(library_bench keyed_survey)
