weft_add_library(WeftTarget
  SOURCES
    Profiles.cpp
    Target.cpp
  LINK WeftSupport)
# A profile has the baseline's value wherever it gives none.
set_source_files_properties(Profiles.cpp PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
