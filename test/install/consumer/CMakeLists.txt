cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(YOKE_URL)
  include(FetchContent)
  FetchContent_Declare(yoke GIT_REPOSITORY ${YOKE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(yoke)
else()
  find_package(yoke 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE yoke::yoke yoke::jobs)
