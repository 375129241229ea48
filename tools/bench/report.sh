# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
# shellcheck shell=bash
#
# Samples and their summary. A probe prints one JSON object. A row is a jq expression over one round,
# in which each sample goes by its name, as in: .suet.p50_us / .floor.p50_us

# rounds COMMAND... runs COMMAND, which takes samples, once for each round.
# shellcheck disable=SC2153 # ROUNDS is an option of the runner
rounds() {
	for ((ROUND = 0; ROUND < ROUNDS; ROUND++)); do
		"$@"
	done
}

# sample NAME PROBE... keeps the last JSON object that PROBE prints. The probe runs in a subshell,
# where it may `fail`, and whatever it has spawned ends with it.
sample() {
	local object

	[[ $1 =~ $ONLY ]] || return 0
	object=$(
		exec 2>"$SCRATCH/complaint"
		trap 'jobs -p | xargs -r kill -KILL; wait' EXIT
		set -e -o pipefail
		shopt -s inherit_errexit
		"${@:2}"
	)
	object=$(grep '^{' <<<"$object" | tail -n 1)
	if [[ $object ]]; then
		echo "{\"round\":${ROUND:-0},\"$1\":$object}" >>"$SAMPLES"
	else
		echo "  $1 gave no result: $(tail -n 2 "$SCRATCH/complaint" | xargs -d '\n')" >&2
		touch "$SCRATCH/failed"
	fi
}

heading() {
	printf '\n%s\n' "$*"
}

# summary EXPRESSION prints the median, lowest and highest over the rounds that have its samples.
summary() {
	jq -rs "def least(f): [f | numbers] | min;
		def most(f): [f | numbers] | max;
		[group_by(.round)[] | add | try ($1) | numbers] | sort | select(length > 0) |
		[(.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2, first, last] | @tsv" "$SAMPLES"
}

# row LABEL UNIT EXPRESSION [at-most|at-least TARGET]
row() {
	awk -v label="$1" -v unit="$2" -v sense="${4-}" -v target="${5-}" -v only="$ONLY" '
		function short(x) { return sprintf(x >= 100 ? "%.0f" : x >= 10 ? "%.1f" : "%.2f", x) }
		!NF { if (only == "") printf "  %-54s no result\n", label; exit }
		{
			line = sprintf("  %-54s %8s %-7s", label, short($1), unit)
			line = line sprintf(" %-16s", $2 == $3 ? "" : short($2) " to " short($3))
			met = sense == "at-most" ? $1 <= target + 0 : $1 >= target + 0
			if (sub("-", " ", sense))
				line = line sprintf(" %-14s %s", sense " " target, met ? "met" : "MISSED")
			sub(/ +$/, "", line)
			print line
		}' <<<"$(summary "$3")"
}

# picture NAME TITLE X_LABEL Y_LABEL draws lines from rows of label, x and y, apart by tabs.
picture() {
	awk -F '\t' -v title="$2" -v x_label="$3" -v y_label="$4" -f "$BENCH/plot.awk" >"$RESULTS/$1.svg"
	echo "  picture: ${RESULTS#"$ROOT"/}/$1.svg"
}
