# Bundles the report's page, and writes it as a C++ string for `report.cc` to include.

set(HLOD_REPORT_PAGE "$ENV{HLOD_REPORT_PAGE}" CACHE PATH
    "The report-page folder of another build, to use instead of running npm")

if(HLOD_REPORT_PAGE)
  set(HLOD_PAGE_FOLDER ${HLOD_REPORT_PAGE})
else()
  find_program(HLOD_NODE node REQUIRED)
  find_program(HLOD_NPM npm REQUIRED)
  set(HLOD_PAGE_FOLDER ${PROJECT_BINARY_DIR}/report-page)
  set(page ${CMAKE_CURRENT_LIST_DIR}/page)
  set(manifests ${page}/package.json ${page}/package-lock.json)
  set(installed ${HLOD_PAGE_FOLDER}/node_modules/.package-lock.json)
  file(MAKE_DIRECTORY ${HLOD_PAGE_FOLDER})
  file(GLOB page_sources CONFIGURE_DEPENDS ${page}/src/*)

  add_custom_command(OUTPUT ${installed} DEPENDS ${manifests}
    WORKING_DIRECTORY ${HLOD_PAGE_FOLDER}
    COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
    COMMAND ${HLOD_NPM} ci --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error
    COMMENT "Installing the report page's libraries" VERBATIM)

  set(list_licenses ${PROJECT_SOURCE_DIR}/scripts/list-licenses.mjs)
  add_custom_command(OUTPUT ${HLOD_PAGE_FOLDER}/report_page.inc ${HLOD_PAGE_FOLDER}/licenses.txt
    DEPENDS ${installed} ${page_sources} ${page}/embed.mjs ${list_licenses}
    WORKING_DIRECTORY ${HLOD_PAGE_FOLDER}
    COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=node_modules node_modules/.bin/esbuild
      ${page}/src/main.ts ${page}/src/style.css --bundle --minify --target=es2022
      --legal-comments=none --log-level=warning --metafile=inputs.json --outdir=.
    COMMAND ${HLOD_NODE} ${list_licenses} inputs.json licenses.txt
    COMMAND ${HLOD_NODE} ${page}/embed.mjs
    COMMENT "Bundling the report page" VERBATIM)
  add_custom_target(report_page DEPENDS ${HLOD_PAGE_FOLDER}/report_page.inc)
  add_dependencies(hlod_daemon_report report_page)
endif()

target_include_directories(hlod_daemon_report SYSTEM PRIVATE ${HLOD_PAGE_FOLDER})
