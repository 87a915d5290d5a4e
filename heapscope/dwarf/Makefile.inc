dwarf_sources = \
    %D%/c_library.h %D%/constants.h %D%/cursor.h %D%/expression.h %D%/line_program.h \
    %D%/variables.h
