# SPDX-License-Identifier: MIT
#
# usage: gnuplot -c chart.gp HOST-SIZES.tsv GUEST-SIZES.tsv >CHART.svg
set terminal svg size 960,800 font "sans,12" background "white"
set multiplot layout 2,3
set logscale xy
set xtics ("64" 64, "1K" 1024, "16K" 16384, "256K" 262144)
set xrange [64:1048576]
set xlabel "bytes in the job"
set ylabel "microseconds"
set grid linecolor "#dddddd" linetype 1
set key below horizontal reverse Left samplen 2
array places[2] = ["natively", "in the guest"]
array names[6] = ["CPU", "local", "local, caller's CPU", "CPU", "wd\\_soft", "wd\\_pci"]
array colours[6] = ["#555555", "#009e73", "#cc79a7", "#555555", "#e69f00", "#0072b2"]
do for [place = 0:1] {
	do for [op = 0:2] {
		set title word("copy SHA-256 deflate", op + 1) . ", " . places[place + 1]
		plot for [line = 1:3] (place ? ARG2 : ARG1) using 1:(column(3 * op + line + 1)) \
			with linespoints linewidth 2 pointtype 3 + 2 * line pointsize 0.6 \
			linecolor rgb colours[3 * place + line] title names[3 * place + line]
	}
}
