#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the gesture recogniser on each device. Its files, its terminal and its command line do not
# depend on the device, and are tested on the CPU.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/support/devices.sh"

data=${WD_GESTURES:-$top/../shared/data/gestures}
export PATH=$build/bin:$PATH TERM=xterm-256color LC_ALL=C.UTF-8

# scores_at_least THOUSANDTHS REPORT
scores_at_least()
{
	cat "$2"
	[[ $(tail -1 "$2") =~ ^accuracy\ ([01])\.([0-9]{3})$ ]]
	((10#${BASH_REMATCH[1]}${BASH_REMATCH[2]} >= $1))
}

# path PART...: lines of x,y. A part is "rest", "right", "left", or a number of clockwise circles.
path()
{
	awk -v parts="$*" 'BEGIN {
		x = 0.3; y = 0.5; step = atan2(0, -1) / 12
		for (i = 1; i <= split(parts, part); i++) {
			turns = part[i] + 0
			for (t = 0; t < (turns ? 24 * (turns < 0 ? -turns : turns) : 24); t++) {
				x += 0.03 * (turns ? cos(t * step) : \
					     (t < 10) * ((part[i] == "right") - (part[i] == "left")))
				y += 0.03 * (turns ? sin(t * step) * (turns < 0 ? -1 : 1) : 0)
				printf "%.4f,%.4f\n", x, y
			}
		}
	}'
}

slow_test_recorded_gestures_score_as_on_the_cpu()
{
	shuf --random-source "$data/train.csv" "$data/replay.csv" >shuffled.csv
	wd-gestures --train "$data/train.csv" --replay shuffled.csv --report >out
	scores_at_least 930 out
	grep -x "classified $(wc -l <"$data/replay.csv") rows on $WD_DEVICE" out
	wd-gestures -d host --train "$data/train.csv" --replay "$data/replay.csv" --report >in-order
	same "$(sed "s/$WD_DEVICE/host/" out)" "$(<in-order)"
}

test_generated_gestures_score_as_on_the_cpu_in_any_order()
{
	wd-gestures --generate 1000 >all.csv
	head -600 all.csv >train.csv
	tail -400 all.csv >replay.csv
	# No stage could do its part of a row in fewer, and the training rows count too.
	raises instructions $((600 * 500 + 400 * 1000)) env WD_DEVICE=host \
		wd-gestures -d "$WD_DEVICE" --train train.csv --replay replay.csv --report >out
	scores_at_least 950 out
	grep -x "classified 400 rows on $WD_DEVICE" out
	tac replay.csv | wd-gestures -d host --train train.csv --replay - --report >reversed
	same "$(sed "s/$WD_DEVICE/host/" out)" "$(<reversed)"
}

test_a_stream_turns_the_dial_and_changes_the_page()
{
	wd-gestures --generate 400 >train.csv
	path rest 1 rest right rest -1 rest left rest | wd-gestures --train train.csv | tee out
	same 'clockwise 1,stop 1,move 2,stop 2,counter-clockwise 2,stop 2,move 1,stop 1' \
		"$(awk '/^frame/ { print $3, $5 }' out | uniq | paste -sd,)"
	first=$(awk '$3 == "clockwise" { dial = $7 } END { print dial }' out)
	second=$(awk '$3 == "counter-clockwise" { dial = $7 } END { print dial }' out)
	((first > 60 && first < 90 && second > 10 && second < 40))
	same "followed 216 frames on $WD_DEVICE in real time, to page 1 dial $first" "$(tail -1 out)"
}

test_a_stream_is_followed_as_it_comes_and_without_privilege()
{
	local unprivileged=(setpriv --bounding-set -sys_nice) class=''

	# The local device lets any process use the real-time class.
	[ "$WD_DEVICE" != local ] || unprivileged=() class=' in real time'
	wd-gestures --generate 400 >train.csv
	mkfifo points
	(ulimit -r 0 && exec "${unprivileged[@]}" wd-gestures --train train.csv) <points >out &
	exec 3>points
	path rest left >&3
	within 300 grep 'move page 4' out
	path 3 >&3
	exec 3>&-
	wait $!
	same "followed 120 frames on $WD_DEVICE$class, to page 4 dial 100" "$(tail -1 out)"
}

# on_terminal COMMAND: what is written to descriptor 3 is typed, and "shown" gets the output.
on_terminal()
{
	mkfifo keys
	cat >session <<-EOF
		stty rows 24 cols 80
		tty >terminal
		stty -g >before
		sh -c 'echo \$\$ >pid; exec $1'
		echo \$? >status
		stty -g >after
	EOF
	timeout 900 script -qfec 'sh session' /dev/null <keys >shown &
	session=$!
	trap 'kill $session 2>/dev/null || true' EXIT
	exec 3>keys
	within 300 grep -qs 'quits' shown
}

# ends_with STATUS: and the terminal is as it was.
ends_with()
{
	wait "$session"
	same "$1" "$(<status)"
	cmp before after
	same $'\e[?1049l' "$(grep -ao $'\e\\[?1049[hl]' shown | tail -1)"
	[[ $(grep -ao $'\e\\[?1003[hl]' shown | tail -1) != *h ]]
}

# mouse_shows PATTERN PART...: moves the mouse a step for each frame drawn, and looks at them.
mouse_shows()
{
	local size

	size=$(stat -c %s shown)
	path "${@:2}" | perl -F, -e '
		$| = 1;
		alarm 300;
		$size = -s "shown";
		printf "\e[<35;%d;%dM", 80 * $F[0], 24 * $F[1];
		select undef, undef, undef, 0.005 while $size == -s "shown"' >&3
	(($(tail -c +"$size" shown | grep -ac "$1")))
}

slow_test_the_mouse_is_followed()
{
	on_terminal wd-gestures
	within 300 grep -q $'\e\\[?1003h' shown
	within 300 mouse_shows '[^-]clockwise' 2
	within 300 mouse_shows $'m *move' right left
	printf q >&3
	ends_with 0
	grep -a "followed [1-9][0-9]* frames on $WD_DEVICE" shown
}

host_a_replay_is_paced()
{
	wd-gestures --generate 50 >tracks.csv
	began=${EPOCHREALTIME/./}
	wd-gestures --train tracks.csv --replay tracks.csv --rate 50 | tee out
	# Load can only make it longer.
	((${EPOCHREALTIME/./} - began >= 1000000))
	grep 'clockwise page 1 dial 51$' out
	grep '^followed 50 frames on host' out
}

host_a_signal_gives_the_terminal_back()
{
	on_terminal wd-gestures
	kill -TERM "$(<pid)"
	ends_with 143
}

host_a_resized_terminal_is_drawn_again()
{
	wd-gestures --generate 50 >tracks.csv
	on_terminal 'wd-gestures --train tracks.csv --replay tracks.csv --rate 1'
	stty -F "$(<terminal)" rows 2 cols 3
	stty -F "$(<terminal)" rows 40 cols 100
	within 300 grep -qE $'\e\\[40(d|;[0-9]+H)|\e\\[39(d|;[0-9]+H)' shown
	printf q >&3
	ends_with 0
}

host_a_bad_line_is_named_after_the_terminal_is_given_back()
{
	mkfifo points
	exec 4<>points
	on_terminal 'wd-gestures <points'
	printf '0.5,0.5\noops\n' >&4
	ends_with 1
	[[ $(<shown) == *$'\e[?1049l'*'standard input:2: expected 2 fields'* ]]
}

host_csv_is_read_as_people_save_it()
{
	wd-gestures --generate 120 >plain.csv
	wd-gestures --train plain.csv --replay plain.csv --report >expected
	scores_at_least 950 expected
	header=label$(for i in {0..15}; do printf ',x%d,y%d' "$i" "$i"; done)
	for form in \
		'1s/^/\xef\xbb\xbf/; s/$/\r/' \
		"1s/^/Tracks, take 2\n\n$header\n/; 5s/^/\n,,,\n# a note\n$header\n/; \$s/\$/\n/" \
		"1s/^/\"Tracks; left hand\"\n$header\n/; s/,/;/g; s/\./,/g; s/\$/;;/" \
		's/[^,]*/"&"/g; s/\./,/g' \
		"1s/^/$(seq -s, 0 32)\n/; s/,/\t/g" \
		's/^3/Move/; s/^1/1.0/; s/,-/,\xe2\x88\x92/g; s/,0\.0\([0-9]*\)/,0.\1E-1/g; s/,/ , /g'
	do
		echo "$form"
		sed "$form" plain.csv >saved.csv
		wd-gestures --train plain.csv --replay saved.csv --report | cmp - expected
	done
	tr '\n' '\r' <plain.csv | head -c -1 >saved.csv
	wd-gestures --train saved.csv --replay plain.csv --report | cmp - expected
	# The columns backwards, after an index and before a note.
	sed "1i$header" plain.csv |
		perl -F, -le 'print join ",", $. > 1 ? $. : "", reverse(@F), $. % 2 ? "note" : ""' >saved.csv
	wd-gestures --train plain.csv --replay saved.csv --report | cmp - expected
	same "$(path rest 1 | wd-gestures --train plain.csv)" \
		"$(path rest 1 | sed 's/,/;/; s/\./,/g; s/$/\r/; 1s/^/x;y\n/' |
		   wd-gestures --train plain.csv)"
}

