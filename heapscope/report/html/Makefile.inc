# In the order in which the page runs them.
html_scripts = \
    %D%/assets/dom.js \
    %D%/assets/focus.js \
    %D%/assets/address.js \
    %D%/assets/format.js \
    %D%/assets/names.js \
    %D%/assets/data.js \
    %D%/assets/code.js \
    %D%/assets/process.js \
    %D%/assets/search.js \
    %D%/assets/selection.js \
    %D%/assets/table.js \
    %D%/assets/source.js \
    %D%/assets/answer.js \
    %D%/assets/resident.js \
    %D%/assets/axes.js \
    %D%/assets/charts.js \
    %D%/assets/curves.js \
    %D%/assets/bands.js \
    %D%/assets/marks.js \
    %D%/assets/legend.js \
    %D%/assets/timeline.js \
    %D%/assets/picker.js \
    %D%/assets/call_tree.js \
    %D%/assets/flame.js \
    %D%/assets/function_detail.js \
    %D%/assets/functions.js \
    %D%/assets/explorer.js \
    %D%/assets/process_view.js \
    %D%/assets/run_view.js \
    %D%/assets/main.js
html_assets = %D%/embed.sh %D%/assets/page.html %D%/assets/page.css $(html_scripts)
EXTRA_DIST += $(html_assets) tests/bench/html_scale.py \
    .npmrc eslint.config.mjs package.json package-lock.json

command_sources += heapscope/cli/report_html.cpp heapscope/cli/report_html.h

if HAVE_CHARTJS
command_sources += \
    %D%/answer.cpp %D%/answer.h \
    %D%/document.cpp %D%/document.h \
    %D%/history.cpp %D%/history.h \
    %D%/page.cpp %D%/page.h \
    %D%/process_data.cpp %D%/process_data.h \
    %D%/site_order.cpp %D%/site_order.h \
    %D%/sources.cpp %D%/sources.h \
    %D%/stack_tree.cpp %D%/stack_tree.h \
    %D%/thinning.cpp %D%/thinning.h \
    %D%/writing.cpp %D%/writing.h
nodist_bin_heapscope_SOURCES += %D%/page_template.cpp
CLEANFILES += %D%/page_template.cpp

%D%/page_template.cpp: $(html_assets) $(CHARTJS)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && (cd $(srcdir) && $(SHELL) %D%/embed.sh %D%/assets/page.html \
	    %D%/assets/page.css $(CHARTJS) $(html_scripts)) >$@.tmp && mv $@.tmp $@
endif
