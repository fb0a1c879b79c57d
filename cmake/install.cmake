# What `cmake --install` puts under a prefix. Nothing in it names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/yoke)

# Before 1.0, each minor version may break the interface.
set_target_properties(yoke yoke_jobs PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH $ORIGIN)
write_basic_package_version_file(yoke-config-version.cmake COMPATIBILITY SameMinorVersion)

set_target_properties(yoke_jobs PROPERTIES EXPORT_NAME jobs)
install(TARGETS yoke yoke_jobs EXPORT yoke-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ jobs/include/ TYPE INCLUDE)
install(EXPORT yoke-targets NAMESPACE yoke:: DESTINATION ${package_folder})
install(FILES cmake/yoke-config.cmake ${PROJECT_BINARY_DIR}/yoke-config-version.cmake DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)

if(YOKE_BUILD_COMMAND)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(yoke_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS yoke_command)
endif()
