# A memory budget as a CTest test:
#
#     cmake -S examples/ctest -B build-ctest -DCMAKE_PREFIX_PATH=PREFIX
#     cmake --build build-ctest
#     ctest --test-dir build-ctest --output-on-failure
#
# The simulation keeps 32 bytes in each step, so the test fails and names the line.
# With -DGROWTH_BUDGET=64 it passes.
cmake_minimum_required(VERSION 3.16)
project(creep LANGUAGES CXX)

set(GROWTH_BUDGET 0 CACHE STRING "The bytes that the simulation may keep in each step")

find_package(heapscope 1.0 REQUIRED)

add_executable(creep ../creep.cpp)
target_compile_features(creep PRIVATE cxx_std_17)
target_compile_options(creep PRIVATE -g -O2)
target_link_libraries(creep PRIVATE heapscope::header)

enable_testing()
heapscope_add_test(
  NAME memory_is_steady
  COMMAND creep 12
  RUN_OPTIONS --record-from-start=no
  MAX_GROWTH ${GROWTH_BUDGET})
