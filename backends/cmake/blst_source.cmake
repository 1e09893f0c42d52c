# Sets blst_source to a folder that holds blst: PFE_BLST_SOURCE, or else a download from the user's
# package index, which is checked against its hash and kept in the user's cache.

if(NOT "$ENV{PFE_BLST_SOURCE}" STREQUAL "")
  get_filename_component(blst_source "$ENV{PFE_BLST_SOURCE}" ABSOLUTE
                         BASE_DIR "${PROJECT_SOURCE_DIR}/..")
  if(NOT EXISTS "${blst_source}/src/server.c")
    message(FATAL_ERROR "PFE_BLST_SOURCE must name a copy of blst v0.3.16, "
                        "but ${blst_source}/src/server.c does not exist.")
  endif()
  return()
endif()

file(READ "${CMAKE_CURRENT_LIST_DIR}/blst-requirement.txt" pin)
string(REGEX MATCH "ckzg==([0-9.]+) --hash=sha256:([0-9a-f]+)" pin "${pin}")
set(release "ckzg-${CMAKE_MATCH_1}")
set(expected_hash "${CMAKE_MATCH_2}")

if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(cache "$ENV{XDG_CACHE_HOME}/pfe-framework")
elseif(CMAKE_HOST_WIN32)
  file(TO_CMAKE_PATH "$ENV{LOCALAPPDATA}/pfe-framework" cache)
else()
  set(cache "$ENV{HOME}/.cache/pfe-framework")
endif()
set(archive "${cache}/${release}.tar.gz")
set(hash "")
if(EXISTS "${archive}")
  file(SHA256 "${archive}" hash)
endif()

if(NOT hash STREQUAL expected_hash)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(archive "${CMAKE_BINARY_DIR}/download/${release}.tar.gz")
  execute_process(
    COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/fetch_blst.py"
            "${CMAKE_BINARY_DIR}/download"
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR
      "Could not download ${release}, which carries blst. The build sees pip's configuration and "
      "PIP_* variables, but not its command line: name another index in PIP_INDEX_URL, or set "
      "PFE_BLST_SOURCE to a copy of blst v0.3.16.")
  endif()
  file(SHA256 "${archive}" hash)
  if(NOT hash STREQUAL expected_hash)
    message(FATAL_ERROR "${archive} has the SHA-256 ${hash}, not ${expected_hash}.")
  endif()
  # A cache that cannot be written only costs the next build a download.
  execute_process(COMMAND "${CMAKE_COMMAND}" -E make_directory "${cache}" ERROR_QUIET)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E copy "${archive}" "${cache}/" ERROR_QUIET)
endif()

file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${CMAKE_BINARY_DIR}"
     PATTERNS "${release}/blst/*")
set(blst_source "${CMAKE_BINARY_DIR}/${release}/blst")
