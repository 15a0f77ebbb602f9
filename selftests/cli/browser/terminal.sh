# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Drives the terminal browser in a real terminal: a shell in a tmux server of the test's own.
# shellcheck source-path=SCRIPTDIR/.. source=analysis_lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../analysis_lib.sh"

terminal() {
	tmux -u -f /dev/null -S socket "$@"
}

# open_terminal COLUMNS ROWS
open_terminal() {
	trap 'terminal kill-server' EXIT
	terminal new-session -d env -u COLUMNS -u NO_COLOR PATH="$PATH" PS1='ready> ' HISTFILE= \
		LC_ALL=C.UTF-8 TERM=xterm-256color bash --norc \; set status off
	resize "$1" "$2"
	see '^ready>'
}

resize() {
	terminal resize-window -x "$1" -y "$2"
}

# enter WORD...: types a command.
enter() {
	terminal send-keys -l "$*" \; send-keys Enter
}

# open_browser ARGUMENT...
open_browser() {
	open_terminal 80 24
	enter "sqtrace report --tui ${*@Q}"
	see 'q quit$'
}

# press KEY...: as tmux names them.
press() {
	terminal send-keys -- "$@"
}

# Leaves the screen in the file "screen", and with its colours in "coloured".
screen_matches() {
	terminal capture-pane -p >screen
	terminal capture-pane -p -e >coloured
	LC_ALL=C.UTF-8 grep -qPz -- "(?m)$1" screen
}

# see REGEX...: waits for each in turn. They are Perl's, and may span lines.
see() {
	local pattern

	for pattern; do
		(wait_until screen_matches "$pattern") || fail "$(cat screen)"
	done
}

terminal_is() {
	[[ $(terminal display-message -p '#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}') == "$1" ]]
}

# The shell has its own screen again, with a cursor and plain keys.
expect_restored() {
	wait_until terminal_is 010
}
