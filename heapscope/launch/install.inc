# Installs the tool as a complete VALGRIND_LIB, and links it into Valgrind's own folder on request.
installed_tool_files = heapscope-$(VALGRIND_PLATFORM) vgpreload_heapscope-$(VALGRIND_PLATFORM).so

.PHONY: install-tool uninstall-tool register unregister

install-tool: all
	$(MKDIR_P) '$(DESTDIR)$(pkglibexecdir)'
	@for file in '$(VALGRIND_TOOLDIR)'/*; do \
	    case $${file##*/} in heapscope-* | vgpreload_heapscope-*) continue ;; esac; \
	    ln -sfn "$$file" '$(DESTDIR)$(pkglibexecdir)/' || exit; \
	done
	for name in $(installed_tool_files) $(native_files); do \
	    $(INSTALL) "libexec/heapscope/$$name" '$(DESTDIR)$(pkglibexecdir)' || exit; \
	done

install-data-hook:
	@printf '%s\n' '' \
	    '"$(bindir)/heapscope run PROGRAM" works now.' \
	    'For plain "valgrind --tool=heapscope PROGRAM", do one of these:' \
	    '    sudo make register' \
	    '    export VALGRIND_LIB=$(pkglibexecdir)    # needs no root' ''

uninstall-tool:
	@test ! -d '$(DESTDIR)$(pkglibexecdir)' || { \
	    cd '$(DESTDIR)$(pkglibexecdir)' && rm -f $(installed_tool_files) $(native_files) && \
	    find . -type l -exec rm -f {} + ; }
	-rmdir '$(DESTDIR)$(pkglibexecdir)'
	@test ! -L '$(DESTDIR)$(VALGRIND_TOOLDIR)/heapscope-$(VALGRIND_PLATFORM)' || \
	    echo 'heapscope is still linked into $(VALGRIND_TOOLDIR): run "make unregister".'

register: install-tool
	@test -z '$(DESTDIR)' || $(MKDIR_P) '$(DESTDIR)$(VALGRIND_TOOLDIR)'
	@test -w '$(DESTDIR)$(VALGRIND_TOOLDIR)' || { \
	    echo 'Cannot write to $(DESTDIR)$(VALGRIND_TOOLDIR). Run this as root, or instead:'; \
	    echo '    export VALGRIND_LIB=$(pkglibexecdir)'; exit 1; } >&2
	@for name in $(installed_tool_files); do \
	    ln -sf '$(pkglibexecdir)'/"$$name" '$(DESTDIR)$(VALGRIND_TOOLDIR)/' || exit; \
	done
	@echo '"valgrind --tool=heapscope PROGRAM" works now; "make unregister" undoes this.'

unregister:
	cd '$(DESTDIR)$(VALGRIND_TOOLDIR)' && rm -f $(installed_tool_files)
