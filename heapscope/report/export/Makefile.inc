reading_sources += \
    %D%/callgrind.cpp %D%/callgrind.h \
    %D%/csv.cpp %D%/csv.h \
    %D%/folded.cpp %D%/folded.h \
    %D%/massif.cpp %D%/massif.h \
    %D%/massif_sum.cpp %D%/massif_sum.h \
    %D%/stack_view.cpp %D%/stack_view.h \
    %D%/timeline.cpp %D%/timeline.h
if HAVE_PROTOZERO
reading_sources += %D%/pprof.cpp %D%/pprof.h
endif
if HAVE_SQLITE3
reading_sources += \
    %D%/database.cpp %D%/database.h \
    %D%/sqlite.cpp %D%/sqlite.h \
    %D%/sqlite_schema.h
endif
command_sources += \
    heapscope/cli/export.cpp heapscope/cli/export_formats.h \
    heapscope/cli/export_history.cpp \
    heapscope/cli/export_stacks.cpp
