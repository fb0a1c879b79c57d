# Writes generated/GROUP.hpp, which holds each file that matches `pattern` as the string yoke::GROUP::STEM.
function(yoke_embed group pattern)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND strings "inline constexpr std::string_view ${name} = R\"embedded(${text})embedded\";\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${group}.hpp @ONLY
       CONTENT "#pragma once\n#include <string_view>\nnamespace yoke::@group@ {\n@strings@}\n")
endfunction()
