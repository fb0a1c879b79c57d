cmake_minimum_required(VERSION 3.25)
project(yoke VERSION 0.1.0 DESCRIPTION "Heterogeneous MapReduce for C++20" LANGUAGES CXX)

option(YOKE_BUILD_COMMAND "Build the yoke command" ${PROJECT_IS_TOP_LEVEL})
option(YOKE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(YOKE_INSTALL "Add Yoke's files to cmake --install" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS iostreams json)
find_package(dragonbox REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(OpenCL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
find_package(zstd CONFIG REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

include(cmake/embed.cmake)
yoke_embed(kernels kernels/*.cl)
yoke_embed(templates src/profile/templates/*)

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(yoke SHARED ${library_sources})
add_library(yoke::yoke ALIAS yoke)
target_compile_features(yoke PUBLIC cxx_std_20)
# A fused multiply-add on the host alone would make it round differently from the devices.
target_compile_options(yoke PUBLIC -ffp-contract=off)
target_include_directories(yoke PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src
                           ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(yoke PUBLIC Boost::headers PRIVATE Boost::iostreams Boost::json dragonbox::dragonbox
                      FastFloat::fast_float fmt::fmt hwy::hwy OpenCL::OpenCL PkgConfig::isal PkgConfig::lz4
                      PkgConfig::xxhash TBB::tbb zstd::libzstd_shared)

file(GLOB job_sources CONFIGURE_DEPENDS jobs/*/*.cpp)
add_library(yoke_jobs SHARED ${job_sources})
add_library(yoke::jobs ALIAS yoke_jobs)
target_include_directories(yoke_jobs PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/jobs/include>)
# At -O2, GCC leaves loops of unknown length scalar.
target_compile_options(yoke_jobs PRIVATE $<$<CONFIG:Release>:-O3>)
target_link_libraries(yoke_jobs PUBLIC yoke::yoke PRIVATE fmt::fmt)

if(YOKE_BUILD_COMMAND)
  find_package(cxxopts REQUIRED)
  file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp bench/*.cpp)
  add_executable(yoke_command ${command_sources})
  set_target_properties(yoke_command PROPERTIES OUTPUT_NAME yoke)
  # The hand-written baseline gets its best flags.
  set_source_files_properties(bench/handwritten_kmeans.cpp PROPERTIES COMPILE_OPTIONS -O3)
  target_compile_definitions(yoke_command PRIVATE YOKE_VERSION="${PROJECT_VERSION}")
  target_include_directories(yoke_command PRIVATE src .)
  target_link_libraries(yoke_command PRIVATE yoke::jobs Boost::json cxxopts::cxxopts fmt::fmt hwy::hwy TBB::tbb)
endif()

if(YOKE_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/packages.cmake)
  endif()
endif()

if(YOKE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(bench/library)
  if(YOKE_INSTALL AND YOKE_BUILD_COMMAND)
    add_subdirectory(test/install)
  endif()
endif()
