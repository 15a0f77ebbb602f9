// SPDX-License-Identifier: MIT
// Draws any view: as a table, or as a list of facts.

const STATE_HEADINGS = new Set(['bucket', 'reason', 'mostly', 'late wave in', 'unit', 'limit']);
/** A column with a text of more characters than this may wrap. */
const SHORT_TEXT = 44;
const CODE_HEADINGS = new Set(['instruction', 'the load']);

/**
 * The text of a row's cell; empty if the view has no such column.
 * @param {View} view
 * @param {Row} row
 * @param {(heading: string, style: string) => boolean} isWanted
 */
function cellText(view, row, isWanted) {
	const index = view.columns.findIndex(([heading, , style]) => isWanted(words(heading), style));

	return index < 0 ? '' : words(row.cells[index]);
}

/**
 * @param {View} view
 * @param {Row} row
 */
const stateOfRow = (view, row) => cellText(view, row, heading => STATE_HEADINGS.has(heading));

/**
 * @param {View} view
 * @param {Row} row
 */
const shareOfRow = (view, row) => parseFloat(cellText(view, row, (heading, style) => style === 'share')) || 0;

/**
 * Where a row leads, if the page holds that.
 * @param {Side | null} side Null for a view of the comparison.
 * @param {Row} row
 * @returns {{kernel?: Place, code?: Place}}
 */
function placesOfRow(side, row) {
	if (!side) {
		const kernel = row.pair === undefined ? '' : words(row.pair);
		/** @type {Place} */
		const code = { tab: 'code', kernel };

		[row.before, row.after].forEach((at, i) => at !== undefined && (code[`${sides[i].prefix}at`] = hex(at)));
		if (!kernelKeys.includes(kernel))
			return {};
		return { kernel: { tab: 'summary', kernel }, code: code.at || code['before-at'] ? code : undefined };
	}

	const [kernel, owner] = [row.kernel, row.code].map(id => id === undefined ? undefined : side.kernels.get(id));

	return {
		kernel: kernel && kernelPlace('summary', kernel),
		code: owner && owner.listing && kernelPlace('code', owner, row.at),
	};
}

/**
 * @param {Side | null} side
 * @param {Row} row
 * @param {Column} column
 * @param {string} text
 */
function cellContent(side, row, [heading, , style], text) {
	const { kernel, code } = placesOfRow(side, row);
	const name = words(heading);

	if (name === 'kernel' && kernel)
		return link(kernel, text);
	// Any address of a row is in the code that the row leads to.
	if (side && code && style === 'address' && text.startsWith('0x'))
		return link({ ...code, [`${side.prefix}at`]: text }, text);
	if (code && text && (name === 'instruction' || (!side && style === 'address')))
		return link(code, text);
	if (STATE_HEADINGS.has(name) && stateDescriptions.has(text))
		return stateLabel(text);
	return text;
}

/**
 * Draws a row's first share or change, against the view's largest. Gives null if it has neither.
 * @param {View} view
 * @returns {(row: Row) => Child}
 */
function barsOf(view) {
	const index = view.columns.findIndex(([, , style]) => style === 'share' || style === 'change');
	/** @param {Row} row */
	const valueOf = row => parseFloat(words(row.cells[index])) || 0;
	const largest = Math.max(...view.rows.map(row => Math.abs(valueOf(row)))) || 1;

	return row => {
		if (index < 0)
			return null;

		const isChange = view.columns[index][2] === 'change';
		const percent = (isChange ? 50 : 100) * valueOf(row) / largest;
		const state = cellText(view, row, heading => heading !== 'limit' && STATE_HEADINGS.has(heading));
		const part = stateDescriptions.has(state) ? paint(element('i', ''), state) : element('i', 'plain');

		part.style.width = `${Math.abs(percent)}%`;
		part.style.marginLeft = `${isChange ? 50 + Math.min(percent, 0) : 0}%`;
		return element('span', isChange ? 'bar from-middle' : 'bar', part);
	};
}

/**
 * @typedef {object} TableOptions
 * @property {(row: Row) => Child} [bar] In place of the picture of the row's share.
 * @property {number} [rows] More than these are folded away.
 */

/**
 * @param {Side | null} side
 * @param {View} view
 * @param {TableOptions} options
 */
function table(side, view, { bar = barsOf(view), rows = Infinity }) {
	// A column with no heading is the terminal's own picture.
	const shown = view.columns.flatMap((column, index) => column[0] === '' ? [] : [{
		column,
		index,
		classes: (CODE_HEADINGS.has(words(column[0])) ? 'name code' : column[2]) +
			(view.rows.some(row => words(row.cells[index]).length > SHORT_TEXT) ? ' long' : ''),
	}]);
	const hasBar = Boolean(bar(view.rows[0]));
	const hasAddress = view.columns.some(column => column[2] === 'address');
	const body = element('tbody', '', ...view.rows.map((row, place) => {
		const { code } = placesOfRow(side, row);

		return Object.assign(element('tr', '',
			hasBar && element('td', 'picture', bar(row)),
			...shown.map(({ column, index, classes }) =>
				element('td', classes, cellContent(side, row, column, words(row.cells[index])))),
			element('td', 'actions', !hasAddress && code && link(code, 'code'),
				side && timelineLink(side, row.code, row.at))),
		{ hidden: place >= rows });
	}));
	const head = element('tr', '', hasBar && element('td', 'picture'), ...shown.map(({ column, classes }) =>
		Object.assign(element('th', classes, words(column[0])), { title: words(column[1]) })),
	element('td', 'actions'));
	const more = view.rows.length > rows && button(`Show ${count(view.rows.length - rows)} more`, '', () => {
		for (const row of body.rows)
			row.hidden = false;
		/** @type {HTMLElement} */ (more).remove();
	});

	return element('div', 'wide', element('table', '', element('thead', '', head), body), more);
}

/**
 * Any view, with what it has to say.
 * @param {Side | null} side
 * @param {View} view
 * @param {TableOptions} options
 * @returns {Child[]}
 */
function showView(side, view, options = {}) {
	return [
		view.rows.length ? table(side, view, options) : words(view.whyEmpty) && note(`None: ${words(view.whyEmpty)}`),
		view.leftOut > 0 &&
			note(`${count(view.leftOut)} more left out; "sqtrace ${side ? 'report' : 'diff'}" has them all`),
		...view.notes.map(text => note(words(text))),
	];
}

/**
 * The one row of a view of facts.
 * @param {View} view
 * @returns {[label: string, text: string][]}
 */
const factsOf = view => view.columns.map(([heading], i) => [words(heading), words(view.rows[0].cells[i])]);

/**
 * The terminal's small plots are made of block characters, which look heavy in the colour of text.
 * @param {string} text
 */
const withPlots = text => text.split(/([▁-█]+)/).map((part, i) => i % 2 ? element('span', 'blocks', part) : part);

/** @param {[label: string, content: Child][]} facts */
const factList = facts => element('dl', '', ...facts.flatMap(([label, content]) =>
	[element('dt', '', label), element('dd', '', ...typeof content === 'string' ? withPlots(content) : [content])]));
