cmake_minimum_required(VERSION 3.25)
project(yoke VERSION 0.1.0 DESCRIPTION "Heterogeneous MapReduce for C++20" LANGUAGES CXX)

option(YOKE_BUILD_COMMAND "Build the yoke command" ${PROJECT_IS_TOP_LEVEL})
option(YOKE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS iostreams json)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(OpenCL REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd CONFIG REQUIRED)

file(GLOB library_sources CONFIGURE_DEPENDS src/base/*.cpp src/compiler/*.cpp src/device/*.cpp src/io/*.cpp
     src/runtime/*.cpp src/schedule/*.cpp)
add_library(yoke SHARED ${library_sources})
add_library(yoke::yoke ALIAS yoke)
target_compile_features(yoke PUBLIC cxx_std_20)
# A fused multiply-add on the host alone would make it round differently from the devices.
target_compile_options(yoke PUBLIC -ffp-contract=off)
target_include_directories(yoke PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(yoke PUBLIC Boost::headers PRIVATE Boost::iostreams Boost::json FastFloat::fast_float fmt::fmt
                      hwy::hwy OpenCL::OpenCL TBB::tbb ZLIB::ZLIB zstd::libzstd_shared)

if(YOKE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
