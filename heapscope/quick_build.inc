# Most of the time of compiling a reader's file goes to the same few templates. So the unit tests,
# and the command with --enable-quick-build, compile each folder's files as one.
reading_units = \
    unity/analysis.cpp \
    unity/analysis-check.cpp \
    unity/analysis-code.cpp \
    unity/analysis-growth.cpp \
    unity/analysis-inspections.cpp \
    unity/profile.cpp \
    unity/report.cpp \
    unity/report-check.cpp \
    unity/report-export.cpp \
    unity/report-growth.cpp \
    unity/report-inspections.cpp
CLEANFILES += $(reading_units)

files_of_unit = $(foreach file,$(filter %.cpp,$(reading_sources)),\
    $(if $(filter heapscope/$(subst -,/,$1)/,$(dir $(file))),$(file)))

$(reading_units): unity/%.cpp: Makefile
	@$(MKDIR_P) $(@D) && printf '#include "%s"\n' $(call files_of_unit,$*) >$@

# The standard headers take a third of the rest. They are precompiled once for each set of flags,
# with the CXXFLAGS that they inherit from the objects that need them.
if QUICK_BUILD
standard_headers = algorithm array atomic bit cstdint optional span string_view utility
hosted_headers = cmath functional map memory set string unordered_map vector
CLEANFILES += pch/*

pch/command.h.gch: standard_headers += $(hosted_headers) chrono fmt/format.h
pch/command.h.gch: pch_flags = $(bin_heapscope_CPPFLAGS)
pch/unit.h.gch: standard_headers += $(hosted_headers)
pch/unit.h.gch: pch_flags = $(tests_unit_unit_tests_CPPFLAGS) $(SANITIZER_FLAGS)
pch/thread.h.gch: standard_headers += $(hosted_headers)
pch/thread.h.gch: pch_flags = $(tests_unit_unit_tests_CPPFLAGS) $(thread_sanitizer_flags)
pch/%.h.gch:
	@$(MKDIR_P) $(@D) && printf '#include <%s>\n' $(standard_headers) >pch/$*.h
	$(AM_V_GEN)$(CXX) $(pch_flags) $(CPPFLAGS) $(CXXFLAGS) -x c++-header pch/$*.h -o $@

# Automake would take a second rule for the same targets for a mistake.
precompiled_tool_objects = $(heapscope_tool_tool_OBJECTS)
$(precompiled_tool_objects): pch/tool.h.gch
$(heapscope_native_preload_so_OBJECTS): pch/native.h.gch
$(bin_heapscope_OBJECTS): pch/command.h.gch
$(tests_unit_unit_tests_OBJECTS): pch/unit.h.gch
$(tests_unit_thread_tests_OBJECTS): pch/thread.h.gch
# With precompiled headers, GCC 12 wrongly sees an overflow in the `operator+` of strings.
false_warnings = -Wno-array-bounds -Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread
%.o: WARNING_FLAGS += $(if $(filter pch/command% pch/unit%,$^),$(false_warnings))
%.o: private CPPFLAGS += $(patsubst %.gch,-include %,$(filter %.gch,$^))
endif
