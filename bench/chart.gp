# SPDX-License-Identifier: MIT
#
# usage: gnuplot -c chart.gp SIZES.tsv >CHART.svg
set terminal svg size 960,340 font "sans,12" background "white"
set multiplot layout 1,3
set logscale xy
set xtics ("64" 64, "1K" 1024, "16K" 16384, "256K" 262144)
set xrange [64:1048576]
set xlabel "bytes in the job"
set ylabel "microseconds"
set grid linecolor "#dddddd" linetype 1
set key top left reverse Left
do for [op = 0:2] {
	set title word("copy SHA-256 deflate", op + 1)
	plot for [place = 1:3] ARG1 using 1:(column(3 * op + place + 1)) with linespoints linewidth 2 \
		pointtype 3 + 2 * place pointsize 0.6 linecolor rgb word("#555555 #e69f00 #0072b2", place) \
		title word("CPU wd\\_soft wd\\_pci", place)
}
