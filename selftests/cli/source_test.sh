#!/bin/bash
# SPDX-License-Identifier: MIT
# Which source text is shown, and which goes into a page.
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

# build FOLDER CAPTURE [LINE]: a capture of FOLDER/k.cl, whose one statement follows LINE.
build() {
	mkdir -p "$1"
	printf '__kernel void k(global float *a) {\n%s\n\ta[0] = a[1] * a[70]; // as built\n}\n' \
		"${3:-}" >"$1/k.cl"
	printf 'target gfx1100\ncompile k.cl\nstream d1_se0\n@400 dispatch k\n+200 play k waves=2\n' \
		>"$1/k.trace"
	sqtrace-as "$PWD/$1/k.trace" "$2"
}

# naming PATH CAPTURE: a capture that claims PATH as its source, with no MD5.
naming() {
	mkdir -p "$(dirname "$2")"
	rm -rf "$2"
	build stranger "$2" "#line 1 \"$1\""
	rm -r stranger
}

secret() {
	mkdir -p "$(dirname "$1")"
	echo 'key = "made-up-4711"' >"$1"
}

# page FOLDER ARGUMENT...: converts from within FOLDER, and prints whether the secret went in.
page() {
	local top=$PWD

	(cd "$1" && sqtrace convert -o "$top/page.html" "${@:2}" 2>"$top/err")
	grep -q made-up-4711 page.html && echo in || echo out
}

test_a_page_quotes_only_files_in_the_users_folders() {
	secret site/settings.py
	naming "$PWD/site/settings.py" mail/capture
	mkdir sit
	expect_equal "$(page mail -i capture)" out
	expect_match err 'leaves out the text of .*/site/settings.py: .*--source'
	expect_equal "$(page sit -i ../mail/capture --source .)" out
	expect_status 0 env -C mail sqtrace annotate -i capture
	expect_match out made-up-4711

	expect_equal "$(page site -i ../mail/capture)" in
	expect_match err 'quotes source lines of .*/site/settings.py$'
	expect_equal "$(page mail -i capture --source ../site)" in
	expect_equal "$(page mail -i capture --source ../site/settings.py)" in
	expect_equal "$(page mail -i capture --source "$PWD/site=../site")" in
	sqtrace convert -i mail/capture -o site/run.data
	expect_equal "$(page mail -i ../site/run.data)" in
	cp mail/capture/* site
	rm site/run.data
	expect_equal "$(page mail -i ../site)" in

	# The file remembers the folder that it was made from, which is no reason to trust that.
	sqtrace convert -i "$PWD/site" -o mail/run.data
	expect_equal "$(page mail -i run.data)" out
}

test_links_and_parents_do_not_lead_out() {
	secret site/settings.py
	naming "$PWD/mail/../site/settings.py" mail/capture
	expect_equal "$(page mail -i capture --source .)" out

	naming "$PWD/mail/capture/k.py" mail/capture
	ln -s ../../site/settings.py mail/capture/k.py
	expect_equal "$(page mail -i capture)" out
	expect_equal "$(page mail -i capture --source capture)" out
	expect_equal "$(page mail -i capture --source "$PWD/mail=.")" out

	naming "$PWD/site/settings.py" mail/capture
	ln -s .. mail/up
	expect_equal "$(page mail -i up/)" out
	expect_match err 'leaves out the text'
}

test_a_home_or_shared_folder_is_no_project() {
	secret top/me/site/settings.py
	naming "$PWD/top/me/site/settings.py" capture
	sqtrace convert -i capture -o top/me/run.data
	mkdir elsewhere
	expect_equal "$(page top/me -i run.data)" in
	expect_equal "$(page / -i "$PWD/capture")" out
	expect_equal "$(HOME=$PWD/top/me page top/me -i run.data)" out
	expect_equal "$(HOME=$PWD/top/me page elsewhere -i ../top/me/run.data)" out
	expect_equal "$(HOME=$PWD/top/me page top/me/site -i ../run.data)" in
	chmod +t top/me
	expect_equal "$(page top/me -i run.data)" out
	chmod -t top/me
	mkdir top/me/.ssh
	expect_equal "$(page top -i me/run.data)" out
	expect_equal "$(page top -i me/run.data --source me)" in
}

test_hidden_files_and_other_kinds_must_be_named() {
	secret work/.config/settings.py
	naming "$PWD/work/.config/settings.py" capture
	expect_equal "$(page work -i ../capture --source .)" out
	expect_equal "$(page work -i ../capture --source .config)" in

	secret work/token
	naming /build/token capture
	expect_equal "$(page work -i ../capture --source .)" out
	expect_equal "$(page work -i ../capture --source . --source token)" in
}

test_a_matching_md5_is_proof_anywhere() {
	mkdir mail
	build .hidden mail/capture
	page mail -i capture
	expect_match page.html 'as built'
	expect_match err 'quotes source lines of .*/.hidden/k.cl$'
}

test_changed_source_is_left_out_and_a_match_wins() {
	build src capture
	mkdir -p both/src
	cp src/k.cl both
	sed -i 's/as built/edited/' src/k.cl
	cp src/k.cl both/src

	expect_status 0 sqtrace annotate -i capture
	expect_match out 'k.cl:3'
	expect_no_match out edited
	expect_equal "$(grep -c 'src/k.cl has changed since the code was built' err)" 1
	page . -i capture --source src
	expect_no_match page.html '// edited'
	expect_match err 'src/k.cl has changed'

	expect_status 0 sqtrace annotate -i capture --source src --source both
	expect_match out 'as built'
	expect_no_match err changed
}

test_a_byte_order_mark_counts_for_the_md5_but_is_not_shown() {
	build src plain
	printf '\xef\xbb\xbf__kernel void k(global float *a) { a[0] = a[70]; }\n' >src/k.cl
	sqtrace-as "$PWD/src/k.trace" capture
	expect_status 0 sqtrace annotate -i capture
	expect_match out '  __kernel void k'
}

test_two_builds_of_one_path_keep_their_own_text() {
	build src before '// the first build'
	cp -r src old
	build src after
	page . -i before -i after --source old
	expect_match err 'quotes source lines of .*/old/k.cl'
	expect_match err 'quotes source lines of .*/src/k.cl'
}

run_tests
