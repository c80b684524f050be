weft_add_library(WeftTarget
  SOURCES
    MachineModel.cpp
    Profiles.cpp
    Target.cpp
    TuningDatabase.cpp
  LINK WeftSupport)

# Sets `variable` to the files' contents, as a list of C++ string literals.
function(weft_quote_files variable)
  set(literals)
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    string(APPEND literals "R\"json(${text})json\",\n")
  endforeach()
  set(${variable} "${literals}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

set(files baseline mali adreno apple intel amd nvidia)
list(TRANSFORM files REPLACE ".+" "profiles/\\0.json")
weft_quote_files(profiles ${files})
weft_quote_files(rules devices.json)
file(CONFIGURE OUTPUT Embedded.inc @ONLY CONTENT [[
static constexpr const char *kProfiles[] = {@profiles@};
static constexpr const char *kDeviceRules = {@rules@};
]])
target_include_directories(WeftTarget PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
