EXTRA_DIST += debian %D%/heapscope.pc.in %D%/man/make-pages %D%/man/page.awk \
    %D%/cmake/heapscopeConfig.cmake.in %D%/cmake/heapscopeConfigVersion.cmake.in

cmakedir = $(libdir)/cmake/heapscope
dist_cmake_SCRIPTS = %D%/cmake/record-and-check

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = %D%/bash-completion/heapscope

# These files name the folders, and are written as they are installed, so that they follow
# `make install prefix=DIR`.
installed_pc_file = $(DESTDIR)$(libdir)/pkgconfig/heapscope.pc
cmake_files = heapscopeConfig.cmake heapscopeConfigVersion.cmake
fill_in = sed -e 's|[@]prefix@|$(prefix)|' -e 's|[@]bindir@|$(bindir)|' -e 's|[@]libdir@|$(libdir)|' \
    -e 's|[@]includedir@|$(includedir)|' -e 's|[@]pkglibexecdir@|$(pkglibexecdir)|' \
    -e 's|[@]VERSION@|$(VERSION)|' -e 's|[@]VALGRIND_INCLUDEDIR@|$(VALGRIND_INCLUDEDIR)|'

.PHONY: install-package-files uninstall-package-files install-manual uninstall-manual

install-package-files:
	$(MKDIR_P) '$(DESTDIR)$(libdir)/pkgconfig' '$(DESTDIR)$(cmakedir)'
	@$(fill_in) $(srcdir)/%D%/heapscope.pc.in >'$(installed_pc_file)'
	@chmod 644 '$(installed_pc_file)'
	@for name in $(cmake_files); do \
	    $(fill_in) $(srcdir)/%D%/cmake/$$name.in >'$(DESTDIR)$(cmakedir)'/$$name && \
	    chmod 644 '$(DESTDIR)$(cmakedir)'/$$name || exit; \
	done

uninstall-package-files:
	rm -f '$(installed_pc_file)' $(cmake_files:%='$(DESTDIR)$(cmakedir)'/%)

# The man pages are the commands' own help, so they describe this build and cannot drift from it.
if CAN_RUN_PROGRAMS
all-local: man/heapscope.1
endif
CLEANFILES += man/*.1

man/heapscope.1: bin/heapscope$(EXEEXT) %D%/man/make-pages %D%/man/page.awk
	$(AM_V_GEN)AWK='$(AWK)' $(SHELL) $(srcdir)/%D%/man/make-pages bin/heapscope$(EXEEXT) man

manual_pages = $(wildcard $(srcdir)/docs/*.md)
manual_images = $(wildcard $(srcdir)/docs/images/*)
top_documents = $(wildcard $(addprefix $(srcdir)/,README.md NEWS))

install-manual: all
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs/images' '$(DESTDIR)$(mandir)/man1'
	@$(INSTALL_DATA) $(top_documents) '$(DESTDIR)$(docdir)'
	@$(INSTALL_DATA) $(manual_pages) '$(DESTDIR)$(docdir)/docs'
	@$(INSTALL_DATA) $(manual_images) '$(DESTDIR)$(docdir)/docs/images'
	@test ! -f man/heapscope.1 || $(INSTALL_DATA) man/*.1 '$(DESTDIR)$(mandir)/man1'

uninstall-manual:
	rm -f '$(DESTDIR)$(mandir)'/man1/heapscope.1 '$(DESTDIR)$(mandir)'/man1/heapscope-*.1
	@rm -f $(patsubst $(srcdir)/%,'$(DESTDIR)$(docdir)'/%,$(top_documents) $(manual_pages) $(manual_images))
	-rmdir '$(DESTDIR)$(docdir)/docs/images' '$(DESTDIR)$(docdir)/docs' '$(DESTDIR)$(docdir)'
