# SPDX-License-Identifier: MIT

# The assembler includes these, so the compiler does not list them.
$(call objects,libuser/export/html.c): libuser/export/report.css libuser/export/report.js

.PHONY: lint-page
LINT_TARGETS += lint-page
lint-page:
	$(call say,LINT,the HTML report)
	$(Q)scripts/lint-page.sh libuser/export/report.js libuser/export/report.css
