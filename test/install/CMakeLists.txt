string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)

# A sanitized library links only into a sanitized program, so the consumer takes this build's flags.
add_test(NAME install.find_package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/find_package.sh ${PROJECT_BINARY_DIR}
                                           "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}")
add_test(NAME install.fetch_content COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch_content.sh ${PROJECT_SOURCE_DIR})
add_test(NAME install.packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packages.sh ${PROJECT_BINARY_DIR})

set_tests_properties(install.find_package install.fetch_content PROPERTIES ENVIRONMENT
                     "CXX=${CMAKE_CXX_COMPILER};CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
# Both write the build's install manifest.
set_tests_properties(install.find_package install.packages PROPERTIES RESOURCE_LOCK install_manifest)
# It compiles the library again, on every core.
set_tests_properties(install.fetch_content PROPERTIES RUN_SERIAL ON)

# Never built here: it gives the linters and editors the consumer's flags.
add_executable(install_consumer EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(install_consumer PRIVATE yoke::jobs)
