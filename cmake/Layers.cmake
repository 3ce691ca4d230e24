# The libraries of bisheng-passes/, and the check on what each includes.

if(CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE files "${FOLDER}/*.cpp" "${FOLDER}/*.h")
  foreach(file IN LISTS files)
    file(STRINGS "${file}" includes REGEX "^#include \"bisheng-passes/")
    list(FILTER includes EXCLUDE REGEX "\"bisheng-passes/(${ALLOWED})/")
    if(includes)
      message(FATAL_ERROR "${file} reaches outside its layers (${ALLOWED}): ${includes}")
    endif()
  endforeach()
  file(TOUCH "${STAMP}")
  return()
endif()

function(bisheng_use_layers target)
  list(TRANSFORM ARGN REPLACE "/" "-")
  list(TRANSFORM ARGN PREPEND bisheng-)
  target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()

# bisheng_add_layer(folder used...): a library of all the sources under a folder.
function(bisheng_add_layer folder)
  string(REPLACE "/" "-" target "bisheng-${folder}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp" "${folder}/*.h")
  string(JOIN "|" allowed ${folder} ${ARGN})
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${target}.checked")
  add_custom_command(OUTPUT "${stamp}" DEPENDS ${sources} VERBATIM
    COMMENT "Checking the includes of ${folder}"
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${folder}"
      "-DALLOWED=${allowed}" "-DSTAMP=${stamp}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  bisheng_add_library(${target} ${sources} "${stamp}")
  bisheng_use_layers(${target} ${ARGN})
endfunction()
