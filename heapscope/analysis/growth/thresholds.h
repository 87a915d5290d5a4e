// Every number that the verdict depends on. docs/growth.md describes the method.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace heapscope::growth::threshold {

// The verdict.

/// A first step of set-up, then three rises: the least in which a creep differs from a warm-up.
inline constexpr std::size_t samples = 5;
/// Two rises give one interval, and the third shows that it recurs.
inline constexpr double rises = 3;
/// How many groups of a healthy run may be expected to look as convincing by luck. This is half of
/// the false alarms that we accept, since a group takes several tests.
inline constexpr double luck_for_growing = 0.005;
/// The same for undecided, which fails a gate too. We accept that for 5% of the healthy runs.
inline constexpr double luck_for_undecided = 0.04;
/// What is likelier than three rises in a row (1/8) is no sign of a rise at all.
inline constexpr double luck_for_a_sign = 0.13;
/// A group's peers are busy in at most this many times its steps. A busier one has so many more
/// chances to fall that it adds nothing to the luck.
inline constexpr double peer_activity = 1.25;
/// And they move at least this share of its bytes, so that trifles do not excuse a large gain.
inline constexpr double peer_swing = 0.25;

// The span.

/// Falls in this first share of the span are start-up, and say nothing about the later noise.
inline constexpr double start_up = 0.25;
/// A clean-up may be followed by a snapshot or two. More steps than this are part of the run.
inline constexpr std::size_t teardown_steps = 3;
/// Over time, the longest share of the run that a clean-up may take. Counted in bytes, freeing
/// takes as long as allocating did.
inline constexpr double teardown_time = 1.0 / 3;
inline constexpr double teardown_bytes = 0.55;
/// Over time, a program may spend this last share of its run on output, and need not rise in it.
inline constexpr double epilogue = 0.1;
/// About the instructions of a short program's last output and its way out.
inline constexpr double exit_instructions = 20'000;
/// In less time, the clock's ticks are too coarse, and most of them go to start-up.
inline constexpr double milliseconds = 100;
/// A start-up ends when the process first waits this long, or after a second at the latest. Its
/// allocations would make any load look idle.
inline constexpr double first_wait_us = 10'000;
inline constexpr double start_up_us = 1'000'000;
/// An idle process allocates at under this share of its mean pace, and under 1,000 times a second.
/// The timers of idle servers stay well below both.
inline constexpr double idle_allocations = 0.05;
inline constexpr double idle_allocations_per_us = 0.001;
/// And it uses under this share of a processor, which a computation that allocates nothing exceeds.
inline constexpr double idle_processor = 0.1;
/// So many pauses of like length are the rhythm of the load, and count as a part of it.
inline constexpr std::size_t rhythm_pauses = 6;

// The tests.

/// A rise has stopped once it has paused for this many times its longest recent gap. At random
/// intervals, that befalls fewer than 1% of the groups that have risen 16 times.
inline constexpr double stopped_gaps = 3;
/// A rise fades if its second half gains less than this share of the first. At random intervals,
/// that befalls fewer than 1% of the groups that have risen 20 times.
inline constexpr double fading = 1.0 / 3;
/// Or less than this share, if the difference is `significant` as well.
inline constexpr double slowing = 2.0 / 3;
/// In standard errors.
inline constexpr double significant = 3;
/// A change is a stray if it is this many times larger than any other in its direction.
inline constexpr double stray = 3;
/// A single fall that gives back this much of the gain may be the end of a cycle.
inline constexpr double cycle = 0.75;
/// The lowest values of neighbouring stretches of a random walk rise together in 60% of the cases
/// and not in half, so their evidence counts only ln(0.6) / ln(0.5).
inline constexpr double floor_discount = 0.74;
/// How far a buffer's pace of filling may vary, as a logarithm. One that follows the extremes of a
/// random walk halves its pace with each doubling (0.69).
inline constexpr double pace = 0.35;
/// The smallest growth factor of a container that counts as geometric; most use 1.5 or 2.
inline constexpr double geometric = 1.4;
/// The share of the noisy groups whose last three rises may be geometric by luck.
inline constexpr double multiplies_by_luck = 0.01;
/// The share of its size that any container adds when it grows. Python's lists add a ninth,
/// and a buffer that has doubled three times between two snapshots has added seven eighths.
inline constexpr double least_growth = 0.08;
inline constexpr double most_growth = 0.9;
/// Survivors must be this many times the old blocks that did die. A change in the load can double
/// a healthy population's old blocks.
inline constexpr double survivors = 3;
/// The usual number of old blocks is a mean over time, and worth this many independent counts.
inline constexpr double looks = 3;
/// Old blocks must die this many times more rarely than young ones. With many blocks, even a
/// slight difference would be significant.
inline constexpr double hazard_drop = 2;
/// And their chance to die must be under this number over their age. At 1 the mean life would be
/// infinite. Below 3, the last of the healthy blocks hide small leaks.
inline constexpr double tail_index = 3;
/// CPython's largest pool of small objects is its cache of attribute names, which has this many
/// entries; its free lists hold 2,000 at most. Its small objects have up to this many bytes.
inline constexpr double free_list_blocks = 4096;
inline constexpr double free_list_size = 512;

// Offsets.

/// Frees account for a rise if they come to this share of it; the test of the sum does the rest.
inline constexpr double covered = 1.0 / 3;
/// A sum is level if all its noise is within this share of the rise.
inline constexpr double level = 1.0 / 3;
/// Sizes within this many standard deviations of a site's mean size are like its own.
inline constexpr double like_sizes = 3;

// The resident size.

/// The kernel's figure jitters by some 256 KiB. It must gain twice that after the start-up.
inline constexpr double resident_noise = 512 * 1024;
/// A rise that fades is still not steady while its second half adds this share of the size.
inline constexpr double resident_climb = 0.1;
/// An inspection after the last sample comes before the clean-up if it has this share of the bytes.
inline constexpr double intact = 0.9;
/// A line is named if it has this share of a rise.
inline constexpr double telling = 0.1;

// The forecast.

/// The t statistic at which rates that rise from stretch to stretch mean a speed-up. One step from
/// a lower rate to a higher one scores 4.4 at most.
inline constexpr double speeding_up = 6;

// The function to suggest for `--snapshot-at`.

/// The main loop is looked for in these last shares of the run, since a set-up can be long.
inline constexpr std::array loop_shares{0.6, 0.3, 0.15};
/// Each is cut into so many stretches. Two sites that each allocate in most of them take turns.
inline constexpr int loop_stretches = 6;
/// Counts within this share of each other may be those of one loop, seen from its start or its end.
inline constexpr double like_counts = 0.02;
/// The tutorial's advice.
inline constexpr std::int64_t good_steps = 20;
/// Requested snapshots are never thinned, so more would make the run slow and its profile huge.
inline constexpr std::int64_t most_steps = 100'000;

}  // namespace heapscope::growth::threshold