# refused EDIT MESSAGE
refused()
{
	sed "$1" plain.csv >bad.csv
	exits 1 wd-gestures --train bad.csv
	grep -F "wd-gestures: bad.csv$2" err || same "$2" "$(<err)"
}

host_a_bad_row_is_named()
{
	wd-gestures --generate 5 >plain.csv
	refused '3s/,[^,]*$//' ':3: expected 33 fields, with a label and 16 times x,y, but found 32'
	refused 's/$/\r/; 2s/^/\r\n/; 4s/^0/4/' ':5: the label is "4"'
	refused '2s/,[^,]*/,/3' ':2: field 4 is "", which is not a number'
	refused '2s/,[^,]*/,0x1/3' ':2: field 4 is "0x1"'
	refused '2s/,[^,]*/,640/3' ':2: field 4 is 640, but must be a fraction'
	refused '2s/,/,"/3' ':2: a quotation mark'
	refused '$s/$/\nTotal/' ':6: expected 33 fields'
	refused '2s/,/\x00/' ':2: this is UTF-16'
	refused "2s/\$/$(printf %20000s '')/" ':2: the line is longer'
	refused "1s/^/label$(printf ',x%d' {0..31})\n/" ':1: the header does not name'
	refused d ': there are no rows'
}

host_a_bad_first_row_is_not_taken_for_a_title()
{
	wd-gestures --generate 5 >plain.csv
	refused '1s/^0/O/' ':1: the label is "O"'
	refused '1s/,.*//' ':1: expected 33 fields'
	refused '1s/^0/"0/' ':1: a quotation mark'
	refused '1s/[^,]*/NaN/g' ':1: the label is "NaN"'
	refused '1s/^0/stop/; 1s/,/ /g' ':1: expected 33 fields'
	refused '1s/^0/stop/; 1s/,.*/,0,0/' ':1: expected 33 fields'
	for line in O.5,0.5 0.5 nan,nan x,x; do
		fails 1 'standard input:1: ' wd-gestures --train plain.csv <<<"$line"$'\n0.5,0.5'
	done
}

host_the_graph_is_printed()
{
	wd-gestures --dot --report | tee graph
	grep -q '^digraph' graph
	for name in tracks filter features classify model debounce actions guesses; do
		grep -qw "$name" graph
	done
}

host_mistakes_are_named()
{
	wd-gestures --help | grep -e '--replay FILE'
	fails 1 'needs --replay' wd-gestures --report
	fails 1 'missing.csv: No such file' wd-gestures --train missing.csv
	fails 1 'from 1 to' wd-gestures --rate 0
	fails 1 wd_pci-7 wd-gestures -d wd_pci-7
	fails 1 'cannot write' wd-gestures --generate 1 >/dev/full
	exits 1 script -qec 'wd-gestures >/dev/null' /dev/null >shown
	grep 'needs a terminal' shown
}

if [ ! -d "$data" ]; then
	unset slow_test_recorded_gestures_score_as_on_the_cpu
	tap_skip recorded_gestures_score_as_on_the_cpu "there is no $data (set WD_GESTURES)"
fi
tap_run_on_devices instructions
if [ "${devices[0]}" = local ]; then
	export WD_DEVICE=host
	for test in $(compgen -A function host_); do
		tap_run "host.${test#host_}" "$test"
	done
fi
tap_end
