# SPDX-License-Identifier: MIT

# The assembler includes these, so the compiler does not list them.
$(call objects,libuser/export/html/html.c): libuser/export/html/report.css libuser/export/html/report.js

.PHONY: lint-page
LINT_TARGETS += lint-page
lint-page:
	$(call say,LINT,the HTML report)
	$(Q)scripts/lint-page.sh libuser/export/html/report.js libuser/export/html/report.css
