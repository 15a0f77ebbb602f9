# SPDX-License-Identifier: MIT

PAGE := libuser/export/html

# The assembler includes these, so the compiler does not list them.
$(call objects,$(PAGE)/assets.c): $(PAGE)/page.css $(wildcard $(PAGE)/script/*.js)
# Link-time optimization would lose their symbols.
$(call objects,$(PAGE)/assets.c): private ALL_CFLAGS += -fno-lto

.PHONY: lint-page
LINT_TARGETS += lint-page
lint-page:
	$(call say,LINT,the HTML page)
	$(Q)scripts/lint-page.sh $(PAGE)/script $(PAGE)/page.css
