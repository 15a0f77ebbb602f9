#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The tree of "make install-kselftests", under the kernel's own runner, where there is no module.

# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

test_skips_with_no_device() {
	[[ ! -e /dev/sqtrace ]] || skip "the module is loaded here"
	[[ -d $build/kselftest_install ]] || skip "not built; run: make install-kselftests"
	# A copy, to show that the tree needs nothing from where it was built.
	cp -r "$build/kselftest_install" tree
	# Through a pipe, because the runner opens its standard output afresh.
	tree/run_kselftest.sh | cat >out

	expect_match out '^ok [0-9]+ selftests: sqtrace: layout_test$'
	expect_match out '^# 1\.\.0 # SKIP /dev/sqtrace: No such file'
	expect_equal "$(grep -c '^ok .* # SKIP$' out)" $(($(wc -l <tree/kselftest-list.txt) - 1))
}

test_joins_a_tree_that_is_there() {
	mkdir tree
	echo theirs >tree/run_kselftest.sh
	printf '%s\n' timers:nanosleep sqtrace:gone_test >tree/kselftest-list.txt
	install /dev/null new_test
	touch settings
	"$source_root/selftests/kmod/install.sh" no-kit tree new_test settings

	expect_equal "$(<tree/run_kselftest.sh)" theirs
	expect_equal "$(xargs <tree/kselftest-list.txt)" 'timers:nanosleep sqtrace:new_test'
	expect_equal "$(stat -c %a tree/sqtrace/{new_test,settings} | xargs)" '755 644'
}

run_tests
