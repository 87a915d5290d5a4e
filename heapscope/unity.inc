# Most of the time of compiling a reader's file goes to the same few templates. So the unit tests,
# and the command with --enable-unity, compile each folder's files as one.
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
