EXTRA_DIST += %D%/bench.py %D%/catalog.py %D%/processes.py %D%/redis_load.py %D%/runner.py \
    %D%/synchronisations.py %D%/tables.py %D%/targets.py %D%/waiting.py %D%/stopwatch.c \
    %D%/workloads

# The system's Python comes first: it is also a workload, and others may be built unoptimised.
bench_interpreter = $$(command -v /usr/bin/python3 || echo python3)

.PHONY: bench
bench: $(tool_file) $(preload_file)
	@CC='$(CC)' CXX='$(CXX)' $(bench_interpreter) -B $(srcdir)/%D%/bench.py \
	    --build . --valgrind $(VALGRIND) $(BENCHFLAGS)
