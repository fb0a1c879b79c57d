# What can be shown of the GPU path without a GPU.
set(yoke $<TARGET_FILE:yoke_command>)
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels)

yoke_test(selftest.cpu_shape ${yoke} selftest --kernel-shape cpu)
yoke_test(selftest.gpu_shape ${yoke} selftest --kernel-shape gpu --device-memory 8M --kernels ${kernels}/native)
yoke_test(selftest.no_double ${yoke} selftest --kernel-shape gpu --hide-double --kernels ${kernels}/no_double
          "--only=double,float,row sums,k = 8,texts")
# Oclgrind aborts if two launches overlap, so each job is one split.
yoke_test(selftest.oclgrind sh ${PROJECT_SOURCE_DIR}/test/support/under_oclgrind.sh ${yoke} selftest --rows 600
          --device-memory 2M --split-records 1000000)

add_library(miscompiler MODULE miscompiler.cpp)
target_include_directories(miscompiler PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_libraries(miscompiler PRIVATE ${CMAKE_DL_LIBS})
yoke_test(selftest.faulty_device ${CMAKE_CURRENT_SOURCE_DIR}/faulty_device.sh ${yoke} $<TARGET_FILE:miscompiler>)

add_executable(building_blocks_source building_blocks_source.cpp)
target_include_directories(building_blocks_source PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(building_blocks_source PRIVATE yoke::yoke OpenCL::OpenCL)
add_test(NAME selftest.forget_kernels COMMAND ${CMAKE_COMMAND} -E rm -rf ${kernels})
add_test(NAME gpu_compilers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu_compilers.sh ${kernels}
                                    $<TARGET_FILE:building_blocks_source>)
set_tests_properties(selftest.forget_kernels PROPERTIES FIXTURES_SETUP no_kernels)
set_tests_properties(selftest.gpu_shape selftest.no_double PROPERTIES FIXTURES_REQUIRED no_kernels FIXTURES_SETUP kernels)
set_tests_properties(gpu_compilers PROPERTIES FIXTURES_REQUIRED kernels RUN_SERIAL ON)

yoke_test(bundle ${CMAKE_CURRENT_SOURCE_DIR}/bundle.sh ${PROJECT_BINARY_DIR})
