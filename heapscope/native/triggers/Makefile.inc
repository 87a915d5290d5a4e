native_trigger_sources = \
    %D%/firing.h %D%/hook.h %D%/patcher.h \
    %D%/triggers.cpp %D%/triggers.h
# The part that runs in the reader of symbols.
native_trigger_symbol_sources = %D%/object_patcher.h

if BUILD_NATIVE_TRIGGERS
native_trigger_sources += %D%/firing.cpp
native_trigger_symbol_sources += \
    heapscope/base/glob.cpp heapscope/base/short_name.cpp heapscope/recorder/triggers/trigger.cpp \
    %D%/code_edits.cpp %D%/code_edits.h \
    %D%/code_space.cpp %D%/code_space.h \
    %D%/detours.cpp %D%/detours.h \
    %D%/function_code.cpp %D%/function_code.h \
    %D%/instruction.cpp %D%/instruction.h \
    %D%/named_code.cpp %D%/named_code.h \
    %D%/object_code.cpp %D%/object_code.h \
    %D%/object_patcher.cpp \
    %D%/refusals.cpp %D%/refusals.h \
    %D%/symbol_filter.cpp %D%/symbol_filter.h \
    %D%/trampoline_writer.cpp %D%/trampoline_writer.h \
    %D%/trampolines.cpp %D%/trampolines.h
endif
