// Every number that the verdict depends on. docs/growth.md describes the method.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace heapscope::growth::threshold {

// The verdict.

/// The fewest samples that can tell a creep from a warm-up: one step of set-up, then three rises.
inline constexpr std::size_t samples = 5;
/// Two rises give one interval, and the third shows that it recurs.
inline constexpr double rises = 3;
/// The significance level for `growing`: how many groups of a healthy run may be expected to look
/// this convincing by chance. We accept 1% of false alarms, and halve that because each group takes
/// several tests.
inline constexpr double luck_for_growing = 0.005;
/// The level for `undecided`, which also fails a check. We accept that in 5% of healthy runs.
inline constexpr double luck_for_undecided = 0.04;
/// Evidence that is likelier by chance than three rises in a row (1/8) does not count as a rise.
inline constexpr double luck_for_a_sign = 0.13;
/// A group's peers are busy in at most this many times as many steps as the group. A busier group
/// has so many more chances to fall that it is unlikely to rise as steadily by chance.
inline constexpr double peer_activity = 1.25;
/// A peer's range of bytes is at least this share of the group's, so that many tiny sites cannot
/// explain away a large gain.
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
/// The shortest span by the clock. In less time the ticks are too coarse, and most fall in the
/// start-up.
inline constexpr double milliseconds = 100;
/// A start-up ends when the process first waits this long, or after a second at the latest. Its
/// allocations would make any load look idle.
inline constexpr double first_wait_us = 10'000;
inline constexpr double start_up_us = 1'000'000;
/// An idle process allocates at under this share of its mean pace, and under 1,000 times a second.
/// The timers of idle servers stay well below both.
inline constexpr double idle_allocations = 0.05;
inline constexpr double idle_allocations_per_us = 0.001;
/// An idle process also uses under this share of a processor. That tells it from a computation that
/// allocates nothing.
inline constexpr double idle_processor = 0.1;
/// If there are this many pauses of similar length, they are part of the load and are kept.
inline constexpr std::size_t rhythm_pauses = 6;

// The tests.

/// A rise has stopped once it has paused for this many times its longest recent gap. That happens
/// to under 1% of the groups that have risen 16 times at random intervals.
inline constexpr double stopped_gaps = 3;
/// A rise fades if its second half gains less than this share of the first. That happens to under
/// 1% of the groups that have risen 20 times at random intervals.
inline constexpr double fading = 1.0 / 3;
/// A rise also fades below this share, if the difference is significant.
inline constexpr double slowing = 2.0 / 3;
/// A difference is significant from this many standard errors on.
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
inline constexpr double independent_counts = 3;
/// Old blocks must die this many times more rarely than young ones. With many blocks, even a
/// slight difference would be significant.
inline constexpr double hazard_drop = 2;
/// The hazard rate of old blocks must also be below this number divided by their age. At 1 the mean
/// lifetime would be infinite. With a value below 3, the last healthy blocks hide small leaks.
inline constexpr double tail_index = 3;
/// CPython's largest store of small objects is its cache of attribute names, which has this many
/// entries; its free lists hold 2,000 at most. A small object has up to `free_list_size` bytes.
inline constexpr double free_list_blocks = 4096;
inline constexpr double free_list_size = 512;

// Offsets.

/// Frees account for a rise if they come to this share of it; the test of the sum does the rest.
inline constexpr double least_freed_share = 1.0 / 3;
/// A sum is level if all its noise is within this share of the rise.
inline constexpr double level = 1.0 / 3;
/// Sizes within this many standard deviations of a site's mean size are like its own.
inline constexpr double like_sizes = 3;

// The resident size.

/// The kernel's figure jitters by some 256 KiB. It must gain twice that after the start-up.
inline constexpr double resident_noise = 512 * 1024;
/// A fading rise is not steady as long as its second half adds this share of the size.
inline constexpr double resident_climb = 0.1;
/// A line is named if it has this share of a rise.
inline constexpr double least_line_share = 0.1;

// The forecast.

/// The t statistic from which rising rates count as a speed-up. A single change from a lower rate
/// to a higher one scores 4.4 at most, and so does not count.
inline constexpr double speeding_up = 6;

// The function to suggest for `--snapshot-at`.

/// The main loop is looked for in these last shares of the run, since a set-up can be long.
inline constexpr std::array loop_shares{0.6, 0.3, 0.15};
/// Each share is cut into this many intervals. A site recurs if it allocates in most of them, so
/// two recurring sites must alternate.
inline constexpr int loop_stretches = 6;
/// Counts within this share of each other may be those of one loop, seen from its start or its end.
inline constexpr double like_counts = 0.02;
/// The number of steps that the tutorial recommends.
inline constexpr std::int64_t good_steps = 20;
/// Requested snapshots are never thinned, so more would make the run slow and its profile huge.
inline constexpr std::int64_t most_steps = 100'000;

}  // namespace heapscope::growth::threshold
