tool_sources += \
    heapscope/tool/ir/block_builder.cpp heapscope/tool/ir/block_builder.h \
    heapscope/tool/ir/flatten.cpp heapscope/tool/ir/flatten.h \
    heapscope/tool/ir/folding.cpp heapscope/tool/ir/folding.h \
    heapscope/tool/ir/fused_multiply_add.cpp heapscope/tool/ir/fused_multiply_add.h \
    heapscope/tool/ir/instruction_count.cpp heapscope/tool/ir/instruction_count.h \
    heapscope/tool/ir/integer_blocks.cpp heapscope/tool/ir/integer_blocks.h \
    heapscope/tool/ir/known_registers.h \
    heapscope/tool/ir/lanes.cpp heapscope/tool/ir/lanes.h \
    heapscope/tool/ir/load_order.cpp heapscope/tool/ir/load_order.h \
    heapscope/tool/ir/operands.h \
    heapscope/tool/ir/optimize.cpp heapscope/tool/ir/optimize.h \
    heapscope/tool/ir/trees.cpp heapscope/tool/ir/trees.h \
    heapscope/tool/ir/vector_registers.cpp heapscope/tool/ir/vector_registers.h \
    heapscope/tool/ir/vex_speedups.cpp

# Sends VEX's calls of its self-checks and its passes to optimize.cpp.
heapscope_tool_tool_LINK += -Wl,--wrap=sanityCheckIRSB,--wrap=cprop_BB,--wrap=do_deadcode_BB \
    -Wl,--wrap=isFlatIRSB,--wrap=do_minimal_initial_iropt_BB $(VEX_WRAP_FLAGS)
# These go to vex_speedups.cpp.
heapscope_tool_tool_LINK += -Wl,--wrap=emptyIRSB,--wrap=typeOfIRExpr
