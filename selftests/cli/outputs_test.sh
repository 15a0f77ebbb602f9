#!/bin/bash
# SPDX-License-Identifier: MIT
# What an output does to the files that are already there.
# shellcheck source=selftests/cli/lib.sh
source "$(dirname "$0")/lib.sh"

tape=$build/tapes/navi31
readonly ENDINGS='.rgp .data .csv .pftrace .pb.gz .folded .html'
readonly OTHER_ID=54321

# windows FOLDER BEGIN...: a dispatch for each, whose one wave begins then.
windows() {
	local folder=$1 begin number=0
	shift
	{
		printf '%s\n' 'target gfx1100' 'code {' 'kernel:' 's_endpgm' '}'
		for begin; do
			printf '%s\n' "stream d$((++number))_se0" '@10 dispatch kernel' "@$begin start" '+9 end'
		done
	} >windows.trace
	sqtrace-as windows.trace "$folder"
}

begins() {
	sqtrace script --show waves --format csv -i "$1" 2>err | columns begin | paste -sd ' '
}

two_runs() {
	windows long 101 102 103 104
	windows short 201 202
	mkdir series
}

# Version 0.1 left the padding of the API chunk's header zero.
unmark() {
	local file
	for file; do
		dd if=/dev/zero of="$file" bs=1 seek=$((56 + 112 + 768 + 12)) count=4 conv=notrunc status=none
	done
}

need_root() {
	((EUID == 0)) || skip "needs root"
}

test_a_series_replaces_a_longer_one_whole() {
	two_runs
	sqtrace convert -i long -o series/x.rgp
	expect_status 0 sqtrace convert -i short -o series/x.rgp
	expect_match err 'removed 2 more files'
	expect_equal "$(echo series/*)" 'series/x.2.rgp series/x.rgp'
	expect_equal "$(begins series)" '201 202'
}

test_a_series_spares_a_stranger() {
	local stranger
	two_runs
	for stranger in 'echo notes >series/x.2.rgp' 'ln -s absent series/x.2.rgp' \
		'sqtrace convert -i short --window 1 -o series/x.2.rgp' 'chmod 444 series/x.2.rgp'; do
		rm -f series/*
		sqtrace convert -i short -o series/x.rgp
		[[ $stranger == chmod* ]] || rm series/x.2.rgp
		eval "$stranger"
		ls -li series >before
		expect_status 1 sqtrace convert -i long -o series/x.rgp
		expect_match err 'would replace series/x.2.rgp'
		ls -li series >after
		expect_same after before
		expect_status 0 sqtrace convert -i long --window 1 -o series/x.rgp
		expect_equal "$(echo series/*)" 'series/x.2.rgp series/x.rgp'
		expect_status 0 sqtrace info -i series/x.rgp
		expect_no_match err 'was not read'
	done
}

test_a_series_spares_its_input() {
	two_runs
	sqtrace convert -i long -o series/x.rgp
	sqtrace convert -i series/x.3.rgp -o series/x.rgp
	expect_equal "$(echo series/*)" 'series/x.3.rgp series/x.rgp'
}

test_a_series_without_its_first_file_is_set_aside() {
	two_runs
	sqtrace convert -i long -o series/x.rgp
	rm series/x.rgp
	expect_equal "$(begins series)" '102 103 104'
	sqtrace convert -i short -o series/x.rgp
	expect_equal "$(begins series) $(begins series/x.2.rgp.old)" '201 202 102'
	rm series/x.rgp
	sqtrace convert -i long -o series/x.rgp
	expect_equal "$(begins series) $(begins series/x.2.rgp.old)" '101 102 103 104 202'
}

test_leftovers_under_a_copied_series_are_not_read() {
	two_runs
	sqtrace convert -i long -o series/x.rgp
	sqtrace convert -i short -o x.rgp
	cp x.*rgp series
	expect_equal "$(begins series)" '201 202'
	expect_match err 'left out series/x.4.rgp'
	unmark series/x.[34].rgp
	expect_equal "$(begins series)" '201 202'
}

test_an_unmarked_series_opens_whole_and_is_kept() {
	two_runs
	sqtrace convert -i long -o series/x.rgp
	unmark series/*
	expect_equal "$(begins series)" '101 102 103 104'
	sqtrace convert -i short -o series/x.rgp
	expect_equal "$(begins series)" '201 202'
	expect_equal "$(echo series/*.old)" 'series/x.2.rgp.old series/x.3.rgp.old series/x.4.rgp.old'
}

test_a_replaced_file_keeps_its_mode() {
	local ending mode
	umask 027
	for ending in $ENDINGS; do
		for mode in 600 664 400; do
			install -m $mode /dev/null "x$ending"
			sqtrace convert -i "$tape" -o "x$ending"
			[[ -s x$ending ]]
			expect_equal "$ending $(stat -c %a "x$ending")" "$ending $mode"
		done
	done
}

test_a_replaced_folder_keeps_its_mode() {
	umask 022
	two_runs
	install -d -m 700 flat
	install -d -m 2770 nested
	sqtrace convert -i short -o flat/
	sqtrace convert -i short -i long -o nested/
	expect_equal "$(stat -c %a flat nested | xargs)" '700 2770'
}

test_a_series_is_as_private_as_its_first_file() {
	umask 022
	two_runs
	sqtrace convert -i short -o x.rgp
	chmod 640 x.rgp
	chmod 600 x.2.rgp
	sqtrace convert -i long -o x.rgp
	expect_equal "$(stat -c %a x.rgp x.[234].rgp | xargs)" '640 600 640 640'
}

test_a_replaced_link_is_as_private_as_its_target() {
	umask 022
	install -m 600 /dev/null private
	install -m 666 /dev/null public
	ln -s private x.html
	ln -s public x.data
	sqtrace convert -i "$tape" -o x.html
	sqtrace convert -i "$tape" -o x.data
	expect_equal "$(stat -c %a x.html x.data | xargs) $(cat private public)" '600 600 '
}

test_a_replaced_file_keeps_its_owner_and_group() {
	need_root
	install -m 640 -o $OTHER_ID -g $OTHER_ID /dev/null x.html
	sqtrace convert -i "$tape" -o x.html
	expect_equal "$(stat -c '%a %u %g' x.html)" "640 $OTHER_ID $OTHER_ID"
}

test_a_group_that_cannot_be_kept_lends_its_bits_to_no_other() {
	need_root
	install -m 640 -g $OTHER_ID /dev/null x.html
	setpriv --bounding-set -chown --inh-caps -chown sqtrace convert -i "$tape" -o x.html
	expect_equal "$(stat -c %a x.html)" 600
}

test_another_users_file_opens_nothing_up() {
	need_root
	umask 022
	install -d -m 1777 tmp
	install -m 666 -o $OTHER_ID /dev/null tmp/x.html
	install -m 666 -o $OTHER_ID /dev/null x.data
	sqtrace convert -i "$tape" -o tmp/x.html
	sqtrace convert -i "$tape" -o x.data
	expect_equal "$(stat -c '%a %u' tmp/x.html x.data | xargs)" '644 0 600 0'
}

test_a_replaced_file_keeps_its_access_list() {
	install -m 600 /dev/null listed.html
	install -m 640 /dev/null plain.html
	setfacl -m u:$OTHER_ID:r listed.html || skip "no access control lists here"
	setfacl -d -m u:$OTHER_ID:rw .
	getfacl ./*.html >before
	sqtrace convert -i "$tape" -o listed.html
	sqtrace convert -i "$tape" -o plain.html
	getfacl ./*.html >after
	expect_same after before
}

run_tests
