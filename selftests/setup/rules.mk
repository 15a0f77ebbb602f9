# SPDX-License-Identifier: MIT

TESTS += $(wildcard selftests/setup/*_test.sh)
