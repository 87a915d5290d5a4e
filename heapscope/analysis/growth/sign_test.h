// The statistics that the slope test and the ages test share.
#pragma once

namespace heapscope::growth {

/// The sign test: the surprise of this many rises against falls, by Chernoff's bound.
/// `odds` is how much likelier a fall is.
double sign_test(double rises, double falls, double odds = 1);

/// Whether the second of two amounts falls short of the first by more than chance would explain.
/// `variance` is that of their difference.
bool fades(double first, double second, double variance);

}  // namespace heapscope::growth
