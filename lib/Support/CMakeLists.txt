weft_add_library(WeftSupport
  SOURCES Blobs.cpp Constants.cpp Index.cpp Nesting.cpp Profiles.cpp Target.cpp
  LINK MLIRIR)
# A profile has the baseline's value wherever it gives none.
set_source_files_properties(Profiles.cpp PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
