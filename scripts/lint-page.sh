#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: lint-page.sh SCRIPT_FOLDER STYLES.css
set -euo pipefail

# Where Debian keeps its modules, which a Node.js from elsewhere does not search.
export NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs

eslint --format unix --max-warnings 0 "$1"
tsc --project "$1"

# Every declaration must parse and fit its property's grammar. One with var() cannot be matched.
node - "$2" <<'END'
const css = require('css-tree');
const file = process.argv[2];
const complain = (line, text) => {
	console.error(`${file}:${line}: ${text}`);
	process.exitCode = 1;
};
const sheet = css.parse(require('fs').readFileSync(file, 'utf8'),
	{ positions: true, onParseError: error => complain(error.line, error.message) });

css.walk(sheet, { visit: 'Declaration', enter(node) {
	const { error } = css.lexer.matchDeclaration(node);

	if (error && !node.property.startsWith('--') && !css.generate(node).includes('var('))
		complain(node.loc.start.line, error.message);
} });
END
