# Tools for maintainers. They are built only when named: `cmake --build build --target hlod-fit`.

file(GLOB fit_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/fit/*.cc)
list(FILTER fit_sources EXCLUDE REGEX "/main\\.cc$")
add_library(hlod_tools_fit STATIC EXCLUDE_FROM_ALL ${fit_sources})
target_link_libraries(hlod_tools_fit PUBLIC hlod_daemon_workspace)

add_executable(hlod-fit EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/fit/main.cc)
target_link_libraries(hlod-fit PRIVATE hlod_tools_fit)
