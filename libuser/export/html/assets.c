// SPDX-License-Identifier: MIT
/* The page's styles and script, which the assembler copies into the program. */
#include "export/html/html.h"

#define EMBED(name, files)                                                                      \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" files \
		".byte 0\n.popsection")
#define ASSET(path) ".incbin \"libuser/export/html/" path "\"\n"
#define SCRIPT(name) ASSET("script/" #name ".js")

EMBED(page_styles, ASSET("page.css"));

/* The scripts share one scope, and each may use at once only what those before it define. */
/* clang-format off */
EMBED(page_script,
      SCRIPT(data)
      SCRIPT(dom)
      SCRIPT(states)
      SCRIPT(places)
      SCRIPT(table)
      SCRIPT(plot)
      SCRIPT(flame)
      SCRIPT(listing)
      SCRIPT(code)
      SCRIPT(lanes)
      SCRIPT(stretch)
      SCRIPT(spans)
      SCRIPT(viewer)
      SCRIPT(run)
      SCRIPT(timeline)
      SCRIPT(summary)
      SCRIPT(diff)
      SCRIPT(main));
/* clang-format on */
