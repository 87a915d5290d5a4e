dwarf_sources = %D%/cursor.h %D%/line_program.h
