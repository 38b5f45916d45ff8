# Named inputs. A list is the values themselves, and a mapping is a recipe for samples.make.
# Every name also gets predictions, "name~", which are its values plus noise.

one: [5]
two: [1, 4]
two-equal: [3, 3]
three: [1, 2, 10]
three-low-tie: [1, 1, 10]
three-high-tie: [1, 10, 10]
four: [1, 2, 4, 8]
five: [1, 4, 4, 6, 9]
six: [-30, -2, 0, 1, 1.5, 2]
seven: [1, 2, 3, 4, 5, 7, 30]
no-outliers: [1, 2, 3, 4, 5, 6, 7, 8, 9]
on-the-fences: [-4, 2, 2, 3, 4, 5, 6, 6, 12]
outliers-both-sides: [-50, 1, 2, 3, 4, 5, 6, 7, 60]
median-is-minimum: [0, 0, 0, 0, 0, 0, 1, 2, 5, 40]
median-is-maximum: [-40, -5, -2, -1, 0, 0, 0, 0, 0, 0]
one-spike: [0, 0, 0, 0, 5]
mostly-zero: [0, 0, 0, 0, 0, 0, 0, 0, 1, 9]
right-99: {draw: lognormal, n: 99}
right-100: {draw: lognormal, n: 100}
right-101: {draw: lognormal, n: 101}
right-102: {draw: lognormal, n: 102}
left-99: {draw: lognormal, n: 99, scale: -1}
left-100: {draw: lognormal, n: 100, scale: -1}
left-101: {draw: lognormal, n: 101, scale: -1}
left-102: {draw: lognormal, n: 102, scale: -1}
constant-100: {draw: normal, n: 100, scale: 0, shift: 1}
constant-101: {draw: normal, n: 101, scale: 0, shift: 1}
normal: {draw: normal, n: 200}
uniform: {draw: uniform, n: 60}
heavy-tails: {draw: standard_cauchy, n: 150}
rounded: {draw: lognormal, n: 140, decimals: 1}
counts: {draw: poisson, n: 120, parameters: [3]}
ratings: {draw: binomial, n: 100, parameters: [4, 0.6]}
binary: {draw: binomial, n: 41, parameters: [1, 0.4]}
zero-inflated: {draw: exponential, n: 130, zeros: 0.4}
zero-dominated: {draw: exponential, n: 130, zeros: 0.9}
almost-constant: {draw: exponential, n: 160, zeros: 0.97}
censored-above: {draw: lognormal, n: 110, cap: 2}
censored-below: {draw: lognormal, n: 90, cap: 1.5, scale: -1}
offset-1e6: {draw: lognormal, n: 80, shift: 1.0e+6}
offset-1e9: {draw: lognormal, n: 104, shift: -1.0e+9}
timestamps: {draw: exponential, n: 70, decimals: 3, scale: 1.0e+6, shift: 1.7e+12}
tiny-scale: {draw: lognormal, n: 50, scale: 1.0e-12}
huge-scale: {draw: lognormal, n: 50, scale: 1.0e+60}
long-right: {draw: lognormal, n: 1500}
long-ties: {draw: lognormal, n: 2001, decimals: 1, scale: -1}
long-counts: {draw: negative_binomial, n: 9000, parameters: [2, 0.2]}

with-missing: [1, 2, NA, 3, 4, 5, 7, NaN, 30]
sweep: {range: [-3, 14, 0.25]}
# k / 1000 and k * 0.001 are different doubles for 144 values of k.
thousandths: {range: [0, 1000, 1], divide: 1000}
thresholds: {range: [0, 1000, 1], scale: 0.001}
just-below-thresholds: {range: [1, 1000, 1], scale: 0.001, nudge: -1}
just-above-thresholds: {range: [0, 999, 1], scale: 0.001, nudge: 1}

# For UBL and uba.
tails: {draw: standard_t, n: 260, parameters: [2]}
skewed: {draw: lognormal, n: 310, decimals: 2}
spread: {draw: uniform, n: 173, parameters: [0, 10], decimals: 2}
grid: {range: [-2, 12, 0.5]}
grid-reversed: {range: [-2, 12, 0.5], scale: -1, shift: 10}
real-a: {draw: normal, n: 14, decimals: 3}
real-b: {draw: lognormal, n: 14, decimals: 3, scale: 20}
real-c: {draw: uniform, n: 14, decimals: 3, shift: -0.3}
whole-a: {draw: binomial, n: 14, parameters: [2, 0.4], shift: 1}
whole-b: {draw: binomial, n: 14, parameters: [4, 0.5], shift: 1}
constant-14: {draw: normal, n: 14, scale: 0, shift: 2}
feature-a: {draw: normal, n: 45, decimals: 3}
feature-b: {draw: lognormal, n: 45, decimals: 3, scale: 2}
label-a: {draw: binomial, n: 45, parameters: [2, 0.3]}
label-b: {draw: binomial, n: 45, parameters: [1, 0.7]}
far-apart: {draw: binomial, n: 45, parameters: [1, 0.5], scale: 1000}
target: {draw: uniform, n: 45, parameters: [0, 10], decimals: 3}
