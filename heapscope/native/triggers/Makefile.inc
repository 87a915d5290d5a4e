native_trigger_sources = \
    %D%/triggers.cpp %D%/triggers.h
# The part that runs in the reader of symbols.
native_trigger_symbol_sources =
