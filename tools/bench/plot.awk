# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0
#
# Draws an SVG line chart from rows of label, x and y. Both axes start at zero.

# A round distance between grid lines that gives about five of them.
function grid_step(most, step) {
	for (step = 1e-6; step * 60 < most; step *= 10)
		;
	return step * 6 >= most ? step : step * 12 >= most ? step * 2 : step * 30 >= most ? step * 5 : step * 10
}

function across(x) { return LEFT + (RIGHT - LEFT) * x / x_most }
function down(y) { return BOTTOM - (BOTTOM - TOP) * y / y_most }

function text(x, y, style, words) {
	printf "<text x=\"%.0f\" y=\"%.0f\" %s>%s</text>\n", x, y, style, words
}

function axes(step, at) {
	step = grid_step(y_most)
	y_most = step * (int(y_most / step) + 1)
	for (at = 0; at < y_most + step / 2; at += step) {
		printf "<path d=\"M%d %.1fH%d\" stroke=\"#ddd\"/>\n", LEFT, down(at), RIGHT
		text(LEFT - 8, down(at) + 4, "text-anchor=\"end\"", at)
	}
	step = grid_step(x_most)
	for (at = 0; at <= x_most * 1.001; at += step)
		text(across(at), BOTTOM + 18, "text-anchor=\"middle\"", at)
	text(LEFT, 24, "font-size=\"15\" font-weight=\"bold\"", title)
	text((LEFT + RIGHT) / 2, BOTTOM + 40, "text-anchor=\"middle\"", x_label)
	text(-(TOP + BOTTOM) / 2, 20, "text-anchor=\"middle\" transform=\"rotate(-90)\"", y_label)
}

function curve(line, colour, i) {
	printf "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" points=\"", colour
	for (i = 1; i <= points[line]; i++)
		printf "%.0f,%.0f ", across(xs[line, i]), down(ys[line, i])
	print "\"/>"
	for (i = 1; points[line] < 20 && i <= points[line]; i++)
		printf "<circle cx=\"%.0f\" cy=\"%.0f\" r=\"3\" fill=\"%s\"/>\n", across(xs[line, i]),
			down(ys[line, i]), colour
	text(RIGHT + 14, TOP + 20 * line, "fill=\"" colour "\"", labels[line])
}

BEGIN {
	LEFT = 70; RIGHT = 600; TOP = 44; BOTTOM = 320
	x_most = y_most = 1e-3
	colour_count = split("#0072b2 #d55e00 #009e73 #cc79a7 #e69f00", colours, " ")
}

{
	if (!($1 in number))
		labels[number[$1] = ++lines] = $1
	line = number[$1]
	xs[line, ++points[line]] = $2
	ys[line, points[line]] = $3
	if ($2 > x_most) x_most = $2
	if ($3 > y_most) y_most = $3
}

END {
	print "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 760 376\" font-family=\"sans-serif\" font-size=\"13\">"
	print "<rect width=\"760\" height=\"376\" fill=\"white\"/>"
	axes()
	for (line = 1; line <= lines; line++)
		curve(line, colours[(line - 1) % colour_count + 1])
	print "</svg>"
}
