find_package(Catch2 REQUIRED)

add_library(test_support STATIC support/main.cpp)
target_include_directories(test_support PUBLIC . ../src)
target_link_libraries(test_support PUBLIC yoke::yoke Catch2::Catch2 fmt::fmt TBB::tbb Boost::iostreams)

foreach(suite io)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*_test.cpp)
  if(sources)
    add_executable(${suite}_test ${sources})
    target_link_libraries(${suite}_test PRIVATE test_support)
    add_test(NAME ${suite} COMMAND ${suite}_test)
  endif()
endforeach()
