/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0 */
/* Percentiles of any number of durations in fixed memory, to within 0.2%. */
#ifndef PERF_HISTOGRAM_H
#define PERF_HISTOGRAM_H

#include "base/base.h"

#define HISTOGRAM_PRECISION 8 /* bits kept after the leading one */

struct histogram {
	uint64_t count;
	duration_t sum;
	uint64_t buckets[(64 - HISTOGRAM_PRECISION + 1) << HISTOGRAM_PRECISION];
};

static inline void histogram_add(struct histogram *histogram, duration_t value)
{
	int shift = 63 - HISTOGRAM_PRECISION - __builtin_clzll(value | 1 << HISTOGRAM_PRECISION);

	histogram->buckets[((uint64_t)shift << HISTOGRAM_PRECISION) + (value >> shift)]++;
	histogram->count++;
	histogram->sum += value;
}

/* The least value that @percent of the samples do not exceed; 0 without samples. */
static inline duration_t histogram_percentile(const struct histogram *histogram, uint64_t percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100, seen = histogram->buckets[0];
	uint64_t bucket = 0, shift;

	while (seen < rank)
		seen += histogram->buckets[++bucket];
	shift = max_u64(bucket >> HISTOGRAM_PRECISION, 1) - 1;
	return ((bucket - (shift << HISTOGRAM_PRECISION)) << shift) + (UINT64_C(1) << shift >> 1);
}

#endif
