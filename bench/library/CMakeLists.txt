add_executable(library_bench library_bench.cpp)
target_link_libraries(library_bench PRIVATE yoke::jobs fmt::fmt)
