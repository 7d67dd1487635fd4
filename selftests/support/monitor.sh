# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Moves to a scratch directory, and talks to the monitor of a QEMU that is started there with
# "-qmp pipe:monitor".

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
mkfifo monitor.in monitor.out
exec {commands}<>monitor.in {answers}<>monitor.out

# await TEXT: until QEMU has sent a message with it.
await()
{
	local message

	while read -r -t 120 -u "$answers" message && [[ $message != *'"error"'* ]]; do
		[[ $message != *"$1"* ]] || return 0
	done
	echo "# QEMU did not say $1: $message"
	return 1
}

# execute COMMAND ARGUMENTS [WHAT-TO-AWAIT]
execute()
{
	echo "{ \"execute\": \"$1\", \"arguments\": { $2 } }" >&"$commands"
	await "${3:-\"return\"}"
}
