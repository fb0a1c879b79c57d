find_package(Catch2 REQUIRED)

# Tests spend their time in the library and in kernels, so their own code is built for a quick compile.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../src)
target_link_libraries(test_support PUBLIC yoke::jobs Catch2::Catch2 fmt::fmt TBB::tbb Boost::iostreams Boost::json)
set(suites io compiler device runtime shuffle jobs profile)
if(TARGET yoke_command)
  target_compile_definitions(test_support PUBLIC YOKE_COMMAND="$<TARGET_FILE:yoke_command>")
  list(APPEND suites cli)
endif()
target_precompile_headers(test_support PRIVATE support/catch.hpp <fmt/format.h> <filesystem> <fstream> <thread>)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# yoke_test(NAME COMMAND...) keeps a test's caches in the build folder. PoCL would otherwise hide a division by zero.
function(yoke_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(caches ${CMAKE_CURRENT_BINARY_DIR}/cache)
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT
                       "POCL_CACHE_DIR=${caches}/pocl;YOKE_CACHE_DIR=${caches}/yoke;POCL_SIGFPE_HANDLER=0")
endfunction()

foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*_test.cpp)
  if(sources)
    add_executable(${suite}_test ${sources})
    target_link_libraries(${suite}_test PRIVATE test_support)
    target_precompile_headers(${suite}_test REUSE_FROM test_support)
    yoke_test(${suite} ${suite}_test)
  endif()
endforeach()
target_link_libraries(shuffle_test PRIVATE OpenCL::OpenCL)
# Its own cl* functions stand between libyoke and the driver.
target_sources(device_test PRIVATE device/driver.cpp)
set_target_properties(device_test PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(device_test PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
if(TARGET cli_test)
  add_dependencies(cli_test yoke_command)
  add_dependencies(device_test yoke_command)
  target_compile_definitions(cli_test PRIVATE YOKE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                              YOKE_EXAMPLES_DIR="${CMAKE_CURRENT_BINARY_DIR}")
  foreach(example sales wordcount)
    add_executable(example_${example} ../docs/examples/${example}.cpp)
    target_link_libraries(example_${example} PRIVATE yoke::yoke)
    add_dependencies(cli_test example_${example})
  endforeach()
endif()

# Cases that need an environment of their own.
yoke_test(two_devices ${CMAKE_COMMAND} -E env "POCL_DEVICES=pthread basic" $<TARGET_FILE:runtime_test> [two-devices])
yoke_test(two_devices_faults ${CMAKE_COMMAND} -E env "POCL_DEVICES=pthread basic" $<TARGET_FILE:device_test>
          [two-devices])
yoke_test(comma_locale sh ${CMAKE_CURRENT_SOURCE_DIR}/support/in_comma_locale.sh $<TARGET_FILE:compiler_test> [locale])
foreach(suite compiler shuffle jobs)
  yoke_test(oclgrind_${suite} sh ${CMAKE_CURRENT_SOURCE_DIR}/support/under_oclgrind.sh $<TARGET_FILE:${suite}_test>
            [oclgrind])
endforeach()

if(TARGET yoke_command)
  add_subdirectory(gpu)
endif()

# yoke_misuse(NAME MEND) passes if the compiler rejects that case of misuse.cpp in words that match MEND.
function(yoke_misuse name mend)
  set(includes "$<TARGET_PROPERTY:test_support,INCLUDE_DIRECTORIES>")
  add_test(NAME misuse_${name} COMMAND_EXPAND_LISTS
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -w -DMISUSE_${name}
                   "-I$<JOIN:$<FILTER:${includes},EXCLUDE,^/usr/include$>,;-I>" ${CMAKE_CURRENT_SOURCE_DIR}/compiler/misuse.cpp)
  set_tests_properties(misuse_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${mend}")
endfunction()
yoke_misuse(std_math "yoke::sqrt\\(x\\)|use_auto_yoke_math")
yoke_misuse(std_max "use_auto_yoke_math")
yoke_misuse(plain_variable "use_auto")
yoke_misuse(plain_table "ctx.array\\(table\\)|use_auto_yoke_math_ctx_array")
yoke_misuse(plain_struct "or_yoke_make")
yoke_misuse(static_cast "convert it with yoke::cast")
yoke_misuse(narrowing "this would narrow the value")
