// SPDX-License-Identifier: MIT
// Two captures: what changed, and then each side's own summary beside the other's.

/**
 * What one function draws of each capture, side by side if there are two.
 * @param {(side: Side) => Child[]} draw
 */
function eachSide(draw) {
	return element('div', data.diff ? 'sides' : '', ...sides.map(side => element('div', 'side',
		side.name && element('h2', 'side-name', element('span', 'chip', side.name), captureName(side)), ...draw(side))));
}

/** @param {Side} side */
const absentKernel = side => note(`Not in the capture ${side.name}, or it did not fit in this page`);

/**
 * The two top-downs on one scale of time, with their states in one order.
 * @param {View} kernels The comparison's.
 * @param {string} key
 */
function topdownsCard(kernels, key) {
	const row = kernels.rows.find(item => item.pair !== undefined && words(item.pair) === key);
	const times = sides.map(({ name }) => row ? cellText(kernels, row, heading => heading.endsWith(name)) : '');
	const lengths = times.map(text => Number(text.replace(/,/g, '')));
	const pair = sides.flatMap(side => kernelWithKey(side, key) || []);
	const states = new Set(pair.flatMap(kernel => causesOf(kernel).map(([state]) => state)));
	const order = [...states];
	const causes = pair.map(kernel => causesOf(kernel).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b)));

	return pair.length === sides.length && lengths.every(Boolean) && states.size > 0 && card('Where the time goes, to scale',
		factList(pair.map((kernel, i) =>
			[`${kernel.side.name}: ${times[i]}`, causesBar(causes[i], lengths[i] / Math.max(...lengths))])),
		legend(states));
}

/**
 * @param {{kernels: View, pairs: Pair[]}} diff
 * @param {string | undefined} key
 * @param {Place} place
 * @returns {Child[]}
 */
function diffSummaryTab({ kernels, pairs }, key, place) {
	/** @type {Partial<Pair>} */
	const { facts, changes = [] } = pairs.find(pair => words(pair.label) === key) || {};
	const top = [
		messagesCard(),
		card('What changed', ...showView(null, kernels, { rows: KERNELS_SHOWN })),
	];
	const cards = changes.map(view =>
		view.rows.length > 0 && card(titleOf(view), ...showView(null, view, { rows: ROWS_SHOWN })));
	const captures = [element('h2', '', 'The captures'), eachSide(side => [captureCard(side), wavesCard(side)])];

	return key === undefined ? [...top, ...captures] : [
		...top,
		kernelHeading(key, place),
		facts && facts.columns.length > 0 && card('', factList(factsOf(facts))),
		topdownsCard(kernels, key),
		element('div', 'tiles halves', ...cards.slice(0, -1)),
		...cards.slice(-1),
		eachSide(side => {
			const kernel = kernelWithKey(side, key);

			return kernel ? kernelSummary(kernel) : [absentKernel(side)];
		}),
		...captures,
	];
}
