# Run by `cmake --install`. Installs the headers of public_headers.txt and all that they include,
# from the folder halocorr_source into the folder halocorr_include.
function(halocorr_install_headers)
  cmake_path(ABSOLUTE_PATH halocorr_include BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/")
  file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/public_headers.txt" pending)
  set(done "")
  while(pending)
    list(POP_FRONT pending header)
    list(APPEND done ${header})
    cmake_path(GET header PARENT_PATH folder)
    file(INSTALL "${halocorr_source}/${header}" DESTINATION "${halocorr_include}/${folder}")

    file(STRINGS "${halocorr_source}/${header}" included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND pending ${included})
    list(REMOVE_ITEM pending ${done})
  endwhile()
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()

halocorr_install_headers()
