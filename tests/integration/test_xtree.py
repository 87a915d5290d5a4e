"""--xtree-memory beyond what is compared with Massif."""

import re

import pytest


@pytest.mark.parametrize("options", [(), ("--depth=200",), ("--pages-as-heap=yes",)], ids=str)
@pytest.mark.parametrize("mode", ["allocs", "full"])
def test_stacks_deeper_than_num_callers(valgrind, program, tmp_path, mode, options):
    words = (f"--xtree-memory={mode}", "--xtree-memory-file=tree", "--num-callers=1", *options)
    valgrind(*words, program("corrections", "-fno-builtin"), "realloc_and_ignore")
    text = (tmp_path / "tree").read_text()
    live = int(re.search(r"^totals: (\d+)", text, re.MULTILINE)[1])
    assert live > 1 << 20 if "--pages-as-heap=yes" in options else live == 605
    assert "realloc_and_ignore" in text
