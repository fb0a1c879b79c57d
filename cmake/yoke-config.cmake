# Read by find_package(yoke). The public headers include Boost's; every other dependency is private to the libraries.
include(CMakeFindDependencyMacro)
find_dependency(Boost 1.81 CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/yoke-targets.cmake)
