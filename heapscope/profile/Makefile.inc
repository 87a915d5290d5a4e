reading_sources += \
    %D%/capabilities.h \
    %D%/decoders.h \
    %D%/decompress.cpp %D%/decompress.h \
    %D%/error.h \
    %D%/holders.h \
    %D%/identity.cpp %D%/identity.h \
    %D%/ids.h \
    %D%/inputs.cpp %D%/inputs.h \
    %D%/jobs.cpp %D%/jobs.h \
    %D%/limits.h \
    %D%/massif_parser.cpp %D%/massif_parser.h \
    %D%/massif_tree.cpp %D%/massif_tree.h \
    %D%/profile.cpp %D%/profile.h \
    %D%/profile_parser.cpp %D%/profile_parser.h \
    %D%/profile_parser_inspections.cpp \
    %D%/read.cpp %D%/read.h \
    %D%/record_stream.cpp %D%/record_stream.h \
    %D%/series.cpp %D%/series.h \
    %D%/source.cpp %D%/source.h \
    %D%/timeline.cpp %D%/timeline.h
reading_tests += tests/unit/reading_test.cpp tests/fuzz/exercise.h

# `make fuzz` runs libFuzzer on each reader in turn, starting from the fixtures. It needs Clang.
FUZZ_CXX = clang++
FUZZ_SECONDS = 300
fuzz_flags = -std=c++20 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
fuzz_sources = $(filter %.cpp,$(freestanding_sources) $(reading_sources)) \
    heapscope/base/memory_libc.cpp tests/fuzz/fuzz_readers.cpp
EXTRA_DIST += tests/fuzz/fuzz_readers.cpp

fuzz/%.o: %.cpp $(filter %.h,$(freestanding_sources) $(reading_sources)) tests/fuzz/exercise.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CXX)$(FUZZ_CXX) $(fuzz_flags) -I. $(AM_CPPFLAGS) $(CLI_CFLAGS) -c $< -o $@

fuzz/fuzz_readers: $(fuzz_sources:%.cpp=fuzz/%.o)
	$(AM_V_CXXLD)$(FUZZ_CXX) $(fuzz_flags) $^ $(CLI_LIBS) -o $@

.PHONY: fuzz
fuzz: fuzz/fuzz_readers
	for seed in version1.hsp version1-ages.hsp version1-mappings.hsp version1-holders.hsp \
	        version1-attached.hsp version1.massif; do \
	    $(MKDIR_P) fuzz/corpus/$$seed && cp $(srcdir)/tests/fixtures/$$seed fuzz/corpus/$$seed/ && \
	    $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=fuzz/ fuzz/corpus/$$seed \
	        || exit; \
	done
EXTRA_DIST += tests/fixtures
EXTRA_DIST += tests/bench/scale.py
