// libFuzzer's entry, for both readers: `make fuzz`.
#include "tests/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::string file(heapscope::profile::as_text({data, size}));
    if (!heapscope::fuzz::report_of(file) && file.starts_with(heapscope::format::magic)) {
        heapscope::fuzz::reseal(file);
        heapscope::fuzz::report_of(file);
    }
    return 0;
}
