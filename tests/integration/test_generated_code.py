"""The program computes the same under heapscope's rewritten code as under plain Valgrind."""

from pathlib import Path

import harness
import kernels
import pytest

pytestmark = pytest.mark.skipif(
    harness.machine() != "x86_64"
    or not {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split()),
    reason="the kernels need amd64 with AVX2 and FMA",
)

SCALAR_MOVES = kernels.SSE[:28]
FAMILIES = {
    "sse": kernels.SSE,
    "avx": kernels.AVX + SCALAR_MOVES,
    "fma": kernels.FMA + kernels.AVX[:12],
    "integer": kernels.INTEGER,
    "x87": kernels.X87 + SCALAR_MOVES,
}
# Makes VEX type-check each block that the tool returns.
CHECKED = "--sanity-level=2"
PRECISE = "--px-default=allregs-at-each-insn"
# What plain Valgrind does unless told otherwise.
RESUMABLE = ["--px-default=unwindregs-at-mem-access", "--px-file-backed=unwindregs-at-mem-access"]


@pytest.fixture
def digests(program, valgrind, tmp_path):
    """digests(kernels) gives a function that runs them: a (result, place, registers) for each."""

    def build(sources):
        (tmp_path / "kernels.s").write_text(kernels.assembly(sources))
        binary = program("float_kernels", "-O2", tmp_path / "kernels.s")

        def run(*options, tool="heapscope", inputs=30, faults=False):
            mode = "faults" if faults else "plain"
            lines = valgrind(*options, binary, inputs, mode, tool=tool).stdout.splitlines()
            assert len(lines) == len(sources)
            return [line.split() for line in lines]

        return run

    return build


def assert_same(sources, actual, expected):
    assert [source for source, one, other in zip(sources, actual, expected) if one != other] == []


@pytest.mark.parametrize("family", FAMILIES)
def test_results_are_bit_identical(digests, family):
    sources = kernels.generate(FAMILIES[family], count=300, seed=1)
    run = digests(sources)
    expected = run(tool="none")
    assert_same(sources, run(CHECKED), expected)
    assert_same(sources, run(CHECKED, *RESUMABLE), expected)


def test_the_longest_blocks_still_fit(digests):
    """VEX has fixed room for one translation, and rewriting adds statements."""
    heavy = ["vfnmsub213ps M,Y,Y", "vcvtpd2ps Y,X", "cvtps2pd M,X", "insertps I,X,X", "movss X,X"]
    sources = kernels.generate(["; ".join([template] * 64) for template in heavy], 0, seed=4)
    run = digests(sources)
    assert_same(sources, run(CHECKED), run(tool="none"))


def test_multiply_add_is_bit_identical_on_many_operands(digests):
    sources = [[f"{name} %ymm1,%ymm2,%ymm0"] for name in ("vfmadd231pd", "vfnmsub213ps")]
    run = digests(sources)
    assert_same(sources, run(inputs=30_000), run(tool="none", inputs=30_000))


def test_a_trap_in_mid_block_shows_the_same_registers(digests):
    templates = FAMILIES["avx"] + kernels.SSE
    sources = [
        [*kernel[:5], "int3", *kernel[5:]] for kernel in kernels.generate(templates, 100, seed=2)
    ]
    run = digests(sources)
    assert_same(sources, run(inputs=3), run(tool="none", inputs=3))


def test_a_fault_in_mid_block_is_handled_as_well_as_by_plain_valgrind(digests):
    """Valgrind keeps only some registers exact at a fault, so it is a guide only where it is
    right. Its most precise mode tells where that is."""
    # Family by family: VEX gives up on a block with both x87 code and a masked store.
    families = [FAMILIES[name] for name in ("sse", "avx", "fma", "x87")]
    sources = [kernel for each in families for kernel in kernels.generate(each, 100, 3)]
    run = digests(sources)
    right, plain, ours = (
        run(*options, tool=tool, inputs=2, faults=True)
        for tool, options in [
            ("none", [PRECISE]),
            ("none", []),
            ("heapscope", [CHECKED, *RESUMABLE]),
        ]
    )
    guides = [at for at in range(len(sources)) if plain[at] == right[at]]
    assert sum(plain[at][1] != "0" for at in guides) > 50, "too few kernels fault"
    assert [sources[at] for at in guides if ours[at][0] != plain[at][0]] == []
    # For a vcvtps2pd it gives the last lane's address, and the processor and the tool the first's.
    whole = [at for at in guides if "vcvtps2pd" not in "".join(sources[at])]
    assert [sources[at] for at in whole if ours[at][1] != plain[at][1]] == []
    if harness.built_with("DECL_VEX_HWCAPS_AMD64_FMA3"):
        # Such a VEX drops one multiply-add's zeroing of the upper half in favour of the next one's.
        # Plain Valgrind can then be right by luck, if it postpones the faulting load past that.
        guides = [at for at in guides if "vf" not in "".join(sources[at])]
    assert [sources[at] for at in guides if ours[at][2] != plain[at][2]] == []


def test_one_option_turns_the_rewriting_off(program, valgrind, tmp_path):
    (tmp_path / "kernels.s").write_text(kernels.assembly([["movhpd (%rdi),%xmm0"]]))
    binary = program("float_kernels", "-O2", tmp_path / "kernels.s")

    def kernel_code(*options):
        listing = valgrind("--profile-flags=00100000", *options, binary, 5000).stderr
        return next(block for block in listing.split("==== SB")[1:] if "kernel0" in block[:100])

    assert "InterleaveLO64x2" in kernel_code()
    assert "InterleaveLO64x2" not in kernel_code("--optimize-code=no")
