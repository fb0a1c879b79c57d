# Writes kernels.hpp into `folder`, holding each file of kernels/ as a string of the same name.
function(yoke_embed_kernels folder)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND strings "inline constexpr std::string_view ${name} = R\"opencl(${text})opencl\";\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/kernels.hpp @ONLY
       CONTENT "#pragma once\n#include <string_view>\nnamespace yoke::kernels {\n@strings@}\n")
endfunction()
